package reconcile

// RowsLeft returns the rows that still differ after a pair's writes, whether or not they count for its status.
func (s Summary) RowsLeft() Amounts {
	if s.CountsAfter != nil {
		return s.CountsAfter.Differing()
	}
	left, skipped := s.Counts.Differing(), s.Writes.Skipped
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

// RowsCounted returns those of [Summary.RowsLeft] that count for the pair's status.
func (s Summary) RowsCounted() Amounts {
	left := s.RowsLeft()
	return Amounts{
		Missing: max(left.Missing-s.NotCounted.Missing, 0),
		Changed: max(left.Changed-s.NotCounted.Changed, 0),
		Extra:   max(left.Extra-s.NotCounted.Extra, 0),
	}
}
