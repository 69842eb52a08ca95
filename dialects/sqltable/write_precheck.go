package sqltable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// checkRows is the most rows that one statement checks against a constraint.
const checkRows = 2000

// Precheck implements [dataset.Writer].
func (w *writer) Precheck(
	ctx context.Context,
	changes []dataset.Change,
	writtenByRun func(string, dataset.Operation) bool,
	refuse dataset.Refuse,
) error {
	left, b := newPending(changes, refuse), &statements{writer: w}
	if changes[0].Operation() != dataset.Insert {
		w.refuseUnrestorable(left)
		err := w.table.db.Session(ctx, w.plan.Selection.Secret, func(s *Session) error {
			return b.findReferred(ctx, s, left, func(key ForeignKey) bool {
				return !writtenByRun(key.Table, dataset.Update|dataset.Delete)
			})
		})
		if err != nil || changes[0].Operation() == dataset.Delete {
			return w.table.wrap(err)
		}
	}
	if w.filtered != nil {
		// A script reads nothing back, so it is made only on the strength of this check.
		err := w.table.db.Session(ctx, w.plan.Selection.Secret, func(s *Session) error {
			return b.findOutside(ctx, s, left)
		})
		if err != nil && (w.plan.Script || errors.Is(err, dataset.ErrTransient)) {
			return w.table.wrap(err)
		}
	}
	for _, check := range b.rowChecks(writtenByRun) {
		// A check that the account may not run is passed over.
		err := w.table.db.Session(ctx, w.plan.Selection.Secret, func(s *Session) error {
			return s.inZone(ctx, w.zone, func() error { return b.runCheck(ctx, s, left, check) })
		})
		if errors.Is(err, dataset.ErrTransient) || ctx.Err() != nil {
			return w.table.wrap(err)
		}
	}
	return nil
}

// rowCheck finds the new or updated rows that one constraint refuses.
type rowCheck struct {
	positions []int
	// query takes a derived table, named sent, of the rows' numbers and values.
	query   func(sent string) string
	refusal dataset.Refusal
	// everyRow is set for a check that also applies to rows with a NULL, as no constraint does.
	everyRow bool
}

// constraintCheck returns a check whose refusals later writes may clear.
func constraintCheck(positions []int, query func(sent string) string, reason string) rowCheck {
	return rowCheck{positions: positions, query: query, refusal: dataset.Refusal{Reason: reason, Blocked: true}}
}

// exists returns the condition that a table has a row whose named columns hold the values of sent.
func (w *writer) exists(table string, names []string) string {
	terms := make([]string, len(names))
	for i, name := range names {
		terms[i] = fmt.Sprintf("there.%s = sent.c%d", w.table.db.dialect.Quote(name), i)
	}
	return "EXISTS (SELECT 1 FROM " + table + " AS there WHERE " + strings.Join(terms, " AND ") + ")"
}

// rowChecks has a check for each foreign key and CHECK. A table that the run itself alters cannot be asked beforehand,
// so the keys to it are left out.
func (b *statements) rowChecks(writtenByRun func(string, dataset.Operation) bool) (checks []rowCheck) {
	for _, key := range b.Parents {
		if positions := b.selected(key.Own); positions != nil && !writtenByRun(key.Table,
			dataset.Insert|dataset.Update) {
			checks = append(checks, constraintCheck(positions, func(sent string) string {
				return "SELECT n FROM " + sent + " WHERE n >= 0 AND NOT " + b.exists(key.rows(), key.Other)
			}, fmt.Sprintf("its foreign key (%s) refers to no row of %s", strings.Join(key.Own, ", "), key.Table)))
		}
	}
	for _, check := range b.Checks {
		if positions := b.selected(check.Columns); len(positions) > 0 {
			named := make([]string, len(positions))
			for n, i := range positions {
				named[n] = fmt.Sprintf("c%d AS %s", n, b.columns[i].Quoted)
			}
			checks = append(checks, constraintCheck(positions, func(sent string) string {
				return fmt.Sprintf("SELECT reconcile_row FROM (SELECT n AS reconcile_row, %s FROM %s) AS named "+
					"WHERE reconcile_row >= 0 AND NOT (%s)", strings.Join(named, ", "), sent, check.Condition)
			}, fmt.Sprintf("it violates the check constraint %q", check.Name)))
		}
	}
	return checks
}

func (b *statements) runCheck(ctx context.Context, s *Session, left *pending, check rowCheck) error {
	var found []int
	var tuples [][]string
	size := 0
	for n, change := range left.changes {
		tuple := []string{strconv.Itoa(n)}
		affected := change.Operation() == dataset.Insert ||
			slices.ContainsFunc(check.positions, func(i int) bool { return slices.Contains(change.Columns, i) })
		for _, i := range check.positions {
			switch {
			case i >= len(b.view.Columns):
				tuple = append(tuple, b.Defaults[b.columns[i].Name])
			case affected && (check.everyRow || change.New.At(i).Kind != value.Null):
				tuple = append(tuple, b.literal(i, change.New))
			}
			size += len(tuple[len(tuple)-1])
		}
		if len(tuple) > len(check.positions) {
			tuples = append(tuples, tuple)
		}
		if len(tuples) == 0 || len(tuples) < checkRows && size < statementBytes && n+1 < len(left.changes) {
			continue
		}
		var refused []int
		if err := s.Select(ctx, &refused, check.query(b.tuplesTable(check.positions, tuples)+" AS sent")); err != nil {
			return err
		}
		found, tuples, size = append(found, refused...), nil, 0
	}
	left.refuseAt(found, check.refusal)
	return nil
}

// tuplesTable returns a derived table, without an alias, of numbered tuples for the columns at some positions.
func (w *writer) tuplesTable(positions []int, tuples [][]string) string {
	columns := make([]*Column, len(positions))
	for n, i := range positions {
		columns[n] = w.columns[i]
	}
	return "(" + w.dialect.TuplesQuery(w.view.Relation.From, columns, tuples) + ")"
}

// TupleNames returns the names that [WriteDialect.TuplesQuery] gives to a number and so many values.
func TupleNames(values int) []string {
	names := []string{"n"}
	for i := range values {
		names = append(names, "c"+strconv.Itoa(i))
	}
	return names
}

// NoTuples returns a query with no rows and the columns that [WriteDialect.TuplesQuery]
// promises, to start a UNION with.
func NoTuples(from string, columns []*Column) string {
	list := TupleNames(len(columns))
	for i, c := range columns {
		list[i+1] = c.Quoted + " AS " + list[i+1]
	}
	return "SELECT 0 AS " + strings.Join(list, ", ") + " FROM " + from + " WHERE 1 = 0"
}
