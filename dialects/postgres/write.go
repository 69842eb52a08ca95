package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Begin takes a lock that ends with the transaction, as a pooler requires.
func (d dialect) Begin(ctx context.Context, s *sqltable.Session, lock int64, wait time.Duration) error {
	const begin = "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; " + settings + "; SET CONSTRAINTS ALL DEFERRED; "
	if lock == 0 {
		return s.Exec(ctx, begin+limitLockWaits(wait))
	}
	return s.Exec(ctx, begin+d.Lock(lock, false, wait))
}

func (d dialect) Lock(lock int64, shared bool, wait time.Duration) string {
	function := "pg_advisory_xact_lock"
	if shared {
		function += "_shared"
	}
	return fmt.Sprintf("%s; SELECT %s(%d); %s", limitLockWaits(d.lockWait), function, lock, limitLockWaits(wait))
}

func (dialect) Deferred(ctx context.Context, s *sqltable.Session) error {
	return s.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")
}

func (dialect) Restore(context.Context, *sqltable.Session) error { return nil }

func (dialect) Refusal(err error) (dataset.Refusal, bool) {
	answer, ok := errors.AsType[*pq.Error](err)
	if !ok {
		return dataset.Refusal{}, false
	}
	why := dataset.Refusal{
		Reason:  answer.Message,
		Blocked: slices.Contains([]string{"23001", "23503", "23505", "23P01"}, string(answer.Code)),
	}
	// Bad data, a constraint, a limit, an identity column, or an exception that a trigger raises.
	class := string(answer.Code.Class())
	return why, slices.Contains([]string{"22", "23", "54", "P0"}, class) || answer.Code == "428C9" ||
		answer.Routine == "exec_stmt_raise" && class != "40"
}

// TuplesQuery starts with a row of NULLs, which gives the rest their types and collations.
func (dialect) TuplesQuery(from string, columns []*sqltable.Column, tuples [][]string) string {
	return fmt.Sprintf("SELECT * FROM (VALUES (-1, %s), %s) AS v %s", typedNulls(from, columns),
		sqltable.List(tuples, sqltable.Tuple), sqltable.Tuple(sqltable.TupleNames(len(columns))))
}

// Assert casts the message to a number, which fails. The aggregate keeps the planner from trying that beforehand.
func (dialect) Assert(broken, message string) string {
	return "SELECT max(" + message + "::text)::int AS problems WHERE " + broken
}

var _ interface {
	sqltable.WriteDialect
	sqltable.BulkLoader
	sqltable.DeferredChecker
	sqltable.SchemaCreator
	sqltable.SharedLocker
} = dialect{}
