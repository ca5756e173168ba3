// Package cluster starts, wires, probes and reaps the servers of one backend.
// Its sub-packages hold the backends and the machinery that they share.
package cluster

import (
	"context"
	"runtime/debug"
	"strings"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/wire"
)

// Runtime says how servers are run.
type Runtime string

// The runtimes.
const (
	Auto     Runtime = "auto"     // local where installed, else embedded
	Local    Runtime = "local"    // the installed servers, as child processes
	Embedded Runtime = "embedded" // what is built into our binary
	Docker   Runtime = "docker"   // an image's servers, in containers
)

// Runtimes lists every runtime.
var Runtimes = []Runtime{Auto, Local, Embedded, Docker}

// Backend is a kind of lock service.
type Backend struct {
	backend.Spec
	// LateExpiry is how long after its end a lease may stand, on servers that look only now and then.
	LateExpiry time.Duration
	// Durability names the settings that Config.Durable gives it.
	Durability string
	// Source says which image has its server.
	Source Source
	// Find finds the server at a site, or returns ErrUnsupported.
	Find func(Site) (Service, error)
}

// Locate finds the server for a runtime, or returns ErrUnsupported. Only Docker needs images.
func (b Backend) Locate(runtime Runtime, images Images) (Service, error) {
	site := Site{Runtime: runtime}
	if runtime == Docker {
		var err error
		if site.Image, err = images.Open(b.Source); err != nil {
			return nil, err
		}
	}
	return b.Find(site)
}

// Service is what a backend does for one cluster. Its probes go straight to the
// nodes, past every fault; each tries once, and the cluster repeats it.
type Service interface {
	// Product says what would run. Boot fills in each node's version.
	Product() Product
	// Boot adds the nodes and the links between them, and starts them.
	Boot(ctx context.Context, c *Cluster) error
	// Answers probes whether a node's process takes requests, quorum or not.
	Answers(ctx context.Context, n *Node) error
	// Serving probes whether a healthy client could take a lock now.
	Serving(ctx context.Context) error
}

// Product names a server.
type Product struct {
	Name string
	Site
	// StandIn marks an imitation. It keeps no data across a restart.
	StandIn bool
}

// Timekeeper is a Service whose nodes tell their wall clock.
type Timekeeper interface {
	Time(ctx context.Context, n *Node) (time.Time, error)
}

// Led is a Service with a leader or primary.
type Led interface {
	Leader(ctx context.Context) (*Node, error)
}

// Sharder is a Service with several masters.
type Sharder interface {
	// Term is the same for as long as they are.
	Term(ctx context.Context) (string, error)
	// Reshard begins to move a master's keys to another, and says how many.
	Reshard(ctx context.Context, from *Node) (keys int, finish func(context.Context) error, err error)
}

// Evicter is a Service that may drop keys when its memory is full.
type Evicter interface {
	// Flood fills a node's memory, and returns what it did about that, if anything.
	Flood(ctx context.Context, n *Node) (string, error)
}

// Promoter is a Service whose replicas take over only when told to.
type Promoter interface {
	Promote(ctx context.Context, n *Node) error
}

// Clamper is a Service that may grant another TTL than the one asked for.
type Clamper interface {
	RealTTL(asked time.Duration) time.Duration
}

// Expirer is a Service that ends entries by itself, and can say when.
type Expirer interface {
	// Entries lists the entries, on every node, whose names contain a word.
	Entries(ctx context.Context, word string) ([]Entry, error)
}

// Entry is a key or a znode that a client has made.
type Entry struct {
	// TTL is the length of its lease or session, and zero if it has none.
	TTL time.Duration
	// Remaining says that TTL is only what is left of it.
	Remaining bool
	// Expire removes the entry now, as the end of its lease would.
	Expire func(context.Context) error
}

// Introducer is a Service whose clients need more than one endpoint for each node.
type Introducer interface {
	// Introduce is given a client's link to every server, in order.
	Introduce(links []*wire.Link) (endpoints []string, params map[string]string, err error)
}

// ModuleVersion returns the version of a server that is built into our binary.
func ModuleVersion(module string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == module {
				return strings.TrimPrefix(dep.Version, "v")
			}
		}
	}
	return "unknown"
}
