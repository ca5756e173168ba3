// Package redis runs Redis servers: independent masters, real or stood in for, or
// a primary and its replicas under Sentinel.
package redis

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/wire/resp"
)

// Backend is any number of independent Redis masters.
var Backend = cluster.Backend{
	Name: "redis", Topology: backend.Independent, Nodes: 1, MinNodes: 1, MaxNodes: 15, Durability: durability, Source: source, Find: locate,
	URL: url, Queries: true, Codec: resp.Codec, Fixed: fixed,
}

var source = cluster.Source{Name: "redis", Official: "redis:8.2.1"}

// fixed also has the settings that would shut the harness out.
var fixed = regexp.MustCompile(`^(appenddirname|requirepass|rename-|cluster-enabled|sentinel|supervised|syslog)`).MatchString

const durability, url = "appendfsync always", "redis://${address}"

func locate(site cluster.Site) (cluster.Service, error) {
	program, err := findServer(site)
	switch {
	case site.Runtime == cluster.Embedded, site.Runtime == cluster.Auto && err != nil:
		return &standIn{}, nil
	case err != nil:
		return nil, err
	}
	return &masters{site: site, program: program}, nil
}

func findServer(site cluster.Site) (string, error) {
	return site.FindProgram("redis-server", "redis", "redis-server", "valkey-server")
}

type masters struct {
	evicting
	site    cluster.Site
	program string
	cluster *cluster.Cluster
}

func (m *masters) Product() cluster.Product {
	return m.site.Installed("redis")
}

func (m *masters) Boot(ctx context.Context, c *cluster.Cluster) error {
	m.cluster = c
	if err := c.AddServers(); err != nil {
		return err
	}
	return cluster.Each(c.Servers, func(n *cluster.Node) error {
		n.Argv = append([]string{m.program}, serverFlags(c, n)...)
		if err := n.Start(ctx); err != nil {
			return err
		}
		return readVersion(ctx, n)
	})
}

// serverFlags has every write in the append-only file before its reply. Otherwise
// a crash would be amnesia, and refute correct locks. Redis puts that write off
// only with "everysec"; "no" leaves out just the fsync, which SIGKILL cannot tell.
func serverFlags(c *cluster.Cluster, n *cluster.Node) []string {
	fsync := "no"
	if c.Durable {
		fsync = "always"
	}
	return append([]string{
		"--bind", port.Host, "--port", n.Port.String(), "--dir", n.Dir,
		"--maxmemory-policy", "noeviction", "--save", "", "--appendonly", "yes", "--appendfsync", fsync,
	}, settingFlags(c, n)...)
}

func settingFlags(c *cluster.Cluster, n *cluster.Node) (flags []string) {
	for _, s := range c.SettingsOf(n) {
		flags = append(flags, "--"+s.Name, s.Value)
	}
	return flags
}

func readVersion(ctx context.Context, n *cluster.Node) error {
	info, err := ask(n, func(r *goredis.Client) (map[string]map[string]string, error) {
		return r.InfoMap(ctx, "Server").Result()
	})
	if err != nil {
		return fmt.Errorf("ask %s for its version: %w", n.Name, err)
	}
	identify(n, info["Server"])
	return nil
}

func identify(n *cluster.Node, info map[string]string) {
	n.Version = info["redis_version"]
	// Valkey always gives 7.2.4 for that.
	if version := info["valkey_version"]; version != "" {
		n.Product, n.Version = strings.Replace(cmp.Or(n.Product, "redis"), "redis", "valkey", 1), version
	}
}

func infoField(ctx context.Context, n *cluster.Node, section, field string) (string, error) {
	return ask(n, func(r *goredis.Client) (string, error) {
		info, err := r.InfoMap(ctx, section).Result()
		return info[section][field], err
	})
}

func (*masters) Answers(ctx context.Context, n *cluster.Node) error { return ping(ctx, n) }

func ping(ctx context.Context, n *cluster.Node) error {
	_, err := ask(n, func(r *goredis.Client) (string, error) { return r.Ping(ctx).Result() })
	return err
}

func (m *masters) Serving(ctx context.Context) error {
	return cluster.Each(m.cluster.Servers, func(n *cluster.Node) error { return m.Answers(ctx, n) })
}

func (*masters) Time(ctx context.Context, n *cluster.Node) (time.Time, error) {
	return ask(n, func(r *goredis.Client) (time.Time, error) { return r.Time(ctx).Result() })
}

// ask uses a new connection each time, so that no pool remembers an outage.
func ask[T any](n *cluster.Node, question func(*goredis.Client) (T, error)) (T, error) {
	client := goredis.NewClient(&goredis.Options{
		Addr: n.Port.Addr(), Protocol: 2, DisableIdentity: true,
		MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true,
	})
	defer client.Close() //nolint:errcheck // The answer is already in hand.
	return question(client)
}

// go-redis would print each refused probe.
func init() { logging.Disable() }
