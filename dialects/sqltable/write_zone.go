package sqltable

import (
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// findZone returns the zone in which to write, so that a default or a trigger which takes the local time stores what it
// would for the application. That is the zone of filters, unless a value would then not be sent exactly.
func (w *writer) findZone(ctx context.Context) (string, error) {
	unwritten := w.columns[len(w.view.Columns):]
	fillsIn := w.Triggered || slices.ContainsFunc(unwritten, func(c *Column) bool { return c.HasDefault })
	named := slices.Clone(w.view.Columns)
	for _, i := range w.distinguishing {
		named = append(named, w.columns[i])
	}
	if !fillsIn || slices.ContainsFunc(named, w.needsUTC) {
		return "", nil
	}
	if _, zoned := w.dialect.(Zoner); !zoned {
		return "", nil
	}
	zone, err := w.table.db.filterZone(ctx)
	if err != nil {
		return "", err
	}
	return zone.name, nil
}

// needsUTC reports whether a column's literals are exact only in a session that is in UTC.
func (w *writer) needsUTC(c *Column) bool {
	return c.ZoneDependent && (c.Type.Kind != value.Instant || w.syntax.LooseOffsets)
}
