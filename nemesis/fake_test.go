package nemesis

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/internal/traffic"
)

// fake is a cluster of three servers and one client, a, in which every process and link only notes what is done to it.
type fake struct {
	caught traffic.Message
	*Nemesis
	t       *testing.T
	history bytes.Buffer

	mu      sync.Mutex
	done    []string
	down    map[string]bool
	touched []func([]byte)
	sprung  chan struct{}
}

func length(s span.Span) time.Duration {
	d, _ := s.Eval(new(int), func(string) (time.Duration, bool) { return 10 * time.Millisecond, true })
	return d
}

func newFake(t *testing.T, topology backend.Topology) *fake {
	f := &fake{t: t, down: map[string]bool{}, sprung: make(chan struct{})}
	world := &World{
		Backend: backend.Spec{Name: "fake", Topology: topology}, NodeNames: backend.NodeNames(3), Cluster: f, Length: length,
		Servers: map[string]Server{}, Hosts: map[string]Host{"a": part{fake: f, name: "a"}},
	}
	for _, name := range backend.NodeNames(3) {
		world.Servers[name] = part{fake: f, name: name}
		world.Links = append(world.Links, Link{"a", name, part{fake: f, name: "a→" + name}})
	}
	f.Nemesis = New(t.Context(), world, history.NewRecorder(&f.history, history.Header{}), func(err error) { t.Error(err) })
	return f
}

func (f *fake) note(words ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.done = append(f.done, strings.TrimSpace(fmt.Sprintln(words...)))
}

// events ends the run, and returns its history in short.
func (f *fake) events() (events []string) {
	f.Finish()
	for line := range strings.Lines(f.history.String()) {
		var e history.Event
		require.NoError(f.t, json.Unmarshal([]byte(line), &e))
		if e.F != "" {
			events = append(events, strings.Join(strings.Fields(fmt.Sprintln(e.Type, e.F, e.Value.Class, e.Value.Text)), " "))
		}
	}
	return events
}

func (f *fake) Serving(context.Context) error { return nil }
func (f *fake) Sprung() <-chan struct{}       { return f.sprung }
func (f *fake) Release()                      { f.note("release") }
func (f *fake) Caught() traffic.Message       { return f.caught }
func (f *fake) Refuse(with string) bool       { f.note("refuse with", with); return f.caught.Command != nil }
func (f *fake) DeliverLast()                  { f.note("deliver last") }
func (f *fake) Drop()                         { f.note("drop") }

func (f *fake) Trap(match traffic.Match, links []Link) Trap {
	f.note("trap", match.Dir, match.Nth, "on", len(links))
	return f
}

func (f *fake) Await(ctx context.Context, _ string, probe func(context.Context) error) error {
	return probe(ctx)
}

func (f *fake) Leader(context.Context) (string, error) {
	if f.down["n1"] {
		return "n2", nil
	}
	return "n1", nil
}

// part is a process or a link. The methods that no test uses are left to the nil interfaces.
type part struct {
	Server
	Wire
	fake *fake
	name string
}

func (p part) Clients() []string { return []string{p.name} }
func (p part) Running() bool     { return !p.fake.down[p.name] }
func (p part) Up() bool          { return p.Running() }
func (p part) Pause() error      { p.fake.note("pause", p.name); return nil }
func (p part) Resume() error     { p.fake.note("resume", p.name); return nil }
func (p part) Kill() error       { p.fake.down[p.name] = true; return nil }

func (p part) Start(context.Context) error { p.fake.down[p.name] = false; return nil }

func (p part) Impair(dir traffic.Direction, imp traffic.Impairment) func() {
	p.fake.note("impair", p.name, dir)
	p.fake.touched = append(p.fake.touched, imp.Touched)
	return func() { p.fake.note("restore", p.name, dir) }
}
