// Package sqldb runs MariaDB, MySQL and PostgreSQL: a primary, alone or with one
// asynchronous replica that takes over only when it is promoted.
package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/traffic"
	"github.com/lockpick/lockpick/internal/wire"
)

// What clients log in with, over TCP, with no password and no TLS.
const (
	User     = "lockpick"
	Database = "lockpick"
)

const maxConnections = "1100"

// engine is what differs between the servers.
type engine interface {
	name() string
	statements() statements
	// initialise fills an empty folder with the data that every node starts from.
	initialise(ctx context.Context, n *cluster.Node, dir string) error
	// configure suits a copy of that data to a role, and returns the server's command.
	configure(n *cluster.Node, r role) ([]string, error)
	// admin is a superuser's way in: a Unix socket in the node's private folder.
	admin(n *cluster.Node) (driver.Connector, error)
	// owner is the way in that an application has, for its setup and its invariants.
	owner(n *cluster.Node) (driver.Connector, error)
	catalog() catalog
	// settle is called until it succeeds after each start, to do what needs a running server.
	settle(ctx context.Context, n *cluster.Node, r role) error
	// tidy removes what a dead server has left outside its folder.
	tidy(n *cluster.Node)
	// promote makes a replica apply what it has received, stop following and take writes.
	promote(ctx context.Context, n *cluster.Node) error
}

// statements are queries of one value each.
type statements struct {
	version   string
	micros    string // the wall clock, since 1970
	writable  string
	streaming string // on the primary: whether a replica is connected
	position  string // on the primary: the end of its log
	reached   string // on the replica: whether it has applied the given position
}

// role is a node's part in replication.
type role struct {
	id       int        // from 1
	feeds    bool       // it keeps a log for a replica
	upstream *wire.Link // nil for a primary
	durable  bool
}

// urlOptions has what some client libraries need to be told: the servers offer no TLS.
var urlOptions = map[string]string{"postgres": "?sslmode=disable"}

// fixed also knows the beginnings of such names, which MariaDB takes for the whole.
func fixed(setting string) bool {
	setting = optionPrefix.ReplaceAllString(setting, "")
	return slices.ContainsFunc([]string{
		"datadir", "basedir", "tmpdir", "socket", "port", "extra-port", "user", "bind-address", "pid-file", "init-file", "plugin-load", "chroot",
		"log-error", "log-bin", "log-bin-index", "log-basename", "log-isam", "log-tc", "relay-log", "relay-log-index", "defaults-file", "secure-file-priv",
		"general-log-file", "slow-query-log-file", "innodb-data-home-dir", "innodb-log-group-home-dir", "innodb-data-file-path", "innodb-undo-directory",
		"mysqlx", "feedback", "log-destination",
	}, func(name string) bool { return strings.HasPrefix(name, setting) })
}

var optionPrefix = regexp.MustCompile(`^((loose|skip|enable|disable|maximum|autoset)-)+`)

func newBackend(name, image, durability string, codec traffic.Codec, find func(cluster.Site) (engine, error)) cluster.Backend {
	return cluster.Backend{
		Name: name, Nodes: 1, MinNodes: 1, MaxNodes: 2, Topology: backend.Promoted, Durability: durability,
		URL: name + "://${user}@${address}/${database}" + urlOptions[name], Queries: true, Codec: codec, Fixed: fixed,
		Source: cluster.Source{Name: name, Official: image},
		Find: func(site cluster.Site) (cluster.Service, error) {
			if site.Runtime == cluster.Embedded {
				return nil, fmt.Errorf("%w: no %s server is built in; use --runtime local", backend.ErrUnsupported, name)
			}
			e, err := find(site)
			if err != nil {
				return nil, err
			}
			return &service{site: site, engine: e, sql: e.statements()}, nil
		},
	}
}

type service struct {
	site    cluster.Site
	engine  engine
	sql     statements
	cluster *cluster.Cluster
	nodes   []*cluster.Node

	turn sync.Mutex // a restart must not point a replica at its primary while it is promoted

	mu    sync.Mutex
	roles map[*cluster.Node]role
}

func (s *service) Product() cluster.Product {
	return s.site.Installed(s.engine.name())
}

func (s *service) Boot(ctx context.Context, c *cluster.Cluster) error {
	if err := s.addServers(c); err != nil {
		return err
	}
	if err := s.start(ctx, c.Servers...); err != nil {
		return err
	}
	if c.Nodes == 1 {
		return nil
	}
	return c.Await(ctx, "the replica to connect", func(ctx context.Context) error {
		return s.confirm(ctx, c.Servers[0], s.sql.streaming)
	})
}

func (s *service) addServers(c *cluster.Cluster) error {
	s.cluster = c
	return c.AddServers()
}

// start makes some of the cluster's servers a primary and its replica.
func (s *service) start(ctx context.Context, nodes ...*cluster.Node) (err error) {
	s.nodes = nodes
	if err := s.assignRoles(); err != nil {
		return err
	}
	for _, n := range nodes {
		n.Prepare = s.preparer(n)
		s.cluster.OnClose(func() { s.engine.tidy(n) })
	}
	// In turn, because MySQL waits a second after failing to reach its primary.
	for _, n := range nodes {
		if err := n.Start(ctx); err != nil {
			return err
		}
		if n.Version, err = ask[string](ctx, s.engine, n, s.sql.version); err != nil {
			return fmt.Errorf("ask %s for its version: %w", n.Name, err)
		}
	}
	return nil
}

func (s *service) assignRoles() error {
	c := s.cluster
	primary := s.nodes[0]
	s.roles = map[*cluster.Node]role{primary: {id: 1, feeds: c.Nodes > 1, durable: c.Durable}}
	for i, replica := range s.nodes[1:] {
		upstream, err := c.Peer(replica, primary, primary.Port.Addr())
		if err != nil {
			return err
		}
		s.roles[replica] = role{id: i + 2, upstream: upstream, durable: c.Durable}
	}
	return nil
}

func (s *service) role(n *cluster.Node) role {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.roles[n]
}

func (s *service) changeRole(n *cluster.Node, change func(*role)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.roles[n]
	change(&r)
	s.roles[n] = r
}

func (s *service) preparer(n *cluster.Node) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		if wiped := n.Argv != nil; wiped {
			// Its new log would reuse the positions of the old one, and corrupt the replica.
			s.changeRole(n, func(r *role) { r.feeds = false })
		}
		if err := copyTemplate(ctx, s.cluster.Supervisor, s.engine, n); err != nil {
			return err
		}
		if n.Argv, err = s.engine.configure(n, s.role(n)); err != nil {
			return err
		}
		n.Argv = append(n.Argv, s.cluster.Flags(n)...)
		return nil
	}
}

func (s *service) Answers(ctx context.Context, n *cluster.Node) error {
	s.turn.Lock()
	err := s.engine.settle(ctx, n, s.role(n))
	s.turn.Unlock()
	if err != nil {
		return err
	}
	return s.confirm(ctx, n, "SELECT true")
}

func (s *service) Serving(ctx context.Context) error {
	return s.confirm(ctx, s.primary(), s.sql.writable)
}

// Leader is the primary by appointment, whether or not it is up.
func (s *service) Leader(context.Context) (*cluster.Node, error) { return s.primary(), nil }

func (s *service) primary() *cluster.Node {
	if last := s.nodes[len(s.nodes)-1]; s.role(last).upstream == nil {
		return last
	}
	return s.nodes[0]
}

// Promote leaves the old primary writable, as a failover with no fencing does.
func (s *service) Promote(ctx context.Context, n *cluster.Node) error {
	upstream, old := s.role(n).upstream, s.nodes[0]
	if upstream == nil {
		return fmt.Errorf("%w: %s is not a replica; with `nodes: 2`, n2 is one until it is promoted", backend.ErrUnsupported, n.Name)
	}
	if !n.Up() {
		return backend.ErrDown
	}
	if restarting := s.confirm(ctx, n, "SELECT true") != nil; restarting {
		if err := n.Start(ctx); err != nil {
			return err
		}
	}
	if old.Up() && s.role(old).feeds && upstream.Healthy() {
		if err := s.catchUp(ctx, n, old); err != nil {
			return err
		}
	}
	if err := s.takeOver(ctx, n); err != nil {
		return err
	}
	return s.cluster.AwaitServing(ctx)
}

func (s *service) takeOver(ctx context.Context, n *cluster.Node) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	ctx, cancel := context.WithTimeout(ctx, promoteLimit)
	defer cancel()
	if err := s.engine.promote(ctx, n); err != nil {
		return fmt.Errorf("promote %s: %w", n.Name, err)
	}
	s.changeRole(n, func(r *role) { r.upstream = nil })
	return nil
}

const (
	catchUpLimit = 5 * time.Second
	promoteLimit = 30 * time.Second
)

// catchUp fails only if the run is over: a replica that lags is promoted as it is.
func (s *service) catchUp(ctx context.Context, replica, primary *cluster.Node) error {
	bounded, cancel := context.WithTimeout(ctx, catchUpLimit)
	defer cancel()
	if position, err := ask[string](bounded, s.engine, primary, s.sql.position); err == nil {
		_ = s.cluster.Await(bounded, "the replica to catch up", func(ctx context.Context) error {
			return s.confirm(ctx, replica, s.sql.reached, position)
		})
	}
	return context.Cause(ctx)
}

func (s *service) Time(ctx context.Context, n *cluster.Node) (time.Time, error) {
	micros, err := ask[int64](ctx, s.engine, n, s.sql.micros)
	return time.UnixMicro(micros), err
}

func (*service) Introduce(links []*wire.Link) (endpoints []string, params map[string]string, _ error) {
	for _, l := range links {
		endpoints = append(endpoints, l.Addr())
	}
	return endpoints, map[string]string{"user": User, "database": Database}, nil
}

// confirm fails unless a query answers true.
func (s *service) confirm(ctx context.Context, n *cluster.Node, query string, args ...any) error {
	yes, err := ask[bool](ctx, s.engine, n, query, args...)
	if err == nil && !yes {
		return fmt.Errorf("%s answers no to %s", n.Name, query)
	}
	return err
}

func ask[T any](ctx context.Context, e engine, n *cluster.Node, query string, args ...any) (value T, err error) {
	err = administer(e, n, func(db *sql.DB) error { return db.QueryRowContext(ctx, query, args...).Scan(&value) })
	return value, err
}

// administer uses a new connection each time, so that no pool remembers an outage.
func administer(e engine, n *cluster.Node, work func(*sql.DB) error) error {
	connector, err := e.admin(n)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close() //nolint:errcheck // The work is already done.
	return work(db)
}
