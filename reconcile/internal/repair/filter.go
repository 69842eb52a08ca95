package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// deleteGuard selects the source's rows whose keys must not be deleted from the target: those outside the shared
// filter, and those inside both it and the source's own. An empty condition selects all. One condition covers both
// kinds, so that a row cannot slip from one to the other between two readings.
//
// shared is false if the sides share no filter. One that each side has word for word is shared too.
func (t *Table) deleteGuard() (condition string, shared bool) {
	common, own := dataset.AllOf(t.plan.SharedFilter), dataset.AllOf(t.columns.Sides[mapping.Source].Where)
	switch {
	case own == "" || own == dataset.AllOf(t.columns.Sides[mapping.Target].Where):
		return "", common != "" || own != ""
	case common == "":
		return "", false
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE 1 = 1 END", dataset.Operand(common), dataset.Operand(own)), true
}

// dropHeld rejects the findings whose key a lookup finds, and returns the others in place of findings. A target row
// does not count if a unique index covers the key and further columns, none of which is NULL in that row.
func (p *writePass) dropHeld(
	ctx context.Context,
	l lookup,
	findings *extsort.Sorter,
	counts *tally,
	reason string,
) (*extsort.Sorter, error) {
	defer findings.Reset()
	// A unique index does not tell NULLs apart.
	distinct := func(row value.Cells) bool {
		return l.side == mapping.Target && p.table.info.WiderKey != nil &&
			!slices.ContainsFunc(p.table.info.WiderKey, func(i int) bool { return row.At(i).Kind == value.Null })
	}
	return p.filterFindings(ctx, l, findings, func(f *diff.Row, now *extsort.Group, _, _ int64) bool {
		if f.Repeated {
			return true // It is rejected for that.
		}
		for row := range now.Rows() {
			if !distinct(row) {
				p.rejectForGood(counts, *f, p.table.withSinceAdvice(reason))
				return false
			}
		}
		return true
	})
}

// alwaysDistinct reports whether the target's own unique key decides if a new row is one that it already holds.
func (p *writePass) alwaysDistinct() bool {
	return p.table.info.WiderKey != nil &&
		!slices.ContainsFunc(p.table.info.WiderKey, func(i int) bool { return p.table.info.Columns[i].Nullable })
}

// withSinceAdvice completes the reason for a rejection that a filter on time would cause night after night. Where
// the source has a constant, the row is more likely another source's, and there is no advice.
func (t *Table) withSinceAdvice(reason string) string {
	source := t.columns.Sides[mapping.Source]
	composite, ok := source.Dataset.(dataset.Composite)
	if ok && composite.Constants(dataset.ColumnNames(source.Columns)).Positions != nil {
		return reason
	}
	return reason + t.env.Spelling.Text("; to compare a time window, use --since")
}
