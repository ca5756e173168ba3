package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// requestLine is one line from Lockpick.
type requestLine struct {
	ID         int64             `json:"id"`
	Op         string            `json:"op"`
	Version    int               `json:"version"`
	Backend    string            `json:"backend"`
	Endpoints  []string          `json:"endpoints"`
	TTLMillis  int64             `json:"ttl_ms"`
	Params     map[string]string `json:"params"`
	Grant      string            `json:"grant"`
	Owner      string            `json:"owner"`
	Key        string            `json:"key"`
	WaitMillis int64             `json:"wait_ms"`
	Mode       string            `json:"mode"`
	Action     json.RawMessage   `json:"action"`
	Target     int64             `json:"target"`
}

// replyLine is one line to Lockpick.
type replyLine struct {
	ID        int64    `json:"id,omitempty"`
	Result    string   `json:"result,omitempty"`
	Error     string   `json:"error,omitempty"`
	Caps      []string `json:"caps,omitempty"`
	TTLMillis int64    `json:"ttl_ms,omitempty"`
	Token     string   `json:"token,omitempty"`
	Effect    any      `json:"effect,omitempty"`
	UnixMilli int64    `json:"unix_ms,omitempty"`
	Queued    int64    `json:"queued,omitempty"`
}

// driverSession turns requests into calls on one lock, and their errors into results.
type driverSession struct {
	driver *Driver
	grants grantTable
	opened atomic.Pointer[openedLock]
}

type openedLock struct {
	lock Lock // nil until init
	caps []string
	ttl  time.Duration
}

func newDriverSession(d *Driver) *driverSession {
	s := &driverSession{driver: d, grants: grantTable{byName: map[string]*namedGrant{}}}
	s.opened.Store(&openedLock{caps: d.Caps})
	return s
}

func (s *driverSession) has(c string) bool { return slices.Contains(s.opened.Load().caps, c) }

func (s *driverSession) close() {
	if closer, ok := s.opened.Load().lock.(io.Closer); ok {
		_ = closer.Close() // Nobody is left to tell.
	}
}

func (s *driverSession) timeout(req *requestLine) time.Duration {
	if req.Op == "init" {
		return initTimeout
	}
	return fromMillis(req.WaitMillis) + s.opened.Load().ttl + callTimeout
}

func (s *driverSession) handle(ctx context.Context, req *requestLine, queued func()) replyLine {
	switch req.Op {
	case "init":
		return s.init(ctx, req)
	case "acquire":
		return s.acquire(ctx, req, queued)
	case "check", "extend", "release", "do":
		return s.onGrant(ctx, req)
	}
	return unsupportedReply("this driver has no op %q", req.Op)
}

func (s *driverSession) init(ctx context.Context, req *requestLine) replyLine {
	switch {
	case s.opened.Load().lock != nil:
		return unknownReply(errors.New("init was already sent"))
	case req.Version != 1:
		return unsupportedReply("this driver speaks version 1 of the protocol, not %d", req.Version)
	}
	cfg := Config{req.Backend, req.Endpoints, fromMillis(req.TTLMillis), req.Params, new(atomic.Bool)}
	lock, err := s.driver.Connect(ctx, cfg)
	if errors.Is(err, errors.ErrUnsupported) {
		return unsupportedReply("%v", err)
	} else if err != nil {
		return unknownReply(err)
	}
	opened := &openedLock{lock, s.driver.Caps, cfg.TTL}
	reply := replyLine{Result: "ok", Caps: opened.caps}
	if leased, ok := lock.(interface{ TTL() time.Duration }); ok {
		opened.ttl = leased.TTL()
	} else if cfg.inSeconds.Load() {
		opened.ttl = time.Duration(cfg.Seconds()) * time.Second
	}
	if opened.ttl != cfg.TTL {
		reply.TTLMillis = opened.ttl.Milliseconds()
	}
	s.opened.Store(opened)
	return reply
}

func (s *driverSession) acquire(ctx context.Context, req *requestLine, queued func()) replyLine {
	lock, shared, asked := s.opened.Load().lock, req.Mode == "shared", time.Now()
	switch {
	case lock == nil:
		return unknownReply(errors.New("no lock is open: send init first"))
	case shared && !s.has("shared"):
		return unsupportedReply("this driver has no mode %q", req.Mode)
	}
	grant, err := lock.Acquire(ctx, Request{req.Key, req.Owner, fromMillis(req.WaitMillis), shared, queued})
	switch {
	case err != nil:
		return unknownReply(err)
	case grant == nil:
		return replyLine{Result: "busy"}
	case grant.asked.After(asked):
		asked = grant.asked
	}
	if s.grants.add(req.Grant, grant, asked); s.has("token") {
		return replyLine{Result: "ok", Token: strconv.FormatUint(grant.Token, 10)}
	}
	return replyLine{Result: "ok"}
}

func (s *driverSession) onGrant(ctx context.Context, req *requestLine) replyLine {
	g := s.grants.find(req.Grant)
	if g == nil {
		reply := replyLine{Result: "lost", Error: fmt.Sprintf("grant %q was never made, or ended long ago", req.Grant)}
		if req.Op == "do" {
			reply.Result = "rejected"
		}
		return reply
	}
	call, yes, sent := g.Check, "held", time.Now()
	switch req.Op {
	case "do":
		return g.perform(ctx, req.Action)
	case "extend":
		call, yes = g.Extend, "ok"
	case "release":
		call, yes = g.Release, "ok"
		s.grants.retire(g)
	default:
		if call == nil {
			call = func(context.Context) (bool, error) { return s.surelyLeased(g) }
		}
	}
	if call == nil {
		return unsupportedReply("this grant has no %s", req.Op)
	}
	switch ours, err := call(ctx); {
	case err != nil:
		return unknownReply(err)
	case !ours:
		s.grants.retire(g)
		return replyLine{Result: "lost"}
	case req.Op == "extend":
		g.leased.Store(&sent)
	}
	return replyLine{Result: yes}
}

// surelyLeased is the check of a library that has none. It claims no more than the grant itself promised.
func (s *driverSession) surelyLeased(g *namedGrant) (bool, error) {
	sure := s.opened.Load().ttl * 3 / 4
	if s.has("renews") { // The session may be older than the grant.
		sure /= 3
	}
	if g.retired.Load() || time.Since(*g.leased.Load()) < sure {
		return !g.retired.Load(), nil
	}
	return false, errors.New("the library has no check, and the lease may have ended")
}

func (g *namedGrant) perform(ctx context.Context, action json.RawMessage) replyLine {
	if g.Do == nil {
		return unsupportedReply("this grant performs no store actions")
	}
	switch effect, err := g.Do(ctx, action); {
	case errors.Is(err, ErrRejected):
		return replyLine{Result: "rejected", Error: err.Error()}
	case err != nil:
		return unknownReply(err)
	default:
		return replyLine{Result: "ok", Effect: effect}
	}
}

func unknownReply(err error) replyLine { return replyLine{Result: "unknown", Error: err.Error()} }

func unsupportedReply(format string, args ...any) replyLine {
	return replyLine{Result: "unsupported", Error: fmt.Sprintf(format, args...)}
}

// fromMillis stops at a year, so that "for ever" doesn't overflow a deadline.
func fromMillis(n int64) time.Duration {
	const year = 365 * 24 * time.Hour
	return time.Duration(min(max(n, 0), year.Milliseconds())) * time.Millisecond
}
