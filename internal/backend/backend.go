// Package backend says what a backend is like, without knowing how to start one.
package backend

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/lockpick/lockpick/internal/traffic"
)

var (
	// ErrUnsupported marks what cannot be done on this machine or with this server.
	ErrUnsupported = errors.New("unsupported here")
	// ErrDown is the error for a fault on a process that is not running.
	ErrDown = errors.New("the process is down")
)

// Spec is what a backend declares about itself.
type Spec struct {
	Name     string
	Topology Topology
	Codec    traffic.Codec
	// URL is how an application is usually told of it, with ${host}, ${port} and the like.
	URL string
	// Queries says that it takes an application's setup and invariants.
	Queries bool
	// Nodes is how many nodes it has by default.
	Nodes, MinNodes, MaxNodes int
	// Helpers names the servers that it has besides, such as sentinels.
	Helpers []string
	// ShortTTL, if set, is the shortest TTL that leaves its clients time to reconnect.
	ShortTTL time.Duration
	// Overstays says that its servers let a lease stand for up to twice its TTL.
	Overstays bool
	// UnlinkedPeers says that its nodes reach each other past every link, so no network fault can come between them.
	UnlinkedPeers bool
	// Fixed, if set, knows more settings that a user may not change. It is given their words in lower case, joined by dashes.
	Fixed func(setting string) bool
	// Hides names the environment variables that would lead its clients to the user's own servers.
	Hides []string
	// Kubeconfig says that each client is given one, as a parameter and in KUBECONFIG.
	Kubeconfig bool
}

// Topology says how a backend's nodes relate to each other.
type Topology string

// The topologies.
const (
	Independent Topology = "independent" // The nodes know nothing of each other, as Redlock's.
	Consensus   Topology = "consensus"   // They elect a leader, which has every acknowledged write.
	Replicated  Topology = "replicated"  // A replica takes over by itself, and may lack acknowledged writes.
	Promoted    Topology = "promoted"    // A replica takes over when it is told to, and may lack them too.
	Sharded     Topology = "sharded"     // Each of several masters has some of the keys, and is replicated.
)

// Elects reports whether a new leader takes over by itself.
func (t Topology) Elects() bool { return t == Consensus || t == Replicated || t == Sharded }

// MayLoseWrites reports whether a new leader may lack writes that the old one acknowledged.
func (t Topology) MayLoseWrites() bool { return t == Replicated || t == Promoted || t == Sharded }

// Forgets reports whether any fault on a server may bring about such a leader.
func (t Topology) Forgets() bool { return t.Elects() && t.MayLoseWrites() }

// NodeNames returns n1, n2… for a cluster of this size.
func NodeNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = "n" + strconv.Itoa(i+1)
	}
	return names
}

// ServerNames returns the names of so many nodes, and then those of the helpers.
func (s Spec) ServerNames(nodes int) []string { return slices.Concat(NodeNames(nodes), s.Helpers) }
