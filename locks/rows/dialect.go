// Package rows is the protected store as a SQL table, for MySQL and PostgreSQL.
// The runner uses it, and so do the locks that write inside their own transaction.
package rows

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Dialect is a SQL server's way of saying things, under its backend's name.
type Dialect string

// The dialects.
const (
	MySQL    Dialect = "mysql"
	Postgres Dialect = "postgres"
)

// Dialects lists every dialect.
var Dialects = []Dialect{MySQL, Postgres}

// DialectOf returns a backend's dialect.
func DialectOf(backend string) (Dialect, error) {
	if backend == "pgbouncer" {
		return Postgres, nil
	}
	if d := Dialect(backend); d == MySQL || d == Postgres {
		return d, nil
	}
	return "", fmt.Errorf("%s is not a SQL backend", backend)
}

// Querier is a database, a connection or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Open returns a pool that has not connected yet. params gives the user and the
// database. A statement takes one round trip, since none is prepared first.
func (d Dialect) Open(addr string, params map[string]string) (*sql.DB, error) {
	connector, err := d.Connector(addr, params)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// Connector makes the connections of such a pool.
func (d Dialect) Connector(addr string, params map[string]string) (driver.Connector, error) {
	if d == MySQL {
		cfg := mysql.NewConfig()
		cfg.Net, cfg.Addr, cfg.User, cfg.DBName = "tcp", addr, params["user"], params["database"]
		cfg.InterpolateParams, cfg.Logger = true, &mysql.NopLogger{}
		return mysql.NewConnector(cfg)
	}
	dsn := url.URL{Scheme: "postgres", User: url.User(params["user"]), Host: addr, Path: params["database"], RawQuery: "sslmode=disable"}
	cfg, err := pgx.ParseConfig(dsn.String())
	if err != nil {
		return nil, err
	}
	cfg.DefaultQueryExecMode = pgx.QueryExecModeExec
	// By default pgx pings a connection that has been idle, and a fault aimed at the statement would meet that.
	never := func(context.Context, stdlib.ShouldPingParams) bool { return false }
	return stdlib.GetConnector(*cfg, stdlib.OptionShouldPing(never)), nil
}

// Bind rewrites a query's ? placeholders for the dialect.
func (d Dialect) Bind(query string) string {
	for n := 1; d == Postgres && strings.Contains(query, "?"); n++ {
		query = strings.Replace(query, "?", "$"+strconv.Itoa(n), 1)
	}
	return query
}

// Pick returns the text that is in the dialect.
func (d Dialect) Pick(mySQL, postgres string) string {
	if d == MySQL {
		return mySQL
	}
	return postgres
}
