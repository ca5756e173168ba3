package serve

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	initTimeout = 15 * time.Second
	callTimeout = 5 * time.Second // on top of the TTL and the request's wait
	// overrun is how long a call may go on after its context has ended, to
	// clean up, before it is answered in its stead.
	overrun = 2 * time.Second
	// parting is how long each step of the exit may take.
	parting = 500 * time.Millisecond
	// longestLine is the protocol's limit.
	longestLine = 1 << 20
)

// Serve answers Lockpick's requests until the input or ctx ends. It releases
// nothing on its way out, as a process that exits would not.
func (d *Driver) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &driverServer{
		ctx: calls, session: newDriverSession(d), lines: bufio.NewScanner(in), out: json.NewEncoder(out),
		turn: make(chan struct{}), ended: make(chan error, 1), jobs: map[int64]*driverJob{}, acquiring: map[string]*driverJob{},
	}
	s.lines.Buffer(nil, longestLine)
	go s.work()
	var err error
	select {
	case err = <-s.ended:
		s.drain() // requests piped in by hand still get their answers
	case <-ctx.Done():
		err = ctx.Err()
	}
	cancel()
	s.drain()
	closed := make(chan struct{})
	go func() { defer close(closed); s.session.close() }()
	closedWithin(parting, closed)
	return err
}

func closedWithin(d time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}

// driverServer schedules requests. What they mean is the session's business.
type driverServer struct {
	ctx     context.Context
	session *driverSession
	lines   *bufio.Scanner // belongs to the worker whose turn it is
	turn    chan struct{}
	ended   chan error

	outMu sync.Mutex
	out   *json.Encoder

	mu        sync.Mutex
	jobs      map[int64]*driverJob
	acquiring map[string]*driverJob // by grant
	barrier   *driverJob            // what the next job must wait for
}

// driverJob is a request that may block.
type driverJob struct {
	*requestLine
	ctx      context.Context
	cancel   context.CancelFunc
	after    <-chan struct{}
	answered chan struct{}
	once     sync.Once
}

// work reads a request, passes the input on to another worker, and only then
// runs it, so that no hand-over lies between a request and its answer.
func (s *driverServer) work() {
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
func (s *driverServer) next() *driverJob {
	for s.lines.Scan() && s.ctx.Err() == nil {
		line := bytes.TrimSpace(bytes.TrimPrefix(s.lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		req := new(requestLine)
		switch err := json.Unmarshal(line, req); {
		case err != nil && req.ID == 0:
			s.end(fmt.Errorf("%#.120q is not a request: send one JSON object a line: %w", line, err))
			return nil
		case err != nil:
			s.reply(req.ID, unknownReply(err))
		case req.Op == "time":
			s.reply(req.ID, replyLine{Result: "ok", UnixMilli: time.Now().UnixMilli()})
		case req.Op == "cancel":
			s.cancel(req)
		case req.Op == "do" && !s.session.has("store"):
			s.reply(req.ID, replyLine{Result: "ok"})
		default:
			return s.admit(req)
		}
	}
	s.end(s.lines.Err())
	return nil
}

func (s *driverServer) cancel(req *requestLine) {
	s.mu.Lock()
	if target := s.jobs[req.Target]; target != nil {
		target.cancel()
	}
	s.mu.Unlock()
	if req.ID != 0 {
		s.reply(req.ID, replyLine{Result: "ok"})
	}
}

// admit puts a request in order: after init and its grant's acquire, and,
// unless the lock is concurrent, after every earlier one.
func (s *driverServer) admit(req *requestLine) *driverJob {
	j := &driverJob{requestLine: req, answered: make(chan struct{})}
	j.ctx, j.cancel = context.WithCancel(s.ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	concurrent := s.session.has("concurrent")
	if acquire := s.acquiring[req.Grant]; concurrent && acquire != nil {
		j.after = acquire.answered
	} else if s.barrier != nil {
		j.after = s.barrier.answered
	}
	if req.Op == "init" || !concurrent {
		s.barrier = j
	}
	if req.Op == "acquire" {
		s.acquiring[req.Grant] = j
	}
	s.jobs[req.ID] = j
	return j
}

func (s *driverServer) run(j *driverJob) {
	defer j.cancel()
	if j.after != nil {
		<-j.after
	}
	ctx, cancel := context.WithTimeout(j.ctx, s.session.timeout(j.requestLine))
	defer cancel()
	// Some lock libraries take no context.
	defer context.AfterFunc(ctx, func() {
		select {
		case <-j.answered:
		case <-time.After(overrun):
			s.answer(j, unknownReply(fmt.Errorf("%s did not return: %w", j.Op, ctx.Err())))
		}
	})()
	reply := s.session.handle(ctx, j.requestLine, func() { s.reply(0, replyLine{Queued: j.ID}) })
	if !s.answer(j, reply) && j.Op == "acquire" && reply.Result == "ok" {
		// Nobody will hear of this grant, so nobody else would release it.
		ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
		defer cancel()
		s.session.handle(ctx, &requestLine{Op: "release", Grant: j.Grant}, nil)
	}
}

// answer reports whether reply was the job's first, and so was sent.
func (s *driverServer) answer(j *driverJob, reply replyLine) (sent bool) {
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

func (s *driverServer) reply(id int64, reply replyLine) {
	reply.ID = id
	s.outMu.Lock()
	defer s.outMu.Unlock()
	if err := s.out.Encode(reply); err != nil {
		s.end(fmt.Errorf("writing a reply: %w", err))
	}
}

func (s *driverServer) end(err error) {
	select {
	case s.ended <- err:
	default: // the first cause stands
	}
}

// drain waits for the answers, for as long as they keep coming.
func (s *driverServer) drain() {
	s.mu.Lock()
	jobs := slices.SortedFunc(maps.Values(s.jobs), func(a, b *driverJob) int { return cmp.Compare(a.ID, b.ID) })
	s.mu.Unlock()
	for _, j := range jobs {
		if !closedWithin(parting, j.answered) {
			return
		}
	}
}
