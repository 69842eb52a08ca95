package sqltable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

var _ dataset.UniqueChecker = (*writer)(nil)

// UniqueIndexes leaves out an index on the key itself, if the server compares keys exactly.
func (w *writer) UniqueIndexes() (indexes [][]int) {
	exactKey := w.view.keyInCanonicalOrder() ||
		!slices.ContainsFunc(w.view.Key, func(c *Column) bool { return c.Type.Kind == value.Text })
	for _, index := range w.view.Relation.Indexes {
		positions := w.selected(index.Columns)
		onKey := len(positions) == len(w.view.Key) && w.view.keyHas(index.Columns)
		if index.Unique && index.Ordered && positions != nil && (!onKey || !exactKey) {
			indexes = append(indexes, positions)
		}
	}
	return indexes
}

// uniqueChecks has a check for each unique index, of the new rows against those of the table.
func (w *writer) uniqueChecks() (checks []rowCheck) {
	for _, index := range w.UniqueIndexes() {
		query := func(sent string) string { return "SELECT n FROM " + sent + " WHERE " + w.taken(index) }
		checks = append(checks, constraintCheck(index, query, dataset.DuplicateReason(w.namesAt(index))))
	}
	return checks
}

// taken returns the condition that a row which the index covers has the values of sent.
func (w *writer) taken(index []int) string {
	return w.exists(cmp.Or(w.view.Relation.Only, w.view.Relation.From), w.namesAt(index))
}

func (w *writer) namesAt(positions []int) (names []string) {
	for _, i := range positions {
		names = append(names, w.columns[i].Name)
	}
	return names
}

func (w *writer) Collisions(ctx context.Context, index []int, tuples []value.Cells) ([]dataset.Collision, error) {
	collisions, literals := make([]dataset.Collision, len(tuples)), make([][]string, len(tuples))
	for n, tuple := range tuples {
		collisions[n].First, literals[n] = n, []string{strconv.Itoa(n)}
		for k, v := range tuple.All() {
			c := w.columns[index[k]]
			literals[n] = append(literals[n], string(w.dialect.AppendValue(nil, c, c.inZone(v), false)))
		}
	}
	var found []struct{ N, Earliest, Taken int }
	err := w.table.db.Session(ctx, w.plan.Selection.Secret, func(s *Session) error {
		return s.inZone(ctx, w.zone, func() error {
			return s.Select(ctx, &found, w.selectCollisions(index, w.tuplesTable(index, literals)))
		})
	})
	if errors.Is(err, dataset.ErrTransient) || err != nil && ctx.Err() != nil {
		return nil, w.table.wrap(err)
	}
	for _, row := range found {
		collisions[row.N] = dataset.Collision{First: row.Earliest, Taken: row.Taken > 0}
	}
	return collisions, nil
}

// selectCollisions returns a query for those of some numbered tuples that an earlier one or a row of the table equals.
func (w *writer) selectCollisions(index []int, tuples string) string {
	values := strings.Join(TupleNames(len(index))[1:], ", ")
	earliest, from := "min(n) OVER (PARTITION BY "+values+")", tuples+" AS sent"
	if w.view.Relation.NoWindowFunctions {
		earliest = "earliest"
		from += fmt.Sprintf(" JOIN (SELECT min(n) AS earliest, %[1]s FROM %[2]s AS sent GROUP BY %[1]s) AS sets "+
			"USING (%[1]s)", values, tuples)
	}
	return fmt.Sprintf("SELECT * FROM (SELECT n, %s AS earliest, CASE WHEN %s THEN 1 ELSE 0 END AS taken "+
		"FROM %s WHERE n >= 0) AS answers WHERE earliest < n OR taken = 1", earliest, w.taken(index), from)
}
