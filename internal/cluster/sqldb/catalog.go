package sqldb

import (
	"database/sql/driver"
	"fmt"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/lockpick/lockpick/internal/cluster"
)

// catalog is the SQL with which a superuser copies an application's tables, and puts them back.
type catalog struct {
	clear   string // removes all that the application has
	prepare string // sets the session up
	tables  string // gives each table's quoted name, and those of the columns that can be written
	// schema gives a value that changes with any definition, or when rows alone cannot be put back.
	schema   string
	counters string // gives the statements that put the sequences back as they are now
	// copy and putBack are formats for a table's name, its columns and its number.
	copy, putBack string
	// sign returns a query with a row for each table, whose second column changes with the table's rows.
	sign func(tables [][]string) string
}

// firstUserOID is where PostgreSQL's own objects end.
const firstUserOID = "16384"

func (postgres) catalog() catalog {
	return catalog{
		clear: `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '` + User + `';
			DROP OWNED BY ` + User + ` CASCADE; CREATE SCHEMA IF NOT EXISTS public AUTHORIZATION pg_database_owner`,
		// As a replica, the session fires no trigger and checks no foreign key.
		prepare: `SET session_replication_role = replica; SET lock_timeout = '250ms'; SET search_path = pg_catalog`,
		tables: `SELECT c.oid::regclass::text, string_agg(quote_ident(attname), ', ' ORDER BY attnum)
			FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
			WHERE relkind = 'r' AND relpersistence <> 't' AND c.oid >= ` + firstUserOID + ` GROUP BY c.oid ORDER BY c.oid`,
		schema: `SELECT count(*) || ':' || coalesce(sum(xmin::text::bigint), 0) || ':' ||
				(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')
			FROM (SELECT xmin FROM pg_class WHERE oid >= ` + firstUserOID + ` UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid >= ` + firstUserOID + `
				UNION ALL SELECT xmin FROM pg_type WHERE oid >= ` + firstUserOID + ` UNION ALL SELECT xmin FROM pg_proc WHERE oid >= ` + firstUserOID + `
				UNION ALL SELECT xmin FROM pg_namespace UNION ALL SELECT xmin FROM pg_constraint UNION ALL SELECT xmin FROM pg_trigger
				UNION ALL SELECT xmin FROM pg_enum UNION ALL SELECT xmin FROM pg_largeobject_metadata) AS definitions`,
		counters: `SELECT coalesce(string_agg(format('SELECT setval(%L, %s, %L);', format('%I.%I', schemaname, sequencename),
			coalesce(last_value, start_value), last_value IS NOT NULL), ' '), '') FROM pg_sequences`,
		copy:    `CREATE TEMPORARY TABLE snapshot_%[3]d AS SELECT %[2]s FROM ONLY %[1]s`,
		putBack: `DELETE FROM ONLY %[1]s; INSERT INTO %[1]s (%[2]s) OVERRIDING SYSTEM VALUE SELECT * FROM snapshot_%[3]d; `,
		sign: func(tables [][]string) string {
			parts := make([]string, len(tables))
			for i, table := range tables {
				parts[i] = fmt.Sprintf(`SELECT %d, count(*) || ':' || coalesce(sum(xmin::text::bigint), 0) FROM ONLY %s`, i, table[0])
			}
			return strings.Join(parts, " UNION ALL ") + " ORDER BY 1"
		},
	}
}

func (mysql) catalog() catalog {
	const ours, quotedTable = `table_schema = '` + Database + `'`, "concat('`', replace(table_name, '`', '``'), '`')"
	return catalog{
		clear:   `SET lock_wait_timeout = 5; DROP DATABASE IF EXISTS ` + Database + `; CREATE DATABASE ` + Database,
		prepare: `USE ` + Database + `; SET foreign_key_checks = 0, lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, group_concat_max_len = 1048576, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'`,
		tables: `SELECT ` + quotedTable + ", group_concat(concat('`', replace(column_name, '`', '``'), '`') ORDER BY ordinal_position)" + `
			FROM information_schema.columns WHERE ` + ours + ` AND extra NOT LIKE '% GENERATED%'
			AND table_name IN (SELECT table_name FROM information_schema.tables WHERE ` + ours + ` AND table_type IN ('BASE TABLE', 'SEQUENCE'))
			GROUP BY table_name ORDER BY table_name`,
		// Triggers cannot be switched off, so with any the value is never the same.
		schema: `SELECT concat_ws(':',
			(SELECT sum(crc32(concat(table_name, column_name, column_type))) FROM information_schema.columns WHERE ` + ours + `),
			(SELECT count(*) FROM information_schema.statistics WHERE ` + ours + `),
			(SELECT if(count(*) > 0, uuid(), '') FROM information_schema.triggers WHERE trigger_schema = '` + Database + `'))`,
		counters: `SELECT coalesce(group_concat('ALTER TABLE ', ` + quotedTable + `, ' AUTO_INCREMENT = ', auto_increment, ';' SEPARATOR ' '), '')
			FROM information_schema.tables WHERE ` + ours + ` AND auto_increment IS NOT NULL`,
		copy:    `CREATE TEMPORARY TABLE lockpick_snapshot_%[3]d AS SELECT %[2]s FROM %[1]s`,
		putBack: `DELETE FROM %[1]s; INSERT INTO %[1]s (%[2]s) SELECT * FROM lockpick_snapshot_%[3]d;`,
		sign: func(tables [][]string) string {
			names := make([]string, len(tables))
			for i, table := range tables {
				names[i] = table[0]
			}
			return "CHECKSUM TABLE " + strings.Join(names, ", ")
		},
	}
}

func (postgres) owner(n *cluster.Node) (driver.Connector, error) {
	cfg, err := pgx.ParseConfig(fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable&default_query_exec_mode=simple_protocol", User, n.Port.Addr(), Database))
	if err != nil {
		return nil, err
	}
	return stdlib.GetConnector(*cfg), nil
}

func (mysql) owner(n *cluster.Node) (driver.Connector, error) {
	cfg := gomysql.NewConfig()
	cfg.User, cfg.Net, cfg.Addr, cfg.DBName, cfg.MultiStatements, cfg.Logger = User, "tcp", n.Port.Addr(), Database, true, new(gomysql.NopLogger)
	return gomysql.NewConnector(cfg)
}
