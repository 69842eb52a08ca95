package sqltable

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Conn is a connection that reports its statements to [dataset.Connection.Trace].
type Conn struct {
	*sqlx.Conn
	db *Database
}

// trace reports a statement that began at start. It is for a defer, which is why it takes a pointer to the error.
func (c Conn) trace(statement string, start time.Time, err *error) {
	if report := c.db.options.Trace; report != nil {
		// A sink may stop a read that has given what it wanted.
		failed := *err != nil && !errors.As(*err, new(sinkError))
		report(dataset.Statement{Database: c.db.address, SQL: statement, Took: time.Since(start), Failed: failed})
	}
}

// ExecContext runs a statement that gives no rows.
func (c Conn) ExecContext(ctx context.Context, statement string) (_ sql.Result, err error) {
	defer c.trace(statement, time.Now(), &err)
	return c.Conn.ExecContext(ctx, statement)
}

// QueryContext starts a query. The time that it reports is that until the first row.
func (c Conn) QueryContext(ctx context.Context, statement string) (_ *sql.Rows, err error) {
	defer c.trace(statement, time.Now(), &err)
	return c.Conn.QueryContext(ctx, statement) //nolint:sqlclosecheck // The caller closes them.
}

// GetContext scans a query's first row, as [sqlx.Get] does.
func (c Conn) GetContext(ctx context.Context, dest any, statement string) (err error) {
	defer c.trace(statement, time.Now(), &err)
	return c.Conn.GetContext(ctx, dest, statement)
}

// SelectContext scans a query's rows into a slice, as [sqlx.Select] does.
func (c Conn) SelectContext(ctx context.Context, dest any, statement string) (err error) {
	defer c.trace(statement, time.Now(), &err)
	return c.Conn.SelectContext(ctx, dest, statement)
}
