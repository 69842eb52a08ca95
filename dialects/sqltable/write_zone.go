package sqltable

import (
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// findZones sets the time zones in which rows are written and restored. They are the zone of filters, so that a
// default, a check or a trigger does what it would for the application, unless a value would then not be sent exactly.
func (w *writer) findZones(ctx context.Context) error {
	named := slices.Clone(w.view.Columns)
	for _, i := range w.distinguishing {
		named = append(named, w.columns[i])
	}
	if slices.ContainsFunc(named, w.needsUTC) {
		return nil
	}
	zone, err := w.table.db.filterZone(ctx)
	if err != nil {
		return err
	}
	w.zone = zone.name
	if !slices.ContainsFunc(w.columns, w.needsUTC) {
		w.undoZone = zone.name
	}
	return nil
}

// needsUTC reports whether a column's literals are exact only in a session that is in UTC.
func (w *writer) needsUTC(c *Column) bool {
	return c.ZoneDependent && (c.Type.Kind != value.Instant || w.syntax.LooseOffsets)
}

// inZone turns a value as it is read into the value that the column holds.
func (c *Column) inZone(v value.Value) value.Value {
	// A cell of another kind was no local time when it was read, and is as the column holds it.
	if c.zone != nil && (!c.MixedKinds || v.Kind == value.Instant || v.Kind == value.Other) {
		if stored, ok := c.Stored(v); ok {
			return stored
		}
	}
	return v
}
