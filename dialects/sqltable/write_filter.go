package sqltable

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// beyondKey returns the positions of an index's columns that are not in the key.
func (w *writer) beyondKey(index Index) (positions []int) {
	for _, name := range index.Columns {
		if c := w.view.Relation.Column(name); !slices.Contains(w.view.Key, c) {
			positions = append(positions, slices.Index(w.columns, c))
		}
	}
	return positions
}

// widerKey is [dataset.TableInfo.WiderKey].
func (w *writer) widerKey() []int {
	if w.view.uniqueKey() || w.inherited() || len(w.view.Key) == 0 {
		return nil
	}
	for _, index := range w.view.Relation.Indexes {
		if further := w.beyondKey(index); index.Unique && len(index.Columns)-len(further) == len(w.view.Key) {
			return further
		}
	}
	return nil
}

// findDistinguishing returns the columns beyond the key by which a statement finds one row and no other:
// those of a unique index, or where there is none, all of them. It returns none where the key is enough.
func (w *writer) findDistinguishing() (positions []int) {
	found := false
	for _, index := range w.view.Relation.Indexes {
		nullable := slices.ContainsFunc(index.Columns, func(name string) bool {
			return w.view.Relation.Column(name).Nullable
		})
		further := w.beyondKey(index)
		if index.Unique && !nullable && !w.inherited() && (!found || len(further) < len(positions)) {
			positions, found = further, true
		}
	}
	for i, c := range w.columns {
		if !found && !slices.Contains(w.view.Key, c) && !c.Generated {
			positions = append(positions, i)
		}
	}
	return positions
}

// unknownInFilter returns a column of the filter whose value in a new row cannot be known beforehand, or nil.
func (w *writer) unknownInFilter() *Column {
	for _, c := range mentioned(w.filtered.Filter, w.columns) {
		if _, known := w.Defaults[c.Name]; !known && !slices.Contains(w.view.Columns, c) {
			return c
		}
	}
	return nil
}

// validateFilter refuses inserts that cannot be read back and taken back, unless they are
// known to fall inside the filter.
func (w *writer) validateFilter() error {
	if w.filtered == nil || w.plan.Operations&dataset.Insert == 0 || !w.plan.Script && !w.NonTransactional {
		return nil
	}
	if c := w.unknownInFilter(); c != nil {
		return fmt.Errorf(
			"the target fills in %q, so a script, or a table that cannot roll back, could add rows outside the "+
				"filter; write that column, or filter on another",
			c.Name,
		)
	}
	return nil
}

// findOutside refuses the inserts that the filter would not select, as far as that can be known beforehand.
func (b *statements) findOutside(ctx context.Context, s *Session, left *pending) error {
	if b.filtered == nil || len(left.changes) == 0 || left.changes[0].Operation() != dataset.Insert ||
		b.unknownInFilter() != nil {
		return nil
	}
	check := rowCheck{everyRow: true, refusal: dataset.Refusal{OutsideFilter: true}}
	named := []string{"n AS reconcile_row"}
	for n, c := range mentioned(b.filtered.Filter, b.columns) {
		check.positions = append(check.positions, slices.Index(b.columns, c))
		cell := TupleNames(n + 1)[n+1]
		if c.ZoneDependent && b.filtered.zone != "" {
			cell = b.dialect.(Zoner).FromUTC(cell)
		}
		named = append(named, cell+" AS "+c.Quoted)
	}
	check.query = func(sent string) string {
		return fmt.Sprintf(
			"SELECT reconcile_row FROM (SELECT %s FROM %s) AS %s WHERE reconcile_row >= 0 AND %s IS NOT TRUE",
			strings.Join(named, ", "), sent, b.table.db.dialect.Quote(b.view.Relation.Name), b.filtered.Filter)
	}
	if err := s.inZone(ctx, b.filtered.zone, func() error { return b.runCheck(ctx, s, left, check) }); err != nil {
		return fmt.Errorf("test the new rows against the filter: %w", err)
	}
	return nil
}
