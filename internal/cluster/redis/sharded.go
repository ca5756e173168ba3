package redis

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/internal/wire/resp"
)

// Cluster is three masters, n1 to n3, with a third of the slots each. With six nodes, n4 to n6 are their replicas.
var Cluster = cluster.Backend{
	Name: "redis-cluster", Topology: backend.Sharded, Nodes: 2 * shards, MinNodes: shards, MaxNodes: 2 * shards,
	Durability: durability, Source: source, Find: locateCluster, URL: url, Queries: true, Codec: resp.ClusterCodec, Fixed: fixed,
}

const shards, slots = 3, 16384

func locateCluster(site cluster.Site) (cluster.Service, error) {
	program, err := findPeered(site)
	return &sharded{site: site, program: program, members: map[*cluster.Node]member{}}, err
}

type sharded struct {
	site    cluster.Site
	program string
	cluster *cluster.Cluster
	members map[*cluster.Node]member

	mu    sync.Mutex
	shard int // the one that was last seen to have the most keys
}

// member is how the other nodes know one.
type member struct {
	index     int
	bus       *port.Port
	data, out *front // before its port and its bus
}

func (m member) id() string { return fmt.Sprintf("%040x", m.index+1) }

func (s *sharded) Product() cluster.Product { return s.site.Installed("redis") }

func (s *sharded) Boot(ctx context.Context, c *cluster.Cluster) (err error) {
	s.cluster = c
	if err := c.AddServers(); err != nil {
		return err
	}
	for i, n := range c.Servers {
		m := member{index: i}
		if m.bus, err = c.Port(); err != nil {
			return err
		}
		if m.data, err = wireFront(c, n, n.Port.Addr(), c.Servers); err != nil {
			return err
		}
		if m.out, err = wireFront(c, n, m.bus.Addr(), c.Servers); err != nil {
			return err
		}
		s.members[n] = m
	}
	return cluster.Each(c.Servers, func(n *cluster.Node) error {
		n.Argv = slices.Concat([]string{s.program}, s.flags(n), serverFlags(c, n))
		n.Prepare = func(context.Context) error {
			return os.WriteFile(filepath.Join(n.Dir, "nodes.conf"), []byte(s.nodesFile(n)), 0o644)
		}
		if err := n.Start(ctx); err != nil {
			return err
		}
		return readVersion(ctx, n)
	})
}

func (s *sharded) flags(n *cluster.Node) []string {
	m := s.members[n]
	return []string{
		"--cluster-enabled", "yes", "--cluster-port", m.bus.String(), "--bind-source-addr", sourceOf(s.cluster, n),
		"--cluster-announce-ip", port.Host, "--cluster-announce-port", strconv.Itoa(m.data.port()), "--cluster-announce-bus-port", strconv.Itoa(m.out.port()),
		"--cluster-node-timeout", strconv.FormatInt(downAfter.Milliseconds(), 10), "--repl-diskless-sync-delay", "0",
		// A replica stays with its master, and stands for election however long it has been cut off.
		"--cluster-allow-replica-migration", "no", "--cluster-replica-validity-factor", "0",
	}
}

// nodesFile tells a node of the whole cluster, to save the seconds that meeting takes.
func (s *sharded) nodesFile(self *cluster.Node) string {
	var text strings.Builder
	for i, n := range s.cluster.Servers {
		m, shard := s.members[n], i%shards
		role, owned := "master -", fmt.Sprintf(" %d-%d", shard*slots/shards, (shard+1)*slots/shards-1)
		if i >= shards {
			role, owned = "slave "+s.members[s.cluster.Servers[shard]].id(), ""
		}
		if n == self {
			role = "myself," + role
		}
		fmt.Fprintf(&text, "%s %s@%d %s 0 0 %d connected%s\n", m.id(), m.data.addr(), m.out.port(), role, shard+1, owned)
	}
	return text.String() + fmt.Sprintf("vars currentEpoch %d lastVoteEpoch 0\n", shards)
}

func (*sharded) Answers(ctx context.Context, n *cluster.Node) error { return ping(ctx, n) }

// Serving also waits for each replica to follow its master, if that is up.
func (s *sharded) Serving(ctx context.Context) error {
	if _, err := s.masters(ctx); err != nil {
		return err
	}
	return cluster.Each(cluster.Up(s.cluster.Servers), func(n *cluster.Node) error {
		state, err := ask(n, func(r *goredis.Client) (string, error) { return r.ClusterInfo(ctx).Result() })
		link, linkErr := infoField(ctx, n, "Replication", "master_link_status")
		if err = errors.Join(err, linkErr); err == nil && (!strings.Contains(state, "cluster_state:ok") || link == "down") {
			return fmt.Errorf("%s does not see the whole cluster yet", n.Name)
		}
		return err
	})
}

// masters returns the master of each shard. One that was deposed may not know, so a shard with two has none yet.
func (s *sharded) masters(ctx context.Context) (found [shards]*cluster.Node, _ error) {
	for _, n := range cluster.Up(s.cluster.Servers) {
		role, err := infoField(ctx, n, "Replication", "role")
		if err != nil {
			return found, err
		}
		if shard := s.members[n].index % shards; role == "master" && found[shard] != nil {
			return found, fmt.Errorf("%s and %s are both masters of one shard", found[shard].Name, n.Name)
		} else if role == "master" {
			found[shard] = n
		}
	}
	if slices.Contains(found[:], nil) {
		return found, errors.New("a shard has no master")
	}
	return found, nil
}

// Term changes with any failover.
func (s *sharded) Term(ctx context.Context) (string, error) {
	masters, err := s.masters(ctx)
	return fmt.Sprintf("%p %p %p", masters[0], masters[1], masters[2]), err
}

// Leader is the master of the shard that has the lock, which is taken to be the one with the most keys.
func (s *sharded) Leader(ctx context.Context) (*cluster.Node, error) {
	masters, err := s.masters(ctx)
	if err != nil {
		return nil, err
	}
	var keys [shards]int64
	for shard, n := range masters {
		if keys[shard], err = ask(n, func(r *goredis.Client) (int64, error) { return r.DBSize(ctx).Result() }); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A failover may lose the keys, and must still be seen in the same shard.
	if most := slices.Max(keys[:]); most > keys[s.shard] && len(cluster.Up(s.cluster.Servers)) == len(s.cluster.Servers) {
		s.shard = slices.Index(keys[:], most)
	}
	return masters[s.shard], nil
}

// Introduce has the slot map and the redirects lead a client through its own links.
func (s *sharded) Introduce(links []*wire.Link) (endpoints []string, _ map[string]string, _ error) {
	own := traffic.Addresses{}
	for i, n := range s.cluster.Servers {
		own[s.members[n].data.addr()], endpoints = links[i].Addr(), append(endpoints, links[i].Addr())
	}
	for _, l := range links {
		l.Rewrite(own)
	}
	return endpoints, nil, nil
}

// Entries asks the masters alone.
func (s *sharded) Entries(ctx context.Context, word string) ([]cluster.Entry, error) {
	masters, err := s.masters(ctx)
	if err != nil {
		return nil, err
	}
	return entriesOn(ctx, masters[:], word)
}
