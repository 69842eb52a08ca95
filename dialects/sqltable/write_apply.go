package sqltable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Apply implements [dataset.Transaction].
func (tx *transaction) Apply(ctx context.Context, changes []dataset.Change, refuse dataset.Refuse) error {
	left := newPending(changes, refuse)
	tx.refuseUnrestorable(left)
	// The rows are locked, so none can gain a child before it is written.
	if err := tx.findReferred(ctx, tx.session, left, func(ForeignKey) bool { return true }); err != nil {
		return err
	}
	if tx.NonTransactional {
		if err := tx.findOutside(ctx, tx.session, left); err != nil {
			return err
		}
	}
	// A rollback to a savepoint from before a change of the zone would take that change back.
	tx.atSavepoint = tx.atSavepoint && tx.zone == ""
	return tx.session.inZone(ctx, tx.zone, func() error { return tx.sendAll(ctx, left, changes[0].Operation()) })
}

// sendAll finds the rows that the server refuses by halving a run of changes that fails, and doubling after two
// that do not.
func (tx *transaction) sendAll(ctx context.Context, left *pending, operation dataset.Operation) error {
	inserts := operation == dataset.Insert
	checked, lastSucceeded := !inserts, false
	for size := len(left.changes); len(left.changes) > 0; {
		size = min(size, len(left.changes))
		if tx.NonTransactional {
			size = 1
		}
		noSavepoint := tx.NonTransactional || tx.syntax.Atomic && inserts && size == 1
		why, err := tx.attempt(ctx, !noSavepoint, func() error { return tx.send(ctx, left.changes[:size]) })
		switch {
		case err != nil:
			return err
		case why == nil:
			tx.furthest.note(tx.writer, left.changes[:size])
			left.skip(size)
			if lastSucceeded {
				size *= 2
			}
		case size == 1:
			left.refuse(left.positions[0], *why)
			left.skip(1)
		case !checked:
			checked = true
			if err := tx.refuseViolations(ctx, left); err != nil {
				return err
			}
		default:
			size /= 2
		}
		lastSucceeded = why == nil
	}
	return nil
}

// refuseViolations refuses at one stroke the inserts that SELECT shows a constraint to refuse.
// It is only a short cut: a check that the account may not run is passed over.
func (tx *transaction) refuseViolations(ctx context.Context, left *pending) error {
	isOwn := func(table string, _ dataset.Operation) bool { return table == tx.view.Relation.From }
	for _, check := range append(tx.uniqueChecks(), tx.rowChecks(isOwn)...) {
		if tx.runCheck(ctx, tx.session, left, check) != nil {
			if err := tx.session.Exec(ctx, "ROLLBACK TO SAVEPOINT reconcile"); err != nil {
				return err
			}
		}
	}
	return nil
}

// refusal is a fault of a row that is found on the client.
type refusal struct{ error }

// attempt runs work, and tells if it failed by the fault of a row. With useSavepoint set, a savepoint then undoes it.
func (tx *transaction) attempt(ctx context.Context, useSavepoint bool, work func() error) (*dataset.Refusal, error) {
	if useSavepoint && !tx.atSavepoint {
		save := []string{"RELEASE SAVEPOINT reconcile", "SAVEPOINT reconcile"}
		if !tx.hasSavepoint {
			save = save[1:]
		}
		if err := tx.session.Exec(ctx, save...); err != nil {
			return nil, err
		}
		tx.hasSavepoint = true
	}
	err := work()
	if checker, ok := tx.dialect.(DeferredChecker); ok && err == nil {
		err = checker.Deferred(ctx, tx.session)
	}
	tx.atSavepoint = useSavepoint && err != nil
	if err == nil {
		return nil, nil
	}
	why, refused := tx.dialect.Refusal(err)
	switch own, isOwn := errors.AsType[refusal](err); {
	case isOwn:
		why = dataset.Refusal{Reason: own.Error()}
	case !refused:
		return nil, err
	case tx.plan.Selection.Secret:
		fault, _ := tx.table.db.dialect.Diagnose(err)
		why.Reason = fmt.Sprintf(
			"the target refused the row with error %s; its message is withheld, as it may quote a masked value",
			fault.Code)
	}
	if !useSavepoint {
		return &why, nil
	}
	return &why, tx.session.Exec(ctx, "ROLLBACK TO SAVEPOINT reconcile")
}

// minLoadRows is the least number of rows that are worth a [BulkLoader] dialect's further round trips, unless
// they are large.
const minLoadRows = 8

func (tx *transaction) send(ctx context.Context, changes []dataset.Change) error {
	tooWide := func(c dataset.Change) bool {
		return tx.MaxStatementBytes > 0 && len(c.New) > tx.MaxStatementBytes/MaxLoadRows/4
	}
	worthLoading := len(changes) >= minLoadRows || len(changes[0].New) > statementBytes
	loadable := changes[0].Operation() == dataset.Insert && worthLoading && !tx.view.Relation.PlainWrites
	if loader, ok := tx.dialect.(BulkLoader); ok && loadable && !slices.ContainsFunc(changes, tooWide) {
		row := func(i int) []value.Value { return tx.row(changes[i].New) }
		start := time.Now()
		err := loader.Load(ctx, tx.session, tx.view.Relation.From, tx.written(changes[0].New), len(changes), row)
		if !errors.Is(err, errors.ErrUnsupported) {
			tx.session.Conn.trace("-- a bulk load into "+tx.view.Relation.From, start, &err)
			return err
		}
	}
	if changes[0].Operation() == dataset.Update {
		// Updates of the same columns share a statement.
		changes = slices.Clone(changes)
		slices.SortStableFunc(changes, func(a, b dataset.Change) int { return slices.Compare(a.Columns, b.Columns) })
	}
	var sql []byte
	var n int
	for ; len(changes) > 0; changes = changes[n:] {
		sql, n = tx.appendNext(sql[:0], changes)
		if tx.MaxStatementBytes > 0 && len(sql) >= tx.MaxStatementBytes {
			return refusal{
				fmt.Errorf("the row does not fit into the %d bytes that the server takes in one packet",
					tx.MaxStatementBytes),
			}
		}
		var statement string
		if len(sql) > LargeBytes {
			statement, sql = AsString(sql), nil
		} else {
			statement = string(sql)
		}
		result, err := tx.session.Conn.ExecContext(ctx, statement)
		if err != nil {
			return err
		}
		// Too few are caught when the rows are read back. Too many would not be.
		if rows, err := result.RowsAffected(); err != nil || rows > int64(n) &&
			changes[0].Operation() != dataset.Insert {
			return errors.Join(err, refusal{errors.New("the key matches more than one row of the target")})
		}
	}
	return nil
}
