package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// insert overrides a table's own ON CONFLICT clause, which could replace a row.
const insert = "INSERT OR ABORT"

// minCommitWait lets the reads end that are in progress when a transaction commits.
const minCommitWait = 500 * time.Millisecond

// Begin locks the whole file against other writers. Without a WAL, the commit then waits for the readers, and keeps new
// ones out meanwhile.
func (dialect) Begin(ctx context.Context, s *sqltable.Session, lock int64, wait time.Duration) error {
	begin := "BEGIN IMMEDIATE"
	if lock == 0 {
		begin = "BEGIN"
	}
	return s.Exec(ctx, "PRAGMA query_only = OFF", "PRAGMA foreign_keys = ON", begin,
		"PRAGMA "+busyTimeout(max(wait, minCommitWait)))
}

func (d dialect) Restore(ctx context.Context, s *sqltable.Session) error {
	return s.Exec(ctx, "PRAGMA query_only = ON", "PRAGMA "+busyTimeout(d.lockWait))
}

func (d dialect) Touch() error {
	file, err := os.OpenFile(d.path, os.O_RDONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return file.Close()
}

func (dialect) Refusal(err error) (dataset.Refusal, bool) {
	is := func(codes ...error) bool {
		for _, code := range codes {
			if errors.Is(err, code) {
				return true
			}
		}
		return false
	}
	return dataset.Refusal{
		Reason: strings.TrimPrefix(err.Error(), "sqlite3: "),
		Blocked: is(errDeferred, sqlite3.CONSTRAINT_UNIQUE, sqlite3.CONSTRAINT_PRIMARYKEY,
			sqlite3.CONSTRAINT_FOREIGNKEY),
	}, is(errDeferred, sqlite3.CONSTRAINT, sqlite3.MISMATCH, sqlite3.TOOBIG)
}

var errDeferred = errors.New("a deferred FOREIGN KEY constraint failed")

func (dialect) Deferred(_ context.Context, s *sqltable.Session) error {
	return s.Conn.Raw(func(conn any) error {
		broken, _, err := conn.(driver.Conn).Raw().Status(sqlite3.DBSTATUS_DEFERRED_FKS, false)
		if err == nil && broken > 0 {
			return errDeferred
		}
		return err
	})
}

func (dialect) TuplesQuery(from string, columns []*sqltable.Column, tuples [][]string) string {
	return sqltable.NoTuples(from, columns) + " UNION ALL VALUES " + sqltable.List(tuples, sqltable.Tuple)
}

// Assert gives the message as a JSON path, which it is not.
func (dialect) Assert(broken, message string) string {
	return "SELECT json_extract('{}', message) FROM (SELECT " + message + " AS message WHERE " + broken + " LIMIT 1)"
}

// Load binds each row to one prepared statement.
func (dialect) Load(
	ctx context.Context,
	s *sqltable.Session,
	into string,
	columns []*sqltable.Column,
	n int,
	row func(int) []value.Value,
) error {
	return s.Conn.Raw(func(conn any) error {
		raw := conn.(driver.Conn).Raw()
		defer raw.SetInterrupt(raw.SetInterrupt(ctx))
		marks := strings.Repeat(", ?", len(columns))[2:]
		statement, _, err := raw.Prepare(
			fmt.Sprintf("%s INTO %s (%s) VALUES (%s)", insert, into, sqltable.Names(columns), marks))
		if err != nil {
			return err
		}
		defer statement.Close()
		for i := range n {
			for k, v := range row(i) {
				if err := bind(statement, k+1, v); err != nil {
					return err
				}
			}
			if err := statement.Exec(); err != nil {
				return err
			}
		}
		return nil
	})
}

// bind takes a value as Coerce gives it, whose kind is its storage class.
func bind(statement *sqlite3.Stmt, parameter int, v value.Value) error {
	switch v.Kind {
	case value.Null:
		return statement.BindNull(parameter)
	case value.Number:
		n, err := strconv.ParseInt(string(v.Bytes), 10, 64)
		return errors.Join(err, statement.BindInt64(parameter, n))
	case value.Float:
		f, err := strconv.ParseFloat(string(v.Bytes), 64)
		return errors.Join(err, statement.BindFloat(parameter, f))
	case value.Binary:
		return statement.BindBlob(parameter, v.Bytes)
	default:
		return statement.BindRawText(parameter, v.Bytes)
	}
}

var _ interface {
	sqltable.WriteDialect
	sqltable.BulkLoader
	sqltable.DeferredChecker
	sqltable.FileCreator
} = dialect{}
