package sqltable

import (
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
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
