package redis

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
	"github.com/lockpick/lockpick/internal/wire/resp"
)

// Sentinel is a primary and its replicas, watched by three sentinels.
var Sentinel = cluster.Backend{
	Name: "redis-sentinel", Nodes: 3, MinNodes: 2, MaxNodes: 5,
	Helpers: []string{"s1", "s2", "s3"}, Topology: backend.Replicated, Durability: durability, Source: source, Find: locateSentinel,
	URL: url, Queries: true, Codec: resp.Codec, Fixed: fixed,
}

const (
	masterName = "lockpick"
	quorum     = 2
	configFile = "redis.conf" // the server rewrites it, so its role outlives a restart

	downAfter     = time.Second // of silence, before a sentinel suspects a server
	bootDownAfter = time.Minute // a sentinel counts its own slow start as silence
)

func locateSentinel(site cluster.Site) (cluster.Service, error) {
	program, err := findPeered(site)
	if err != nil {
		return nil, err
	}
	return &replicated{site: site, program: program, fronts: map[*cluster.Node]*front{}}, nil
}

type replicated struct {
	evicting
	site             cluster.Site
	program          string
	cluster          *cluster.Cluster
	nodes, sentinels []*cluster.Node
	fronts           map[*cluster.Node]*front
	primary          atomic.Pointer[cluster.Node] // as last seen; a wiped server starts from it
	downAfter        time.Duration
}

func (r *replicated) Product() cluster.Product {
	return r.site.Installed("redis")
}

func (r *replicated) Boot(ctx context.Context, c *cluster.Cluster) error {
	if err := c.AddServers(); err != nil {
		return err
	}
	r.cluster, r.nodes, r.sentinels = c, c.Servers[:c.Nodes], c.Servers[c.Nodes:]
	r.primary.Store(r.nodes[0])
	r.downAfter = bootDownAfter
	for _, n := range c.Servers {
		if err := r.wire(n); err != nil {
			return err
		}
		r.configure(n)
	}
	// Whoever dials comes later, since a refused server waits before it tries again.
	for _, group := range [][]*cluster.Node{r.nodes[:1], r.nodes[1:], r.sentinels} {
		err := cluster.Each(group, func(n *cluster.Node) error {
			if err := n.Start(ctx); err != nil {
				return err
			}
			return readVersion(ctx, n)
		})
		if err != nil {
			return err
		}
	}
	return r.arm(ctx)
}

// arm allows failovers once the cluster has settled, so that every run begins under n1.
func (r *replicated) arm(ctx context.Context) error {
	if err := r.cluster.AwaitServing(ctx); err != nil {
		return err
	}
	r.downAfter = downAfter
	return cluster.Each(r.sentinels, func(s *cluster.Node) error {
		_, err := ask(s, func(c *goredis.Client) (any, error) {
			return c.Do(ctx, "SENTINEL", "SET", masterName, "down-after-milliseconds", downAfter.Milliseconds()).Result()
		})
		return err
	})
}

func (r *replicated) isSentinel(n *cluster.Node) bool { return slices.Contains(r.sentinels, n) }

func (r *replicated) index(n *cluster.Node) int { return slices.Index(r.cluster.Servers, n) }

func (r *replicated) sentinelID(n *cluster.Node) string { return fmt.Sprintf("%040x", r.index(n)) }

// wire gives a server its front. Only sentinels dial a sentinel.
func (r *replicated) wire(to *cluster.Node) (err error) {
	peers := r.cluster.Servers
	if r.isSentinel(to) {
		peers = r.sentinels
	}
	r.fronts[to], err = wireFront(r.cluster, to, to.Port.Addr(), peers)
	return err
}

func (r *replicated) configure(n *cluster.Node) {
	path := filepath.Join(n.Dir, configFile)
	flags, settings := serverFlags(r.cluster, n), r.nodeSettings
	if r.isSentinel(n) {
		flags, settings = append([]string{"--sentinel", "--bind", port.Host, "--port", n.Port.String()}, settingFlags(r.cluster, n)...), r.sentinelSettings
	}
	n.Argv = slices.Concat([]string{r.program, path}, flags, []string{"--bind-source-addr", sourceOf(r.cluster, n)})
	n.Prepare = func(context.Context) error {
		return os.WriteFile(path, []byte(strings.Join(settings(n), "\n")+"\n"), 0o644)
	}
}

// announced is a server's front, as a configuration file spells it.
func (r *replicated) announced(n *cluster.Node) string {
	return fmt.Sprintf("%s %d", port.Host, r.fronts[n].port())
}

func (r *replicated) nodeSettings(n *cluster.Node) []string {
	lines := []string{
		"replica-announce-ip " + port.Host,
		fmt.Sprint("replica-announce-port ", r.fronts[n].port()),
		"repl-diskless-sync-delay 0",
	}
	if primary := r.primary.Load(); n != primary {
		lines = append(lines, "replicaof "+r.announced(primary))
	}
	return lines
}

// sentinelSettings names the peers, to save discovering them.
func (r *replicated) sentinelSettings(n *cluster.Node) []string {
	primary := r.primary.Load()
	lines := []string{
		"sentinel myid " + r.sentinelID(n),
		"sentinel announce-ip " + port.Host,
		fmt.Sprint("sentinel announce-port ", r.fronts[n].port()),
		fmt.Sprintf("sentinel monitor %s %s %d", masterName, r.announced(primary), quorum),
		fmt.Sprintf("sentinel down-after-milliseconds %s %d", masterName, r.downAfter.Milliseconds()),
		"sentinel failover-timeout " + masterName + " 2000",
	}
	for _, peer := range r.cluster.Servers {
		switch {
		case peer == n || peer == primary:
		case r.isSentinel(peer):
			lines = append(lines, fmt.Sprintf("sentinel known-sentinel %s %s %s", masterName, r.announced(peer), r.sentinelID(peer)))
		default:
			lines = append(lines, fmt.Sprintf("sentinel known-replica %s %s", masterName, r.announced(peer)))
		}
	}
	return lines
}

// Introduce gives a client the sentinels. They name the servers by their fronts, and
// the client's links replace those addresses with their own. A driver may still look
// each address up in the parameter addresses, which therefore maps it to itself.
func (r *replicated) Introduce(links []*wire.Link) (endpoints []string, params map[string]string, _ error) {
	own := traffic.Addresses{}
	var addresses []string
	for i, n := range r.cluster.Servers {
		addr := links[i].Addr()
		own[r.fronts[n].addr()] = addr
		addresses = append(addresses, addr+"="+addr)
		if r.isSentinel(n) {
			endpoints = append(endpoints, addr)
		}
	}
	for _, l := range links {
		l.Rewrite(own)
	}
	return endpoints, map[string]string{"master": masterName, "addresses": strings.Join(addresses, ",")}, nil
}
