// Package consul runs a cluster of real Consul servers.
package consul

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/wire/http1"
)

// Backend is one datacenter. Its servers gossip by UDP and give every peer the same address, so no link lies between them.
var Backend = cluster.Backend{
	Name: "consul", Topology: backend.Consensus, Nodes: 3, MinNodes: 1, MaxNodes: 5, ShortTTL: time.Second, Durability: "fsync of the Raft log",
	URL: "http://${address}", Codec: http1.Consul, UnlinkedPeers: true, Overstays: true,
	Fixed:  regexp.MustCompile(`^(disable-update-check|auto-|connect|peering|ui|recursors|services?$|check$|server$|bootstrap|node-|acl|tls|.*-script-)`).MatchString,
	Hides:  []string{"CONSUL_HTTP_ADDR", "CONSUL_HTTP_TOKEN", "CONSUL_HTTP_TOKEN_FILE", "CONSUL_HTTP_AUTH", "CONSUL_HTTP_SSL"},
	Source: cluster.Source{Name: "consul", Official: "hashicorp/consul:1.14.11"}, Find: locate,
}

func locate(site cluster.Site) (cluster.Service, error) {
	if site.Runtime == cluster.Embedded {
		return nil, fmt.Errorf("%w: Consul is not built in; use --runtime local", backend.ErrUnsupported)
	}
	program, err := site.FindProgram("consul", "consul", "consul")
	if errors.Is(err, backend.ErrUnsupported) {
		program, err = site.FindBuilt("lockpick-consul")
	}
	return &servers{site: site, program: program, ports: map[*cluster.Node]peerPorts{}}, err
}

type servers struct {
	site    cluster.Site
	program string
	cluster *cluster.Cluster
	ports   map[*cluster.Node]peerPorts
}

type peerPorts struct{ raft, gossip *port.Port }

func (s *servers) Product() cluster.Product { return s.site.Installed("consul") }

const shortestSession = 100 * time.Millisecond

func (*servers) RealTTL(asked time.Duration) time.Duration { return max(asked, shortestSession) }

func (s *servers) Boot(ctx context.Context, c *cluster.Cluster) error {
	s.cluster = c
	if err := c.AddServers(); err != nil {
		return err
	}
	for _, n := range c.Servers {
		raft, raftErr := c.Port()
		gossip, gossipErr := c.Port()
		if err := errors.Join(raftErr, gossipErr); err != nil {
			return err
		}
		s.ports[n] = peerPorts{raft, gossip}
	}
	return cluster.Each(c.Servers, func(n *cluster.Node) error {
		// The later file wins.
		n.Argv = []string{s.program, "agent", "-config-file=lockpick.json", "-config-file=settings.json"}
		n.Prepare = func(context.Context) error {
			return errors.Join(write(n, "lockpick.json", s.config(n)), write(n, "settings.json", nest(c.SettingsOf(n))))
		}
		if err := n.Start(ctx); err != nil {
			return err
		}
		var self struct{ Config struct{ Version string } }
		err := get(ctx, n, "/v1/agent/self", &self)
		n.Version = self.Config.Version
		return err
	})
}

type object = map[string]any

func write(n *cluster.Node, name string, config object) error {
	text, err := json.Marshal(config)
	return errors.Join(err, os.WriteFile(filepath.Join(n.Dir, name), text, 0o644))
}

// config has everything listen on loopback, and switches off whatever would call out.
func (s *servers) config(n *cluster.Node) object {
	var peers []string
	for _, peer := range s.cluster.Servers {
		if peer != n {
			peers = append(peers, s.ports[peer].gossip.Addr())
		}
	}
	const off = -1
	return object{
		"server": true, "node_name": n.Name, "data_dir": "data", "bootstrap_expect": s.cluster.Nodes,
		// A node that was wiped is let back in under the same id.
		"node_id":   fmt.Sprintf("00000000-0000-0000-0000-%012d", n.Port.Number),
		"bind_addr": port.Host, "client_addr": port.Host, "retry_join": peers, "retry_interval": "100ms",
		"ports": object{
			"http": n.Port.Number, "server": s.ports[n].raft.Number, "serf_lan": s.ports[n].gossip.Number,
			"dns": off, "grpc": off, "grpc_tls": off, "serf_wan": off,
		},
		"disable_update_check": true, "connect": object{"enabled": false}, "peering": object{"enabled": false},
		"performance": object{"raft_multiplier": 1}, "session_ttl_min": shortestSession.String(),
		// Every client comes from the same address.
		"limits":    object{"http_max_conns_per_client": 0},
		"autopilot": object{"cleanup_dead_servers": false},
	}
}

// nest turns settings such as performance.raft_multiplier into a configuration. A value that is no number and no boolean is a string.
func nest(settings []cluster.Setting) object {
	all := object{}
	for _, s := range settings {
		within, path := all, strings.Split(s.Name, ".")
		for _, name := range path[:len(path)-1] {
			inner, ok := within[name].(object)
			if !ok {
				inner = object{}
			}
			within[name], within = inner, inner
		}
		var value any = s.Value
		if literal.MatchString(s.Value) {
			value = json.RawMessage(s.Value)
		}
		within[path[len(path)-1]] = value
	}
	return all
}

var literal = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$`)
