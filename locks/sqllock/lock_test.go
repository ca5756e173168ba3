package sqllock

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/locks"
	lt "github.com/lockpick/lockpick/locks/locktest"
)

func TestBadConfigIsNamed(t *testing.T) {
	for want, cfg := range map[string]locks.Config{
		"not a SQL backend":   {Backend: "redis", TTL: time.Second},
		"endpoint is missing": {Backend: "mysql", TTL: time.Second},
		"too short":           {Backend: "mysql", TTL: time.Millisecond},
		"parameter timeout":   {Backend: "mysql", TTL: time.Second, Params: map[string]string{"timeout": "soon"}},
	} {
		if _, err := TableKind.Open(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func (r rig) createAtOnce(t *testing.T) {
	var clients sync.WaitGroup
	for range 12 {
		clients.Go(func() {
			table, err := OpenTable(t.Context(), r.cfg)
			if err != nil || table.Close() != nil {
				t.Errorf("opening: %v", err)
			}
		})
	}
	clients.Wait()
}

func (r rig) namesAreExact(t *testing.T) {
	for i, name := range lt.Names {
		lt.Is(t, r.admin.Insert(t.Context(), r.admin.db, name, int64(i)), nil)
		if got := r.record(t, locks.Request{Key: name}); got.N != int64(i) {
			t.Errorf("%.40q has the row of %.40q", name, lt.Names[got.N])
		}
	}
	for _, kind := range []locks.Kind{r.named, TableKind, RowKind} {
		lt.NamesStayApart(t, lt.Open(t, kind, r.cfg))
	}
}

func (r rig) replicaIsPassedOver(t *testing.T) {
	req := r.key(t, "", 0)
	granted(t, lt.Open(t, r.named, r.cfg), req)
	r.cfg.Endpoints = []string{r.nodes[1], r.nodes[0]}
	_, err := lt.Open(t, r.named, r.cfg).Acquire(t.Context(), req)
	lt.Is(t, err, locks.ErrBusy)

	r.cfg.Endpoints = r.nodes[1:]
	if _, err := r.named.Open(t.Context(), r.cfg); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("opening a replica gave %v", err)
	}
}

func (r rig) readOnlyValues(t *testing.T) {
	query := strings.Replace(writableMySQL, "@@read_only", "?", 1)
	for value, want := range map[any]error{0: nil, "OFF": nil, 1: sql.ErrNoRows, "ON": sql.ErrNoRows, "NO_LOCK": sql.ErrNoRows} {
		if err := r.admin.db.QueryRowContext(t.Context(), query, value).Scan(new(int)); !errors.Is(err, want) {
			t.Errorf("with read_only = %v the query gave the error %v, want %v", value, err, want)
		}
	}
}

// lostMessages drops each message of an acquire, a check and a release in turn.
func (r rig) lostMessages(t *testing.T) {
	for _, kind := range []locks.Kind{r.named, TableKind, RowKind} {
		rival := lt.Open(t, kind, r.cfg)
		if kind.Name == TableKind.Name {
			r.cfg.TTL = 500 * time.Millisecond // all that frees a row whose release was lost
		}
		for _, dir := range []traffic.Direction{traffic.Request, traffic.Reply} {
			nth := 1
			for r.drop(t, kind, rival, dir, nth) {
				nth++
			}
			if nth < 3 {
				t.Errorf("%s: only %d %ss were dropped", kind.Name, nth-1, dir)
			}
		}
	}
}

// drop reports whether there was such a message.
func (r rig) drop(t *testing.T, kind locks.Kind, rival locks.Lock, dir traffic.Direction, nth int) bool {
	lock, l := r.linked(t, kind)
	req := waiting(r.key(t, fmt.Sprint(kind.Name, dir, nth), 0))
	trap, released := wire.NewTrap(traffic.Match{Dir: dir, Nth: nth}, l), make(chan error, 1)
	go func() {
		grant, err := lock.Acquire(t.Context(), req)
		if err != nil {
			t.Errorf("%s: never granted: %v", req.Key, err)
		} else {
			grant.Held(t.Context())
			err = grant.Release(t.Context())
		}
		released <- err
	}()
	select {
	case err := <-released:
		lt.Is(t, err, nil)
		return false
	case <-trap.Sprung():
		trap.Drop()
	}
	if err := <-released; err == nil {
		req.Wait = 0 // it promised that the lock is free
	}
	granted(t, rival, req)
	return true
}

func (r rig) lateRequest(t *testing.T) {
	for _, kind := range []locks.Kind{r.named, TableKind} {
		req := r.key(t, kind.Name, 0)
		granted(t, lt.Open(t, kind, r.cfg), req)
		hasty := r
		hasty.cfg.Params = maps.Clone(r.cfg.Params)
		hasty.cfg.Params["timeout"] = "1s"
		lock, l := hasty.linked(t, kind)
		trap := wire.NewTrap(traffic.Match{Dir: traffic.Request, Nth: 1}, l)
		req.Wait = 1200 * time.Millisecond // time for a second attempt, which is refused
		_, err := lock.Acquire(t.Context(), req)
		lt.Unknown(t, err)
		trap.Release()
	}
}

func (r rig) lostConnection(t *testing.T) {
	for _, kind := range []locks.Kind{r.named, RowKind} {
		lock, l := r.linked(t, kind)
		req := waiting(r.key(t, kind.Name, 0))
		old := granted(t, lock, req)
		l.Reset()
		if old.Held(t.Context()) {
			t.Errorf("%s is held over a closed connection", kind.Name)
		}
		anew := granted(t, lock, req)
		if old.Held(t.Context()) {
			t.Errorf("%s: the old grant came back with the new one", kind.Name)
		}
		lt.Is(t, old.Release(t.Context()), locks.ErrLost)
		lt.Is(t, anew.Release(t.Context()), nil)
	}
}

func (r rig) givingUp(t *testing.T) {
	lock, mine, theirs := lt.Open(t, r.named, r.cfg), r.key(t, "mine", 0), r.key(t, "theirs", 0)
	kept, rivals := granted(t, lock, mine), granted(t, lt.Open(t, r.named, r.cfg), theirs)
	ctx, cancel := context.WithTimeout(t.Context(), longestTurn/2)
	defer cancel()
	_, err := lock.Acquire(ctx, waiting(theirs))
	lt.Is(t, err, context.DeadlineExceeded)
	if !kept.Held(t.Context()) {
		t.Error("the other lock went with the cancelled wait")
	}
	lt.Is(t, rivals.Release(t.Context()), nil)
	granted(t, lt.Open(t, r.named, r.cfg), theirs)
}

func (r rig) closing(t *testing.T) {
	for _, kind := range []locks.Kind{r.named, RowKind} {
		lock, req := lt.Open(t, kind, r.cfg), waiting(r.key(t, kind.Name, 0))
		granted(t, lock, req)
		lt.Is(t, lock.Close(), nil)
		granted(t, lt.Open(t, kind, r.cfg), req)
	}
}

func (r rig) deadlock(t *testing.T) {
	lock, keys := lt.Open(t, r.named, r.cfg), []string{t.Name() + "x", t.Name() + "y"}
	var first []locks.Grant
	for _, key := range keys {
		first = append(first, granted(t, lock, locks.Request{Key: key, Owner: key}))
	}
	answers := make(chan error, 2)
	for i, owner := range keys {
		go func() {
			_, err := lock.Acquire(t.Context(), waiting(locks.Request{Key: keys[1-i], Owner: owner}))
			answers <- errors.Join(err, first[i].Release(t.Context()))
		}()
	}
	a, b := <-answers, <-answers
	if (a == nil) == (b == nil) || !errors.Is(errors.Join(a, b), ErrDeadlock) || errors.Is(errors.Join(a, b), locks.ErrLost) {
		t.Errorf("got %v and %v, want one deadlock that costs no lock, and one grant", a, b)
	}
}
