package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/client"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/control"
	"github.com/lockpick/lockpick/locks/driver"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/scenarios"
	"github.com/lockpick/lockpick/workloads"
	"github.com/lockpick/lockpick/workloads/store"
)

// sharedLock is one in-process mutex for all the clients of a test.
func sharedLock(t *testing.T) locks.Kind {
	kind := control.Kinds[slices.IndexFunc(control.Kinds, func(k locks.Kind) bool { return k.Name == "local-mutex" })]
	lock, err := kind.Open(t.Context(), locks.Config{})
	require.NoError(t, err)
	kind.Open = func(context.Context, locks.Config) (locks.Lock, error) { return lock, nil }
	return kind
}

// fakeClient serves a lock over pipes, with no process.
func fakeClient(t *testing.T, arena *workloads.Arena, name string, kind locks.Kind) client.Client {
	requests, requester := io.Pipe()
	replies, replier := io.Pipe()
	go func() { replier.CloseWithError(driver.Serve(t.Context(), kind, requests, replier)) }()
	conn := driver.NewConn(requester, replies, io.Discard)
	t.Cleanup(conn.Close)
	_, err := conn.Call(t.Context(), driver.Request{Op: driver.Init, Version: driver.Version, TTLMillis: 1000}, nil)
	require.NoError(t, err)
	live := workloads.NewConn(conn, kind.Caps, 1, arena.Fail)
	return arena.NewClient(name, func(context.Context) (*workloads.Conn, error) { return live, nil }, arena.Store.(locks.Storer))
}

// fakeWorld is a cluster that always serves, and a host on which a pause bites and does nothing.
type fakeWorld struct {
	nemesis.Cluster
	nemesis.Process
	client string
}

func (w fakeWorld) Clients() []string           { return []string{w.client} }
func (fakeWorld) Pause() error                  { return nil }
func (fakeWorld) Resume() error                 { return nil }
func (fakeWorld) Serving(context.Context) error { return nil }
func (fakeWorld) Await(ctx context.Context, _ string, probe func(context.Context) error) error {
	return probe(ctx)
}

// play returns the history of a scenario, as lines such as "a ok acquire" and "step 1 run: a".
func play(t *testing.T, text string) (lines []string) {
	t.Helper()
	kind := sharedLock(t)
	s, err := scenarios.Parse("s.yaml", []byte("lock: local-mutex\n"+text))
	require.NoError(t, err)
	plan, err := scenarios.Planner{Locks: []locks.Kind{kind}, Backends: []backend.Spec{{Name: "fake", Nodes: 1, MaxNodes: 1}}}.Plan(s)
	require.NoError(t, err)
	ctx, fail := context.WithCancelCause(t.Context())
	defer fail(nil)
	var out bytes.Buffer
	recorder := history.NewRecorder(&out, history.Header{})
	arena := &workloads.Arena{Recorder: recorder, Store: store.NewMemory(), Mode: plan.StoreMode, Initial: plan.Settings.Stock, Fail: fail, Grants: new(atomic.Int64)}
	world := &nemesis.World{Cluster: fakeWorld{}, Hosts: map[string]nemesis.Host{}, Length: plan.Settings.Length}
	cfg := Config{
		Plan: plan, Settings: plan.Settings, Arena: arena, Clients: map[string]client.Client{}, Nemesis: nemesis.New(ctx, world, recorder, fail),
		Stalled: func() time.Duration { return 0 }, Entering: func(int) {},
	}
	for _, name := range plan.ClientNames {
		cfg.Clients[name], world.Hosts[name] = fakeClient(t, arena, name, kind), fakeWorld{client: name}
	}
	require.NoError(t, Play(ctx, cfg))
	cfg.Nemesis.Finish()
	require.NoError(t, recorder.Flush())
	for line := range strings.Lines(out.String()) {
		var e history.Event
		require.NoError(t, json.Unmarshal([]byte(line), &e))
		if e.F == history.Step {
			lines = append(lines, strings.TrimSpace(fmt.Sprintln("step", e.Value.Step, e.Value.Text, e.Error)))
		} else {
			lines = append(lines, fmt.Sprint(e.Process, " ", e.Type, " ", e.F))
		}
	}
	return lines
}

func inOrder(t *testing.T, lines []string, want ...string) {
	t.Helper()
	left := lines
	for _, line := range want {
		i := slices.Index(left, line)
		require.GreaterOrEqual(t, i, 0, "no %q in its place:\n%s", line, strings.Join(lines, "\n"))
		left = left[i+1:]
	}
}

func count(lines []string, line string) int {
	return len(slices.DeleteFunc(slices.Clone(lines), func(other string) bool { return other != line }))
}

func TestAClientWaitsAtItsPointWhileARivalIsBlocked(t *testing.T) {
	inOrder(t, play(t, "steps: [run: {client: a, until: read}, run: {client: b, wait: 0s}, run: a]"),
		"a ok read", "b fail acquire", "step 2 run: {client: b, wait: 0s} (blocked)", "a ok write", "a ok release", "step 3 run: a")
}

func TestOnlyAFaultKeepsAClientBetweenItsCheckAndItsWrite(t *testing.T) {
	const checked = "steps: [run: {client: a, until: checked}, "
	inOrder(t, play(t, checked+"acquire: b]"), "a ok write", "b ok acquire")
	inOrder(t, play(t, checked+"pause: a, heal: a, run: a]"), "nemesis ok fault", "a invoke write")
}

func TestEveryClientFinishesAfterTheLastStep(t *testing.T) {
	inOrder(t, play(t, "steps: [run: {client: a, until: granted}, pause: a]"), "step 2 pause: a", "nemesis info heal", "a ok purchase")
}

func TestAFaultThatMissesItsMomentDoesNotFire(t *testing.T) {
	inOrder(t, play(t, "params: {stock: 0}\nsteps: [run: {client: a, until: checked}, pause: a]"),
		"step 1 run: {client: a, until: checked} the client found nothing to do, so the fault that follows misses its moment")
	inOrder(t, play(t, "steps: [await: fault]"), "step 1 await: fault no fault came before it")
}

func TestThenStepsRunBesideTheScript(t *testing.T) {
	inOrder(t, play(t, "steps: [pause: {target: a, for: 1ms, then: [run: b]}, await: calm]"), "nemesis ok fault", "b ok purchase", "step 2 await: calm")
}

func TestRepeatsAndLoadsDoAsMuchAsTheyAreAsked(t *testing.T) {
	lines := play(t, "params: {work: 0s}\nsteps: [repeat: {times: 3, steps: [run: a]}, load: {operations: 4}]")
	assert.Equal(t, 7, count(lines, "a ok purchase"))
	assert.Equal(t, 4, count(lines, "b ok purchase"))
	assert.Equal(t, 3*11+1, count(lines, "a ok check")+count(lines, "b ok check"), "the load's first holder is kept at its grant, and so checks once more")
}

func TestAStaleStepUsesTheGrantThatWasReleased(t *testing.T) {
	lines := play(t, "steps: [check: {client: a, stale: true}, acquire: a, release: a, acquire: a, check: {client: a, stale: true}, check: a]")
	inOrder(t, lines, "step 1 check: {client: a, stale: true} (it had no such grant)", "step 4 acquire: a", "a fail check", "a ok check", "step 6 check: a")
}
