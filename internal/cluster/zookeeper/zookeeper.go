// Package zookeeper runs a ZooKeeper ensemble from the installed jars.
package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/wire"
	codec "github.com/lockpick/lockpick/internal/wire/zookeeper"
)

// Backend is an ensemble, or with one node a standalone server.
var Backend = cluster.Backend{
	Name: "zookeeper", Topology: backend.Consensus, Nodes: 3, MinNodes: 1, MaxNodes: 7, ShortTTL: 2 * time.Second, Durability: "forceSync=yes",
	URL: "${endpoints}", Codec: codec.Codec,
	// Its clients are told the tick and the session limits that are set here.
	Fixed:      regexp.MustCompile(`^(server-|admin-|metrics-|4lw|tick-time|m..-session-timeout|.*(provider|factory))`).MatchString,
	LateExpiry: tick,
	Source:     cluster.Source{Name: "zookeeper", Official: "zookeeper:3.9.4"}, Find: locate,
}

// The timing is short, for quick failovers, yet outlasts a busy machine's hiccups.
const (
	tick       = 100 * time.Millisecond
	syncLimit  = 10 // ticks of silence before a leader and a follower part
	initLimit  = 40 // ticks for a follower to join
	minSession = 10 * tick
	maxSession = time.Hour
)

type ensemble struct {
	site    cluster.Site
	jvm     jvm
	cluster *cluster.Cluster
}

func locate(site cluster.Site) (cluster.Service, error) {
	if site.Runtime == cluster.Embedded {
		return nil, fmt.Errorf("%w: ZooKeeper is not built in; use --runtime local", backend.ErrUnsupported)
	}
	found, err := findJVM(site, installations)
	if err != nil {
		return nil, err
	}
	return &ensemble{site: site, jvm: found}, nil
}

func (e *ensemble) Product() cluster.Product {
	return e.site.Installed("zookeeper")
}

func (*ensemble) RealTTL(asked time.Duration) time.Duration {
	return min(max(asked.Truncate(time.Millisecond), minSession), maxSession)
}

// Introduce tells clients the tick, which no request reveals.
func (*ensemble) Introduce(links []*wire.Link) (endpoints []string, params map[string]string, _ error) {
	for _, l := range links {
		endpoints = append(endpoints, l.Addr())
	}
	return endpoints, map[string]string{"tick": tick.String()}, nil
}

func (e *ensemble) Boot(ctx context.Context, c *cluster.Cluster) error {
	e.cluster = c
	if err := c.AddServers(); err != nil {
		return err
	}
	views, err := linkPeers(c)
	if err != nil {
		return err
	}
	for i, n := range c.Servers {
		n.Argv = e.jvm.command()
		n.Prepare = func(context.Context) error {
			return errors.Join(
				os.WriteFile(filepath.Join(n.Dir, "myid"), []byte(strconv.Itoa(i+1)), 0o644),
				os.WriteFile(filepath.Join(n.Dir, configFile), []byte(config(n, c.Durable, views[i])+c.Lines(n)), 0o644),
				os.WriteFile(filepath.Join(n.Dir, logbackFile), []byte(logback), 0o644),
			)
		}
	}
	if err := cluster.Each(c.Servers, func(n *cluster.Node) error { return n.Start(ctx) }); err != nil {
		return err
	}
	return cluster.Each(c.Servers, func(n *cluster.Node) error {
		return c.Await(ctx, n.Name+" to join", func(ctx context.Context) error {
			s, err := readStatus(ctx, n)
			n.Version = s.version
			return err
		})
	})
}

// config is a node's zoo.cfg. Even without forceSync, ZooKeeper hands each write
// to the kernel before acknowledging it, so SIGKILL loses none.
func config(n *cluster.Node, durable bool, view []addresses) string {
	lines := []string{
		"dataDir=./.", // the working folder, whose name would need escaping; a bare dot crashes the parser
		"clientPortAddress=" + port.Host,
		"clientPort=" + n.Port.String(),
		fmt.Sprint("tickTime=", tick.Milliseconds()),
		fmt.Sprint("syncLimit=", syncLimit),
		fmt.Sprint("initLimit=", initLimit),
		fmt.Sprint("minSessionTimeout=", minSession.Milliseconds()),
		fmt.Sprint("maxSessionTimeout=", maxSession.Milliseconds()),
		"maxClientCnxns=0",
		"preAllocSize=1024",
		"admin.enableServer=false",
		"4lw.commands.whitelist=srvr,ruok,cons",
		"metricsProvider.className=org.apache.zookeeper.metrics.impl.NullMetricsProvider",
	}
	if !durable {
		lines = append(lines, "forceSync=no")
	}
	for i, a := range view {
		lines = append(lines, fmt.Sprintf("server.%d=%s:%d:%d", i+1, port.Host, a.quorum, a.election))
	}
	return strings.Join(lines, "\n") + "\n"
}
