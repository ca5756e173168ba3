// Package etcd runs a cluster of the real etcd server, which is built into our
// binary. In a container it runs the image's own, if there is one.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/server/v3/etcdmain"
	"go.etcd.io/etcd/server/v3/storage/wal"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/reexec"
	"github.com/lockpick/lockpick/internal/wire/grpc"
)

// Backend is one etcd cluster.
var Backend = cluster.Backend{
	Name: "etcd", Topology: backend.Consensus, Nodes: 3, MinNodes: 1, MaxNodes: 7, ShortTTL: 2 * time.Second, Durability: "fsync of the write-ahead log",
	URL: "http://${address}", Codec: grpc.Codec, Fixed: regexp.MustCompile(`^(name|initial-cluster.*|log-outputs)$`).MatchString,
	LateExpiry: 500 * time.Millisecond,
	Source:     cluster.Source{Name: "etcd", Official: "gcr.io/etcd-development/etcd:v3.7.5"}, Find: locate,
}

func locate(site cluster.Site) (cluster.Service, error) {
	builtIn := reexec.Command(role)
	if site.Image == nil {
		return &members{command: builtIn, product: cluster.Product{Name: "etcd", Site: cluster.Site{Runtime: cluster.Embedded}}}, nil
	}
	program, err := site.FindProgram("etcd-server", "etcd", "etcd", "/usr/local/bin/etcd")
	if errors.Is(err, backend.ErrUnsupported) {
		builtIn[0] = cluster.MountedBinary
		return &members{command: builtIn, product: site.Installed("etcd (built in)")}, nil
	}
	return &members{command: []string{program}, product: site.Installed("etcd")}, err
}

// Half of etcd's defaults, which brings its shortest TTL down to one second.
const (
	heartbeat = 50 * time.Millisecond
	election  = 500 * time.Millisecond
)

const role = "etcd"

func init() { reexec.Play(role, serve) }

// serve is the main function of the official binary.
func serve(flags []string) int {
	for _, variable := range os.Environ() {
		// etcd reads these as flags, and they are meant for the user's own server.
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ETCD_") {
			_ = os.Unsetenv(name)
		}
	}
	wal.SegmentSizeBytes = 8 << 20 // or each member would set 128 MB of disk aside
	etcdmain.Main(append([]string{role}, flags...))
	return 0
}

type members struct {
	command   []string
	product   cluster.Product
	cluster   *cluster.Cluster
	peerPorts map[*cluster.Node]*port.Port
}

func (m *members) Product() cluster.Product { return m.product }

// RealTTL rounds up to whole seconds, and to at least 1.5 election timeouts.
func (*members) RealTTL(asked time.Duration) time.Duration {
	return (max(asked, election*3/2) + time.Second - 1).Truncate(time.Second)
}

func (m *members) Boot(ctx context.Context, c *cluster.Cluster) (err error) {
	m.cluster, m.peerPorts = c, map[*cluster.Node]*port.Port{}
	if err := c.AddServers(); err != nil {
		return err
	}
	for _, n := range c.Servers {
		if m.peerPorts[n], err = c.Port(); err != nil {
			return err
		}
	}
	err = cluster.Each(c.Servers, func(n *cluster.Node) error {
		n.Argv = slices.Concat(m.command, m.flags(n), c.Flags(n))
		if err := n.Start(ctx); err != nil {
			return err
		}
		n.Prepare = m.afterWipe
		return m.readVersion(ctx, n)
	})
	if err != nil {
		return err
	}
	// Only now, since members that can reach each other while they start wait a
	// second for each other's answers.
	return m.connectPeers()
}

func (m *members) flags(n *cluster.Node) []string {
	var all []string
	for _, member := range m.cluster.Servers {
		all = append(all, member.Name+"="+m.peerURL(member))
	}
	return []string{
		"--name=" + n.Name,
		"--data-dir=data",
		"--listen-client-urls=http://" + n.Port.Addr(),
		"--advertise-client-urls=http://" + n.Port.Addr(),
		"--listen-peer-urls=http://" + m.peerPorts[n].Addr(),
		"--initial-advertise-peer-urls=" + m.peerURL(n),
		"--initial-cluster=" + strings.Join(all, ","),
		fmt.Sprint("--heartbeat-interval=", heartbeat.Milliseconds()),
		fmt.Sprint("--election-timeout=", election.Milliseconds()),
		// The log is still written before each reply. Only the fsync goes, which SIGKILL cannot tell.
		fmt.Sprint("--unsafe-no-fsync=", !m.cluster.Durable),
		// Reading a prefix walks over every key deleted from it since the last compaction.
		"--auto-compaction-retention=1m",
	}
}

// Lone makes another backend's helper an etcd of one member: the one that is built in.
func Lone(c *cluster.Cluster, n *cluster.Node) error {
	peer, err := c.Port()
	if err != nil {
		return err
	}
	command := reexec.Command(role)
	if c.Service.Product().Image != nil {
		command[0] = cluster.MountedBinary
	}
	m := &members{cluster: &cluster.Cluster{Config: c.Config, Servers: []*cluster.Node{n}}, peerPorts: map[*cluster.Node]*port.Port{n: peer}}
	n.Argv, n.Product, n.Version = slices.Concat(command, m.flags(n), c.Flags(n)), "etcd", cluster.ModuleVersion("go.etcd.io/etcd/server/v3")
	return nil
}

// afterWipe lets a lone member start afresh. One of several would exit, or panic
// when the leader speaks of entries that it once acknowledged.
func (m *members) afterWipe(context.Context) error {
	if m.cluster.Nodes == 1 {
		return nil
	}
	return fmt.Errorf("%w: etcd does not let a member that lost its data rejoin; wipe a cluster of one node", backend.ErrUnsupported)
}
