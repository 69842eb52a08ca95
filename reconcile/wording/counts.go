package wording

import (
	"slices"
	"strings"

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

// Kind is the word for a pair's rows of a kind. Rows whose keys alone were compared are not called equal.
func Kind(s reconcile.Summary, kind reconcile.Drift) string {
	if kind == reconcile.Equal && s.Scope == reconcile.ScopeKeys {
		return "on both sides"
	}
	return strings.ReplaceAll(kind.String(), "_", " ")
}

// ShowsChanged reports whether a number of changed rows is to be shown. Where only keys were compared, a 0 would
// read as agreement.
func ShowsChanged(scope reconcile.Scope, changed int64) bool {
	return scope != reconcile.ScopeKeys || changed > 0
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
