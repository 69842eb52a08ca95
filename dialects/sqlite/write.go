package sqlite

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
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

var _ interface {
	sqltable.WriteDialect
	sqltable.BulkLoader
	sqltable.DeferredChecker
	sqltable.FileCreator
} = dialect{}
