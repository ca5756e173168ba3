package sqldb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/jackc/pgx/v5"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/port"
	"github.com/lockpick/lockpick/internal/wire"
)

// PgBouncer is the pooler as the node n1, in front of PostgreSQL as the helper db. Its setting pool_mode is session unless changed.
var PgBouncer = cluster.Backend{
	Name: "pgbouncer", Nodes: 1, MinNodes: 1, MaxNodes: 1, Helpers: []string{"db"}, Topology: backend.Independent,
	Durability: Postgres.Durability, URL: Postgres.URL, Queries: true, Codec: Postgres.Codec, Fixed: Postgres.Fixed,
	Source: cluster.Source{Name: "pgbouncer"},
	Find: func(site cluster.Site) (cluster.Service, error) {
		database, err := Postgres.Find(site)
		if err != nil {
			return nil, err
		}
		program, err := site.FindProgram("pgbouncer", "pgbouncer", "pgbouncer", "/usr/sbin/pgbouncer")
		return &pooled{database: database.(*service), program: program}, err
	},
}

type pooled struct {
	database *service
	program  string
	pooler   *cluster.Node
}

func (p *pooled) Product() cluster.Product { return p.database.site.Installed("pgbouncer") }

func (p *pooled) Data() cluster.Data { return p.database.Data() }

// poolerSettings leaves room for every client of a hunt to have a connection of its own.
const poolerSettings = `[databases]
` + Database + ` = host=` + port.Host + ` port=%d user=` + User + `
[pgbouncer]
listen_addr = ` + port.Host + `
listen_port = %d
unix_socket_dir =
auth_type = any
max_client_conn = ` + maxConnections + `
default_pool_size = 1000
listen_backlog = ` + maxConnections + `
server_login_retry = 0
log_connections = 0
log_disconnections = 0
`

func (p *pooled) Boot(ctx context.Context, c *cluster.Cluster) error {
	if err := p.database.addServers(c); err != nil {
		return err
	}
	p.pooler = c.Servers[0]
	db := c.Servers[1]
	db.Product = p.database.engine.name()
	if err := p.database.start(ctx, db); err != nil {
		return err
	}
	link, err := c.Peer(p.pooler, db, db.Port.Addr())
	if err != nil {
		return err
	}
	const file = "pgbouncer.ini"
	p.pooler.Argv = []string{p.program, file}
	p.pooler.Prepare = func(context.Context) error {
		text := fmt.Sprintf(poolerSettings, link.Port(), p.pooler.Port.Number) + c.Lines(p.pooler)
		return os.WriteFile(filepath.Join(p.pooler.Dir, file), []byte(text), 0o644)
	}
	if err := p.pooler.Start(ctx); err != nil {
		return err
	}
	return p.through(ctx, "pgbouncer", func(conn *pgx.Conn) error {
		p.pooler.Version = poolerVersion.FindString(conn.PgConn().ParameterStatus("server_version"))
		return nil
	})
}

var poolerVersion = regexp.MustCompile(`[\d.]+`)

// through connects to one of the pooler's databases, of which pgbouncer is its own console.
func (p *pooled) through(ctx context.Context, database string, work func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", User, p.pooler.Port.Addr(), database))
	if err != nil {
		return err
	}
	return errors.Join(work(conn), conn.Close(ctx))
}

func (p *pooled) Answers(ctx context.Context, n *cluster.Node) error {
	if n != p.pooler {
		return p.database.Answers(ctx, n)
	}
	return p.through(ctx, "pgbouncer", func(*pgx.Conn) error { return nil })
}

func (p *pooled) Serving(ctx context.Context) error {
	return p.through(ctx, Database, func(conn *pgx.Conn) error { return conn.Ping(ctx) })
}

// Introduce gives a client the pooler alone.
func (p *pooled) Introduce(links []*wire.Link) ([]string, map[string]string, error) {
	return p.database.Introduce(links[:1])
}
