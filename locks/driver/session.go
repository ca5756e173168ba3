package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lockpick/lockpick/locks"
)

// session turns requests into calls on one lock, and their errors into results.
type session struct {
	kind   locks.Kind
	grants grants

	mu   sync.Mutex
	lock locks.Lock
	ttl  time.Duration
}

func newSession(kind locks.Kind) *session {
	return &session{kind: kind, grants: grants{byName: map[string]*handle{}}}
}

func (s *session) has(c locks.Cap) bool { return slices.Contains(s.kind.Caps, c) }

func (s *session) opened() (locks.Lock, time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lock, s.ttl
}

func (s *session) close() {
	if lock, _ := s.opened(); lock != nil {
		_ = lock.Close() // nobody is left to tell
	}
}

func (s *session) timeout(req Request) time.Duration {
	if req.Op == Init {
		return initTimeout
	}
	_, ttl := s.opened()
	return wait(req) + ttl + callTimeout
}

func (s *session) handle(ctx context.Context, req Request, queued func()) Reply {
	switch req.Op {
	case Init:
		return s.init(ctx, req)
	case Acquire:
		return s.acquire(ctx, req, queued)
	case Check:
		return s.onGrant(ctx, req, check)
	case Do:
		return s.onGrant(ctx, req, do)
	case Release:
		return s.onGrant(ctx, req, release)
	case Extend:
		if s.has(locks.CapExtend) {
			return s.onGrant(ctx, req, extend)
		}
	}
	return unsupported("%s has no op %q", s.kind.Name, req.Op)
}

func (s *session) init(ctx context.Context, req Request) Reply {
	switch lock, _ := s.opened(); {
	case lock != nil:
		return failure(errors.New("init was already sent"))
	case req.Version != Version:
		return unsupported("this driver speaks version %d of the protocol, not %d", Version, req.Version)
	case len(s.kind.Backends) > 0 && !slices.Contains(s.kind.Backends, req.Backend):
		return unsupported("%s runs on %s, not on %q", s.kind.Name, strings.Join(s.kind.Backends, " or "), req.Backend)
	}
	ttl := millis(req.TTLMillis)
	lock, err := s.kind.Open(ctx, locks.Config{Backend: req.Backend, Endpoints: req.Endpoints, TTL: ttl, Params: req.Params})
	if err != nil {
		return failure(fmt.Errorf("opening %s: %w", s.kind.Name, err))
	}
	reply := Reply{Result: OK, Caps: s.kind.Caps}
	if leased, ok := lock.(locks.Leased); ok {
		ttl = leased.TTL()
		reply.TTLMillis = ttl.Milliseconds()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lock, s.ttl = lock, ttl
	return reply
}

func (s *session) acquire(ctx context.Context, req Request, queued func()) Reply {
	lock, _ := s.opened()
	if lock == nil {
		return failure(errors.New("no lock is open: send init first"))
	}
	shared := req.Mode == locks.Shared
	if shared && !s.has(locks.CapShared) {
		return unsupported("%s has no mode %q", s.kind.Name, req.Mode)
	}
	grant, err := lock.Acquire(ctx, locks.Request{Key: req.Key, Owner: req.Owner, Wait: wait(req), Shared: shared, Queued: queued})
	if err != nil {
		return outcome(err, locks.ErrBusy, Busy)
	}
	s.grants.add(req.Grant, grant)
	reply := Reply{Result: OK}
	if fenced, ok := grant.(locks.Fenced); ok && s.has(locks.CapToken) {
		reply.Token = strconv.FormatUint(fenced.Token(), 10)
	}
	return reply
}

func (s *session) onGrant(ctx context.Context, req Request, op func(context.Context, locks.Grant, Request) Reply) Reply {
	h := s.grants.find(req.Grant)
	if h == nil {
		reply := Reply{Result: Lost, Error: fmt.Sprintf("grant %q was never made, or ended long ago", req.Grant)}
		if req.Op == Do {
			reply.Result = Rejected
		}
		return reply
	}
	reply := op(ctx, h.grant, req)
	if req.Op == Release || reply.Result == Lost {
		s.grants.retire(h)
	}
	return reply
}

func check(ctx context.Context, grant locks.Grant, _ Request) Reply {
	if grant.Held(ctx) {
		return Reply{Result: Held}
	}
	return Reply{Result: Lost}
}

func release(ctx context.Context, grant locks.Grant, _ Request) Reply {
	return outcome(grant.Release(ctx), locks.ErrLost, Lost)
}

func extend(ctx context.Context, grant locks.Grant, _ Request) Reply {
	extender, ok := grant.(locks.Extender)
	if !ok {
		return unsupported("this grant can't be extended")
	}
	return outcome(extender.Extend(ctx), locks.ErrLost, Lost)
}

func do(ctx context.Context, grant locks.Grant, req Request) Reply {
	storer, ok := grant.(locks.Storer)
	switch {
	case !ok:
		return unsupported("this grant performs no store actions")
	case req.Action == nil:
		return failure(errors.New(`do needs an "action"`))
	}
	effect, err := storer.Do(ctx, *req.Action)
	switch {
	case err == nil:
		return Reply{Result: OK, Effect: &effect}
	case errors.Is(err, locks.ErrRejected), errors.Is(err, locks.ErrLost):
		return Reply{Result: Rejected, Error: err.Error()}
	}
	return failure(err)
}

// outcome answers a call that has one definite way to fail.
func outcome(err, definite error, result Result) Reply {
	switch {
	case err == nil:
		return Reply{Result: OK}
	case errors.Is(err, definite):
		return Reply{Result: result}
	}
	return failure(err)
}

func failure(err error) Reply { return Reply{Result: Unknown, Error: err.Error()} }

func unsupported(format string, args ...any) Reply {
	return Reply{Result: Unsupported, Error: fmt.Sprintf(format, args...)}
}

func wait(req Request) time.Duration {
	if req.WaitMillis == nil {
		return 0
	}
	return millis(*req.WaitMillis)
}

// millis stops at a year, so that "for ever" doesn't overflow a deadline.
func millis(n int64) time.Duration {
	const year = 365 * 24 * time.Hour
	return time.Duration(min(max(n, 0), year.Milliseconds())) * time.Millisecond
}
