package sqltable

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// disturbs returns a test of whether an update or a delete would alter or orphan the rows
// that refer to its row by a key.
func (w *writer) disturbs(key ForeignKey) func(dataset.Change) bool {
	inputs := append(w.inputs(key.Own), mentioned(key.PartitionKey, w.columns)...)
	return func(change dataset.Change) bool {
		return change.Operation() == dataset.Delete ||
			slices.ContainsFunc(change.Columns, func(i int) bool { return slices.Contains(inputs, w.columns[i]) })
	}
}

// referred returns a condition that another row refers to the table's row by a foreign key.
func (w *writer) referred(key ForeignKey, changing bool) string {
	quote, from := w.table.db.dialect.Quote, w.view.Relation.From
	var links []string
	for i, own := range key.Own {
		links = append(links, from+"."+quote(own)+" = referrer."+quote(key.Other[i]))
	}
	child := key.rows()
	if key.Table == from {
		// The columns that are referred to need not be unique on MariaDB, so they alone do not name the row.
		naming := slices.Clone(key.Own)
		for _, i := range slices.Concat(w.plan.Selection.Key, w.distinguishing) {
			if c := w.columns[i]; c.Findable {
				naming = append(naming, c.Name)
			}
		}
		var itself []string
		for _, name := range naming {
			itself = append(itself, from+"."+quote(name)+" = referrer."+quote(name))
		}
		links = append(links, "("+strings.Join(itself, " AND ")+") IS NOT TRUE")
		if changing {
			// MySQL lets a statement read the table that it changes only through a copy.
			columns := slices.Compact(slices.Sorted(slices.Values(slices.Concat(naming, key.Other))))
			child = "(SELECT DISTINCT " + List(columns, quote) + " FROM " + child + ")"
		}
	}
	if key.Partition != "" {
		links = append(links, from+"."+key.Partition)
	}
	return "EXISTS (SELECT 1 FROM " + child + " AS referrer WHERE " + strings.Join(links, " AND ") + ")"
}

// findReferred refuses the updates and deletes that would reach beyond their own row: those of rows that others
// refer to by one of the included keys, and deletes of rows that an undo could not put back into their own table.
func (b *statements) findReferred(ctx context.Context, s *Session, left *pending, include func(ForeignKey) bool) error {
	if b.inherited() {
		deletes := func(change dataset.Change) bool { return change.Operation() == dataset.Delete }
		why := dataset.Refusal{
			Reason: "the row belongs to a table that inherits from this one: sync that table, or the whole database",
		}
		if err := b.refuseWhere(ctx, s, left, b.InChild, deletes, why); err != nil {
			return err
		}
	}
	for _, key := range b.Children {
		if !include(key) {
			continue
		}
		why := dataset.Refusal{Reason: fmt.Sprintf("rows of %s refer to it by a foreign key", key.Table), Blocked: true}
		if err := b.refuseWhere(ctx, s, left, b.referred(key, false), b.disturbs(key), why); err != nil {
			return fmt.Errorf("look for rows of %s that refer to the table: %w", key.Table, err)
		}
	}
	return nil
}

// refuseWhere refuses those of the suspect updates and deletes whose rows meet a condition.
func (b *statements) refuseWhere(
	ctx context.Context,
	s *Session,
	left *pending,
	condition string,
	suspect func(dataset.Change) bool,
	why dataset.Refusal,
) error {
	var suspects, found []int
	for i, change := range left.changes {
		if change.Operation() != dataset.Insert && suspect(change) {
			suspects = append(suspects, i)
		}
	}
	for group := range slices.Chunk(suspects, statementRows) {
		rows := make([]value.Cells, len(group))
		for k, i := range group {
			rows[k] = left.changes[i].Old
		}
		all, each := b.matching(rows)
		for k, i := range group {
			each[k] = fmt.Sprintf("WHEN %s THEN %d", each[k], i)
		}
		var met []int
		statement := fmt.Sprintf("SELECT CASE %s END FROM %s WHERE %s AND %s", strings.Join(each, " "), b.view.From,
			all, condition)
		if err := s.Select(ctx, &met, statement); err != nil {
			return err
		}
		found = append(found, met...)
	}
	left.refuseAt(found, why)
	return nil
}
