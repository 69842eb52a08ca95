package sqltable

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

const defaultConnections = 16

// Database is a pool of connections to one database. It implements [dataset.Database].
type Database struct {
	dialect   Dialect
	syntax    Syntax
	pool      *sqlx.DB
	address   string
	options   dataset.Connection
	catalogue catalogue

	// reached is set once the server has answered. From then on, a failure to connect is transient and is retried.
	reached atomic.Bool

	// zone is nil until a filter needs it.
	zoneMu sync.Mutex
	zone   *filterZone

	replication replication
}

// Open returns a database without connecting to it. The address is shown in
// results and errors, and must hold no secret.
func Open(dialect Dialect, connector driver.Connector, address string, options dataset.Connection) *Database {
	size := options.MaxConnections
	if size <= 0 {
		size = defaultConnections
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return &Database{
		dialect: dialect,
		syntax:  dialect.Syntax().withDefaults(),
		pool:    sqlx.NewDb(pool, ""),
		address: address,
		options: options,
	}
}

func (d *Database) String() string { return d.address }

// Dialect returns the dialect that the database was opened with.
func (d *Database) Dialect() Dialect { return d.dialect }

// Close closes the connections.
func (d *Database) Close() error { return d.pool.Close() }

// Table returns a [*Table].
func (d *Database) Table(schema, name string) dataset.Dataset {
	return &Table{db: d, schema: schema, name: name}
}

// Query returns a [*Table] for the result of one SELECT statement.
func (d *Database) Query(statement string) dataset.Dataset {
	return &Table{db: d, name: "query", query: strings.TrimRight(statement, "; \t\r\n") + "\n"}
}

// Session runs work on one connection, and adds advice to its error. With secret set, the error quotes no row's value.
// A connection on which work failed is closed, so that the server rolls back whatever was left open.
func (d *Database) Session(ctx context.Context, secret bool, work func(*Session) error) error {
	conn, err := d.pool.Connx(ctx)
	if err != nil {
		return d.explainConnect(ctx, err)
	}
	defer conn.Close()
	d.reached.Store(true)
	if err := work(&Session{Conn: Conn{conn, d}, dialect: d.dialect, syntax: &d.syntax}); err != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // This is how a pool is told to drop a connection.
		return d.explain(ctx, err, secret)
	}
	return nil
}
