package wording

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile"
)

// NamedCount is a number of rows under the name that logs, metrics and pages share.
type NamedCount struct {
	Kind string
	Rows int64
}

// DriftCounts names the kinds of rows that differ.
func DriftCounts(a reconcile.Amounts) []NamedCount {
	return []NamedCount{{"missing", a.Missing}, {"changed", a.Changed}, {"extra", a.Extra}}
}

// RowCounts names all the counts of rows.
func RowCounts(c reconcile.Counts) []NamedCount {
	return slices.Concat(
		[]NamedCount{{"source", c.Source}, {"target", c.Target}, {"equal", c.Equal}},
		DriftCounts(c.Differing()),
		[]NamedCount{{"in_flight", c.InFlight}, {"accepted", c.Accepted}})
}

// WriteCounts names what became of the rows to write.
func WriteCounts(w reconcile.Writes) []NamedCount {
	return []NamedCount{
		{"inserted", w.Inserted}, {"updated", w.Updated}, {"deleted", w.Deleted},
		{"rejected", w.Rejected}, {"gone", w.Gone}, {"skipped", w.Skipped},
	}
}
