package report

import (
	"strings"

	"github.com/reconcile/reconcile/reconcile"
)

// RowsLeft returns the rows that still differ after a pair's writes, whether or not they count for its status.
func RowsLeft(s reconcile.Summary) reconcile.Amounts {
	if s.CountsAfter != nil {
		return rowDrift(*s.CountsAfter)
	}
	left, skipped := rowDrift(s.Counts), s.Writes.Skipped
	left.Missing -= s.Writes.Inserted + s.Writes.Gone
	left.Changed -= s.Writes.Updated
	left.Extra -= s.Writes.Deleted
	// The kind of a skipped row is not recorded. Every run that writes appends, so it is most likely a missing one.
	for _, rows := range []*int64{&left.Missing, &left.Changed, &left.Extra} {
		agreed := min(max(*rows, 0), skipped)
		*rows, skipped = max(*rows-agreed, 0), skipped-agreed
	}
	return left
}

// RowsCounted returns those of [RowsLeft] that count for the pair's status.
func RowsCounted(s reconcile.Summary) reconcile.Amounts {
	left := RowsLeft(s)
	return reconcile.Amounts{
		Missing: max(left.Missing-s.NotCounted.Missing, 0),
		Changed: max(left.Changed-s.NotCounted.Changed, 0),
		Extra:   max(left.Extra-s.NotCounted.Extra, 0),
	}
}

// Trend says what is new in a pair's drift, and since when it has had some. It is empty if neither is known.
func Trend(s reconcile.Summary) string {
	var parts []string
	switch {
	case s.New == nil, s.NewIsMinimum && *s.New == 0:
	case s.NewIsMinimum:
		parts = append(parts, "at least "+countOf(*s.New, "row")+" new since the last run")
	case *s.New == 0:
		parts = append(parts, "no row is new since the last run")
	default:
		parts = append(parts, countOf(*s.New, "row")+" new since the last run")
	}
	if !s.DriftedSince.IsZero() {
		parts = append(parts, "drifting since "+s.DriftedSince.UTC().Format("2006-01-02 15:04 MST"))
	}
	return strings.Join(parts, "; ")
}
