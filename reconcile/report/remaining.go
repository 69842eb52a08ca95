package report

import "github.com/reconcile/reconcile/reconcile"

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
