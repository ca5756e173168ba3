package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/lockpick/lockpick/internal/cluster"
)

// Data implements cluster.Keeper.
func (s *service) Data() cluster.Data { return &data{service: s, catalog: s.engine.catalog()} }

// data is an application's tables.
type data struct {
	*service
	catalog catalog
	keeper  *session // It holds the snapshot, in temporary tables that the application cannot see.
}

// session is one connection.
type session struct {
	db *sql.DB
	*sql.Conn
}

func (d *data) open(ctx context.Context, way func(*cluster.Node) (driver.Connector, error)) (*session, error) {
	connector, err := way(d.primary())
	if err != nil {
		return nil, err
	}
	s := &session{db: sql.OpenDB(connector)}
	if s.Conn, err = s.db.Conn(ctx); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	return s, nil
}

func (s *session) close() {
	if s != nil {
		_, _ = s.Close(), s.db.Close() // The work is already done.
	}
}

// table returns the result of a query as text.
func (s *session) table(ctx context.Context, query string) (table [][]string, _ error) {
	rows, err := s.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close() //nolint:errcheck // Err has any error.
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		values, into, row := make([]sql.NullString, len(columns)), make([]any, len(columns)), make([]string, len(columns))
		for i := range values {
			into[i] = &values[i]
		}
		err = rows.Scan(into...)
		for i, value := range values {
			if row[i] = value.String; !value.Valid {
				row[i] = "NULL"
			}
		}
		table = append(table, row)
	}
	return table, errors.Join(err, rows.Err())
}

func (d *data) Close() { d.keeper.close() }

func (d *data) exec(ctx context.Context, way func(*cluster.Node) (driver.Connector, error), text string) error {
	s, err := d.open(ctx, way)
	if err != nil {
		return err
	}
	defer s.close()
	_, err = s.ExecContext(ctx, text)
	return err
}

func (d *data) Clear(ctx context.Context) error {
	d.Close()
	d.keeper = nil
	return d.exec(ctx, d.engine.admin, d.catalog.clear)
}

func (d *data) Load(ctx context.Context, text string) error { return d.exec(ctx, d.engine.owner, text) }

// shownRows is how many rows of a result are told.
const shownRows = 5

// Ask goes by the first column, which must be true in every row. The others are there to be shown.
func (d *data) Ask(ctx context.Context, query string) (bool, string, error) {
	s, err := d.open(ctx, d.engine.owner)
	if err != nil {
		return false, "", err
	}
	defer s.close()
	table, err := s.table(ctx, query)
	if err != nil || len(table) == 0 || len(table[0]) == 0 {
		return false, "no rows", err
	}
	var wrong []string
	for _, row := range table {
		holds, err := cluster.Truth(row[0])
		if err != nil {
			return false, "", err
		}
		if !holds && len(wrong) < shownRows {
			wrong = append(wrong, strings.Join(row, ", "))
		}
	}
	if len(wrong) > 0 {
		return false, strings.Join(wrong, "; "), nil
	}
	return true, strings.Join(table[0], ", "), nil
}

var errNoQuickWay = errors.New("the application changed its tables' definitions, or still holds a lock")

func (d *data) Snapshot(ctx context.Context) (_ func(context.Context) error, err error) {
	d.Close()
	if d.keeper, err = d.open(ctx, d.engine.admin); err != nil {
		return nil, err
	}
	shot := &snapshot{session: d.keeper, catalog: d.catalog}
	return shot.restore, shot.take(ctx)
}

// snapshot puts back the tables whose rows have changed, and leaves the others alone.
type snapshot struct {
	*session
	catalog    catalog
	tables     [][]string // as catalog.tables gives them
	schema     string
	signatures []string // for each table
	counters   string   // the statements that put the sequences back
}

func (s *snapshot) take(ctx context.Context) (err error) {
	if _, err = s.ExecContext(ctx, s.catalog.prepare); err != nil {
		return err
	}
	if s.tables, err = s.table(ctx, s.catalog.tables); err != nil {
		return err
	}
	for i, table := range s.tables {
		if _, err := s.ExecContext(ctx, fmt.Sprintf(s.catalog.copy, table[0], table[1], i)); err != nil {
			return err
		}
	}
	if s.counters, err = s.value(ctx, s.catalog.counters); err != nil {
		return err
	}
	if s.schema, err = s.value(ctx, s.catalog.schema); err != nil {
		return err
	}
	s.signatures, err = s.sign(ctx)
	return err
}

func (s *snapshot) value(ctx context.Context, query string) (value string, err error) {
	err = s.QueryRowContext(ctx, query).Scan(&value)
	return value, err
}

func (s *snapshot) sign(ctx context.Context) (signatures []string, _ error) {
	if len(s.tables) == 0 {
		return nil, nil
	}
	rows, err := s.table(ctx, s.catalog.sign(s.tables))
	for _, row := range rows {
		signatures = append(signatures, row[1])
	}
	return signatures, err
}

func (s *snapshot) restore(ctx context.Context) error {
	if schema, err := s.value(ctx, s.catalog.schema); err != nil || schema != s.schema {
		return errors.Join(err, errNoQuickWay)
	}
	now, err := s.sign(ctx)
	if err != nil {
		return err
	}
	var statements string
	for i, table := range s.tables {
		if now[i] != s.signatures[i] {
			statements += fmt.Sprintf(s.catalog.putBack, table[0], table[1], i)
		}
	}
	if statements += s.counters; statements == "" {
		return nil
	}
	if _, err = s.ExecContext(ctx, statements); err == nil {
		s.signatures, err = s.sign(ctx)
	}
	return err
}
