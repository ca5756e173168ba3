package driver

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lockpick/lockpick/locks"
)

const (
	initTimeout = 15 * time.Second
	callTimeout = 5 * time.Second // on top of the TTL and the request's wait
	// overrun is how long a call may go on after its context has ended, to
	// clean up, before it is answered in its stead.
	overrun = 2 * time.Second
	// parting is how long each step of the exit may take.
	parting = 250 * time.Millisecond
)

// Serve answers requests with a lock of the given kind until the input or ctx
// ends. It releases nothing on its way out, as a process that exits would not.
func Serve(ctx context.Context, kind locks.Kind, in io.Reader, out io.Writer) error {
	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{
		ctx: calls, session: newSession(kind), lines: newScanner(in), out: json.NewEncoder(out),
		turn: make(chan struct{}), ended: make(chan error, 1), jobs: map[int64]*job{}, acquiring: map[string]*job{},
	}
	go s.work()
	var err error
	select {
	case err = <-s.ended:
		within(parting, s.drain) // requests piped in by hand still get their answers
	case <-ctx.Done():
		err = ctx.Err()
	}
	cancel()
	within(parting, s.drain)
	within(parting, s.session.close)
	return err
}

// within waits for f, but not for longer than d: the process is about to exit.
func within(d time.Duration, f func()) {
	done := make(chan struct{})
	go func() { defer close(done); f() }()
	select {
	case <-done:
	case <-time.After(d):
	}
}

// server schedules requests. What they mean is the session's business.
type server struct {
	ctx     context.Context
	session *session
	lines   *bufio.Scanner // belongs to the worker whose turn it is
	turn    chan struct{}
	ended   chan error

	outMu sync.Mutex
	out   *json.Encoder

	mu        sync.Mutex
	jobs      map[int64]*job
	acquiring map[string]*job // by grant
	barrier   *job            // what the next job must wait for
}

// job is a request that may block.
type job struct {
	Request
	ctx      context.Context
	cancel   context.CancelFunc
	after    <-chan struct{}
	answered chan struct{}
	once     sync.Once
}

// work reads a request, passes the input on to another worker, and only then
// runs it, so that no hand-over lies between a request and its answer.
func (s *server) work() {
	for {
		j := s.next()
		if j == nil {
			return
		}
		select {
		case s.turn <- struct{}{}:
		default:
			go s.work()
		}
		s.run(j)
		select {
		case <-s.turn:
		case <-s.ctx.Done():
			return
		}
	}
}

// next answers what takes no time, and returns the first request that may block.
func (s *server) next() *job {
	for s.lines.Scan() && s.ctx.Err() == nil {
		line := trim(s.lines.Bytes())
		if len(line) == 0 {
			continue
		}
		var req Request
		switch err := json.Unmarshal(line, &req); {
		case err != nil && req.ID == 0:
			s.end(fmt.Errorf("%s is not a request: send one JSON object a line: %w", excerpt(line), err))
			return nil
		case err != nil:
			s.reply(req.ID, failure(err))
		case req.Op == Time:
			s.reply(req.ID, Reply{Result: OK, UnixMilli: time.Now().UnixMilli()})
		case req.Op == Cancel:
			s.cancel(req)
		case req.Op == Do && !s.session.has(locks.CapStore):
			s.reply(req.ID, Reply{Result: OK})
		default:
			return s.admit(req)
		}
	}
	s.end(s.lines.Err())
	return nil
}

func (s *server) cancel(req Request) {
	s.mu.Lock()
	if target := s.jobs[req.Target]; target != nil {
		target.cancel()
	}
	s.mu.Unlock()
	if req.ID != 0 {
		s.reply(req.ID, Reply{Result: OK})
	}
}

// admit puts a request in order: after init and its grant's acquire, and,
// unless the lock is concurrent, after every earlier one.
func (s *server) admit(req Request) *job {
	j := &job{Request: req, answered: make(chan struct{})}
	j.ctx, j.cancel = context.WithCancel(s.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	concurrent := s.session.has(locks.CapConcurrent)
	if acquire := s.acquiring[req.Grant]; concurrent && acquire != nil {
		j.after = acquire.answered
	} else if s.barrier != nil {
		j.after = s.barrier.answered
	}
	if req.Op == Init || !concurrent {
		s.barrier = j
	}
	if req.Op == Acquire {
		s.acquiring[req.Grant] = j
	}
	s.jobs[req.ID] = j
	return j
}

func (s *server) run(j *job) {
	defer j.cancel()
	if j.after != nil {
		<-j.after
	}
	ctx, cancel := context.WithTimeout(j.ctx, s.session.timeout(j.Request))
	defer cancel()
	// Some lock libraries take no context.
	defer context.AfterFunc(ctx, func() {
		select {
		case <-j.answered:
		case <-time.After(overrun):
			s.answer(j, failure(fmt.Errorf("%s did not return: %w", j.Op, ctx.Err())))
		}
	})()
	reply := s.session.handle(ctx, j.Request, func() { s.reply(0, Reply{Queued: j.ID}) })
	if !s.answer(j, reply) && j.Op == Acquire && reply.Result == OK {
		// Nobody will hear of this grant, so nobody else would release it.
		ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
		defer cancel()
		s.session.handle(ctx, Request{Op: Release, Grant: j.Grant}, nil)
	}
}

// answer reports whether reply was the job's first, and so was sent.
func (s *server) answer(j *job, reply Reply) (sent bool) {
	j.once.Do(func() {
		s.reply(j.ID, reply)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.jobs, j.ID)
		if s.acquiring[j.Grant] == j {
			delete(s.acquiring, j.Grant)
		}
		close(j.answered)
		sent = true
	})
	return sent
}

func (s *server) reply(id int64, reply Reply) {
	reply.ID = id
	s.outMu.Lock()
	defer s.outMu.Unlock()
	if err := s.out.Encode(reply); err != nil {
		s.end(fmt.Errorf("writing a reply: %w", err))
	}
}

func (s *server) end(err error) {
	select {
	case s.ended <- err:
	default: // the first cause stands
	}
}

func (s *server) drain() {
	s.mu.Lock()
	jobs := slices.Collect(maps.Values(s.jobs))
	s.mu.Unlock()
	for _, j := range jobs {
		<-j.answered
	}
}
