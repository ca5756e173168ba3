package nemesis

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/span"
	"github.com/lockpick/lockpick/internal/traffic"
)

// World is what faults can reach.
type World struct {
	Backend   backend.Spec
	NodeNames []string // the servers that are no helpers
	StandIn   bool
	Cluster   Cluster
	Servers   map[string]Server
	Hosts     map[string]Host // by client
	Links     []Link          // the clients' and the servers'
	// Length works out a length of time for the run's real TTL.
	Length func(span.Span) time.Duration
}

// Cluster is the servers as a whole.
type Cluster interface {
	// Leader waits for there to be a leader, and names it.
	Leader(ctx context.Context) (string, error)
	// Serving probes once whether a healthy client could take a lock.
	Serving(ctx context.Context) error
	// Await repeats a probe until it passes, a server dies or time runs out.
	Await(ctx context.Context, what string, probe func(context.Context) error) error
	// Trap catches the message that matches from now on the links taken together.
	Trap(match traffic.Match, links []Link) Trap
}

// Process is a client's or a server's process tree. Its methods return
// backend.ErrDown when there is nothing to strike.
type Process interface {
	Pause() error
	Resume() error
	Kill() error
	Clock() (Clock, error)
	// Time returns the process's own reading of its wall clock, or errors.ErrUnsupported.
	Time(ctx context.Context) (time.Time, error)
}

// Host is the process of one or more clients.
type Host interface {
	Process
	// Clients names its clients. The first is the From of its links.
	Clients() []string
}

// Server is a node, or a helper such as a sentinel.
type Server interface {
	Process
	Running() bool // whether paused or not
	Up() bool      // running, and not paused
	Start(ctx context.Context) error
	Wipe() error
	Promote(ctx context.Context) error
	Reshard(ctx context.Context) (keys int, finish func(context.Context) error, err error)
	Flood(ctx context.Context) (evidence string, err error)
}

// Clock is a process's wall clock.
type Clock interface {
	Jump(by time.Duration)
	SetRate(rate float64)
	SetMonotonicRate(rate float64)
	Offset() time.Duration
	Reads() uint64
}

// Link carries the connections that From opens to To.
type Link struct {
	From, To string
	Wire
}

// Wire is what a link can be made to do.
type Wire interface {
	Addr() string
	Impair(dir traffic.Direction, imp traffic.Impairment) (undo func())
	Reset() (closed int)
	Refuse() (undo func() error)
}

// Trap catches one message, and holds it until it is released or dropped.
type Trap interface {
	Sprung() <-chan struct{}
	Caught() traffic.Message
	// Refuse has a request answered with an error once it is released, or reports that it cannot.
	Refuse(with string) bool
	Release()
	Drop()
	// DeliverLast returns once the message is delivered, and its connection closed.
	DeliverLast()
}

func (w *World) clients() []string { return slices.Sorted(maps.Keys(w.Hosts)) }

// resolve turns roles into names, and adds the clients that share a named one's process.
func (w *World) resolve(ctx context.Context, names []string) ([]string, error) {
	var all []string
	for _, name := range names {
		switch host, isClient := w.Hosts[name]; {
		case isClient:
			all = append(all, host.Clients()...)
		case name == Clients:
			all = append(all, w.clients()...)
		case name == Nodes:
			all = slices.AppendSeq(all, maps.Keys(w.Servers))
		case name == Leader || name == Follower:
			n, err := w.inRole(ctx, name)
			if err != nil {
				return nil, err
			}
			all = append(all, n)
		default:
			all = append(all, name)
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (w *World) inRole(ctx context.Context, role string) (string, error) {
	leader, err := w.Cluster.Leader(ctx)
	if err != nil || role == Leader {
		return leader, err
	}
	for _, name := range w.NodeNames {
		if name != leader && w.Servers[name].Up() {
			return name, nil
		}
	}
	return "", fmt.Errorf("%w: no follower is up", backend.ErrUnsupported)
}

// trap sets a trap for a message.
func (w *World) trap(ctx context.Context, at *Message) (Trap, error) {
	nodes, err := w.resolve(ctx, []string{at.node()})
	if err != nil {
		return nil, err
	}
	var links []Link
	for _, node := range nodes {
		i := slices.IndexFunc(w.Links, func(l Link) bool { return l.From == w.Hosts[at.Client].Clients()[0] && l.To == node })
		if i < 0 {
			return nil, fmt.Errorf("%w: there is no link from %s to %s", backend.ErrUnsupported, at.Client, node)
		}
		links = append(links, w.Links[i])
	}
	return w.Cluster.Trap(at.match(), links), nil
}
