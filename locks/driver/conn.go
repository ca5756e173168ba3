package driver

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// ErrClosed means that the driver's output ended or that the Conn was closed.
// Any other error of a Conn is a breach of the protocol.
var ErrClosed = errors.New("the driver's output ended")

const (
	maxLine       = 1 << 20
	maxUnanswered = 1 << 16

	// Lines that answer nothing draw on an allowance, which each reply tops up:
	// a chatty driver can run for ever, and a flood ends at once.
	noiseAllowance = 8 << 20
	noisePerReply  = 4 << 10
	noisePerLine   = 64

	// lastWords is how long the output may take to end once the input is closed.
	lastWords = time.Second
)

// Conn is the runner's end of the protocol. It is safe for concurrent use.
type Conn struct {
	stdin  io.WriteCloser
	lines  chan []byte
	done   chan struct{}
	lastID atomic.Int64

	mu      sync.Mutex
	err     error
	calls   map[int64]*call // sent and unanswered, abandoned ones included
	highest int64           // the highest id sent
	tokens  bool            // the driver declared CapToken
}

type call struct {
	op      Op
	queued  bool
	replies chan Reply // has room for the notice and the answer, so the reader never waits
}

// NewConn talks to a driver through its stdin and stdout. Lines that are not
// part of the protocol go to log, until stdout ends or the protocol is broken.
func NewConn(stdin io.WriteCloser, stdout io.Reader, log io.Writer) *Conn {
	c := &Conn{stdin: stdin, lines: make(chan []byte), done: make(chan struct{}), calls: map[int64]*call{}}
	go c.write()
	go func() { c.fail(c.read(stdout, log)) }()
	return c
}

// NextID reserves an id, for a request that may have to be cancelled.
func (c *Conn) NextID() int64 { return c.lastID.Add(1) }

// Done is closed once the Conn is closed or broken.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Err says why Done is closed, and is nil until then.
func (c *Conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Close ends the driver's input, which tells it to exit, and fails every call.
func (c *Conn) Close() {
	c.fail(ErrClosed)
	_ = c.stdin.Close() // already closed if the driver is gone
}

// Call sends a request and waits for its answer. If the driver reports a place
// in its queue first, queued, unless nil, runs on the caller's goroutine.
func (c *Conn) Call(ctx context.Context, req Request, queued func()) (Reply, error) {
	replies, err := c.send(ctx, req)
	if err != nil {
		return Reply{}, err
	}
	for {
		reply, err := c.receive(ctx, replies)
		if err != nil || reply.Queued == 0 {
			return reply, err
		}
		if queued != nil {
			queued()
		}
	}
}

func (c *Conn) send(ctx context.Context, req Request) (<-chan Reply, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if req.ID == 0 {
		req.ID = c.NextID()
	}
	line, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	replies, err := c.expect(req)
	if err != nil {
		return nil, err
	}
	select {
	case c.lines <- append(line, '\n'):
		return replies, nil
	case <-c.done:
		return nil, c.Err()
	case <-ctx.Done():
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.calls, req.ID)
		return nil, ctx.Err()
	}
}

func (c *Conn) expect(req Request) (<-chan Reply, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.err != nil:
		return nil, c.err
	case c.calls[req.ID] != nil:
		return nil, fmt.Errorf("request %d is already in flight: take each id from NextID", req.ID)
	case len(c.calls) >= maxUnanswered:
		c.failLocked(fmt.Errorf("the driver left %d requests unanswered: answer each one, with %q if it timed out", len(c.calls), Unknown))
		return nil, c.err
	}
	pending := &call{op: req.Op, replies: make(chan Reply, 2)}
	c.calls[req.ID] = pending
	c.highest = max(c.highest, req.ID)
	return pending.replies, nil
}

func (c *Conn) receive(ctx context.Context, replies <-chan Reply) (Reply, error) {
	var err error
	select {
	case reply := <-replies:
		return reply, nil
	case <-c.done:
		err = c.Err()
	case <-ctx.Done():
		err = ctx.Err()
	}
	select {
	case reply := <-replies: // it came first, and select picks at random
		return reply, nil
	default:
		return Reply{}, err
	}
}

// write has its own goroutine because a Write to a stopped driver can't be interrupted.
func (c *Conn) write() {
	for {
		select {
		case <-c.done:
			return
		case line := <-c.lines:
			if _, err := c.stdin.Write(line); err != nil {
				select {
				case <-c.done:
				case <-time.After(lastWords):
					c.fail(fmt.Errorf("%w: it closed its stdin (%w)", ErrClosed, err))
				}
				return
			}
		}
	}
}

func (c *Conn) read(stdout io.Reader, log io.Writer) error {
	lines := newScanner(stdout)
	allowance := noiseAllowance
	for lines.Scan() {
		line := lines.Bytes()
		taken, err := c.deliver(trim(line))
		if err != nil {
			return fmt.Errorf("%w; the line was %s", err, excerpt(line))
		}
		if taken {
			allowance = min(allowance+noisePerReply, noiseAllowance)
			continue
		}
		if allowance -= len(line) + noisePerLine; allowance < 0 {
			return fmt.Errorf("the driver floods stdout with lines that are not replies, such as %s: log less, and to stderr", excerpt(line))
		}
		_, _ = fmt.Fprintf(log, "%s\n", line) // a failing log is no fault of the driver's
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("the driver printed a line of over %d MiB: end each reply with a newline, and log to stderr", maxLine>>20)
	case err != nil:
		return fmt.Errorf("%w: %w", ErrClosed, err)
	}
	return ErrClosed
}

// deliver hands a line to its call, and reports whether it was part of the protocol.
func (c *Conn) deliver(line []byte) (bool, error) {
	reply, ok, err := parseReply(line)
	if !ok {
		return false, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if reply.Result == "" && reply.Queued != 0 {
		return c.notify(reply.Queued)
	}
	pending := c.calls[reply.ID]
	switch {
	case pending == nil && reply.Result == "":
		return false, nil // a log line that has an id of its own
	case pending == nil && reply.ID > 0 && reply.ID <= c.highest:
		return false, fmt.Errorf("the driver answered request %d twice: answer each request once, with its own id", reply.ID)
	case pending == nil:
		return false, neverSent(reply.ID)
	}
	if err := validate(pending.op, reply, c.tokens); err != nil {
		return false, err
	}
	if pending.op == Init {
		c.tokens = slices.Contains(reply.Caps, locks.CapToken)
	}
	delete(c.calls, reply.ID)
	reply.Queued = 0
	pending.replies <- reply
	return true, nil
}

// notify passes on a queued notice. A repeated one says that the waiter has joined
// the queue anew, and so has lost its place; it counts as noise, to bound a flood.
func (c *Conn) notify(id int64) (bool, error) {
	if id < 0 || id > c.highest {
		return false, neverSent(id)
	}
	pending := c.calls[id]
	if pending == nil || pending.op != Acquire {
		return false, nil
	}
	if len(pending.replies) == 0 { // else the caller has yet to see the last one
		pending.replies <- Reply{Queued: id}
	}
	first := !pending.queued
	pending.queued = true
	return first, nil
}

func (c *Conn) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failLocked(err)
}

func (c *Conn) failLocked(err error) {
	if c.err == nil {
		c.err = err
		close(c.done)
	}
}
