package sqltable

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

const defaultConnections = 16

// Database is a pool of connections to one database. It implements [dataset.Database].
type Database struct {
	dialect Dialect
	syntax  Syntax
	// spare has the one connection from which a [lockWatch] looks, since the pool may be full.
	pool, spare *sqlx.DB
	address     string
	options     dataset.Connection
	catalogue   catalogue

	// reached is set once the server has answered. From then on, a failure to connect is transient and is retried.
	reached atomic.Bool

	// zone is nil until a filter needs it.
	zoneMu sync.Mutex
	zone   *filterZone

	replication replication
	throttle    throttle
	turns       writeTurns
	measured    measuredLink
	limit       *connectionLimit
	use         poolUse
}

// Open returns a database without connecting to it. The address is shown in
// results and errors, and must hold no secret.
func Open(dialect Dialect, connector driver.Connector, address string, options dataset.Connection) *Database {
	size := options.MaxConnections
	if size <= 0 {
		size = defaultConnections
	}
	limit := newConnectionLimit(size)
	if sibling, ok := options.SharesLimitWith.(*Database); ok {
		limit = sibling.limit
	}
	pool := sqlx.NewDb(sql.OpenDB(connector), "")
	pool.SetMaxOpenConns(limit.size)
	pool.SetMaxIdleConns(limit.size)
	spare := sql.OpenDB(connector)
	spare.SetMaxOpenConns(1)
	spare.SetConnMaxIdleTime(2 * lookInterval)
	return &Database{
		dialect: dialect,
		syntax:  dialect.Syntax().withDefaults(),
		pool:    pool,
		address: address,
		options: options,
		spare:   sqlx.NewDb(spare, ""),
		limit:   limit,
		use:     poolUse{pool: pool},
	}
}

func (d *Database) String() string { return d.address }

// Dialect returns the dialect that the database was opened with.
func (d *Database) Dialect() Dialect { return d.dialect }

// Close closes the connections.
func (d *Database) Close() error { return errors.Join(d.pool.Close(), d.spare.Close()) }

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
	return d.session(ctx, sessionUse{secret: secret}, work)
}

// sessionUse is what [Database.session] must know of its work.
type sessionUse struct {
	secret bool
	// reads is [lockWatch.reads].
	reads string
	// firstLook replaces the constant of that name, for work whose waits for locks are shorter.
	firstLook time.Duration
}

func (d *Database) session(ctx context.Context, use sessionUse, work func(*Session) error) error {
	began, watch := time.Now(), &lockWatch{db: d, reads: use.reads}
	conn, release, err := d.connect(ctx)
	if err != nil {
		return cmp.Or(d.lockError(err, nil, watch, began), d.explainConnect(ctx, err))
	}
	defer release()
	d.reached.Store(true)
	s := d.newSession(conn)
	if err = watch.run(ctx, s, min(cmp.Or(use.firstLook, firstLook), LockWait(d.options)/3), work); err == nil {
		return nil
	}
	d.limit.ids.forget(watch.id)
	discard(conn)
	return cmp.Or(d.lockError(err, s, watch, began), d.explain(ctx, err, use.secret))
}

func (d *Database) newSession(conn *sqlx.Conn) *Session {
	return &Session{Conn: Conn{conn, d}, dialect: d.dialect, syntax: &d.syntax}
}

// discard has the pool close a connection, instead of using it again.
func discard(conn *sqlx.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }
