package workloads

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/control"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/workloads/store"
)

// shop is one client of the lock that lets everyone in, served over pipes.
type shop struct {
	*Client
	history bytes.Buffer
}

func newShop(t *testing.T, mode string, initial int64) *shop {
	requests, requester := io.Pipe()
	replies, replier := io.Pipe()
	go func() { replier.CloseWithError(driver.Serve(t.Context(), control.Kinds[0], requests, replier)) }()
	conn := driver.NewConn(requester, replies, io.Discard)
	t.Cleanup(conn.Close)
	_, err := conn.Call(t.Context(), driver.Request{Op: driver.Init, Version: driver.Version, TTLMillis: 1000}, nil)
	require.NoError(t, err)
	s, memory := &shop{}, store.NewMemory()
	arena := &Arena{
		Recorder: history.NewRecorder(&s.history, history.Header{}), Store: memory, Initial: initial, Grants: new(atomic.Int64),
		Mode: store.Modes[slices.IndexFunc(store.Modes, func(m store.Mode) bool { return m.Name == mode })],
	}
	live := NewConn(conn, nil, 1, func(err error) { t.Error(err) })
	s.Client = arena.NewClient("a", func(context.Context) (*Conn, error) { return live, nil }, memory)
	return s
}

// calls returns the calls so far, with the probes marked.
func (s *shop) calls(t *testing.T) string {
	require.NoError(t, s.arena.Recorder.Flush())
	var calls []string
	for line := range strings.Lines(s.history.String()) {
		var e history.Event
		require.NoError(t, json.Unmarshal([]byte(line), &e))
		if e.Value.Probe {
			e.F = "probe"
		}
		if e.Type == history.Invoke {
			calls = append(calls, string(e.F))
		}
	}
	return strings.Join(calls, " ")
}

func TestEachWorkloadSendsItsCallsAndThenFindsItsWorkDone(t *testing.T) {
	for i, want := range []string{
		"purchase acquire probe read check write probe release purchase acquire probe read probe release",
		"job acquire probe read check apply check write probe release job acquire probe read probe release",
		"fetch read acquire probe read check apply check write probe release fetch read",
	} {
		s := newShop(t, "plain", map[bool]int64{true: 1}[All[i].Stocked])
		for range 2 {
			require.NoError(t, s.Run(t.Context(), Operation{Workload: All[i], Key: "k"}))
		}
		assert.Equal(t, want, s.calls(t))
	}
}

func TestTheFirstGuardDependsOnTheStoryAndNotOnTime(t *testing.T) {
	for kept, want := range map[bool]string{false: "probe read", true: "probe check read"} {
		s := newShop(t, "plain", 1)
		require.NoError(t, s.Run(t.Context(), Operation{Workload: All[0], Key: "k", Reach: func(Point, *Grant) bool {
			time.Sleep(2 * time.Millisecond)
			return kept
		}}))
		assert.Contains(t, s.calls(t), want)
	}
}

func TestAWriteAfterARivalsIsRejectedOnlyByAVersionedStore(t *testing.T) {
	for mode, want := range map[string]error{"plain": nil, "versioned": locks.ErrRejected} {
		s := newShop(t, mode, 5)
		err := s.Run(t.Context(), Operation{Workload: All[0], Key: "k", Reach: func(at Point, _ *Grant) bool {
			if at == Checked {
				require.NoError(t, s.Run(t.Context(), Operation{Workload: All[0], Key: "k"}))
			}
			return false
		}})
		assert.ErrorIs(t, err, want, mode)
	}
}

func TestAKilledClientCannotWrite(t *testing.T) {
	s := newShop(t, "plain", 5)
	err := s.Run(t.Context(), Operation{Workload: All[0], Key: "k", Reach: func(at Point, g *Grant) bool {
		if at == Checked {
			g.driver.Killed()
		}
		return false
	}})
	assert.ErrorIs(t, err, ErrKilled)
	assert.NotContains(t, s.calls(t), "write")
}
