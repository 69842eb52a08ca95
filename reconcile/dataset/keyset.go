package dataset

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/value"
)

// KeyCounter is a [Tracked] table that can show, without reading its key's index, that no row has been deleted.
//
// Each row that has not changed since a mark was there when its keys were listed, if that was after the mark. So the
// table's keys are now among the listed and the changed ones, and if it has as many rows as those, it has them all.
type KeyCounter interface {
	// ListKeys returns the keys of the selected rows. It may miss those of rows that change meanwhile. ok is false
	// unless the keys are distinct integers that form at most maxIntervals intervals.
	ListKeys(ctx context.Context, sel Selection, maxIntervals int) (keys KeySet, ok bool, err error)
	// CountAndChangedRows passes on the rows that have changed between two marks by row versions, for a selection whose
	// keys were listed. It returns the number of all its rows in the same snapshot, or -1 if it cannot count them.
	CountAndChangedRows(ctx context.Context, sel Selection, from, to Mark, sink Sink) (rows int64, err error)
}

// KeySet is a set of integers, as intervals in ascending order that do not touch.
type KeySet []Interval

// Interval is the first and the last of some consecutive integers.
type Interval [2]int64

// Append adds an interval that starts no earlier than the set's last one does. It may modify s.
func (s KeySet) Append(next Interval) KeySet {
	if len(s) == 0 {
		return KeySet{next}
	}
	last := &s[len(s)-1][1]
	if next[0] > *last && next[0]-1 > *last {
		return append(s, next)
	}
	*last = max(*last, next[1])
	return s
}

// With returns the union of the set and some keys.
func (s KeySet) With(keys []int64) (union KeySet) {
	all := slices.Clone(s)
	for _, key := range keys {
		all = append(all, Interval{key, key})
	}
	slices.SortFunc(all, func(a, b Interval) int { return cmp.Compare(a[0], b[0]) })
	for _, next := range all {
		union = union.Append(next)
	}
	return union
}

// Without returns the keys of the set that another lacks.
func (s KeySet) Without(other KeySet) (rest KeySet) {
	for _, left := range s {
		for len(other) > 0 && other[0][1] < left[1] {
			if taken := other[0]; taken[1] >= left[0] {
				if taken[0] > left[0] {
					rest = append(rest, Interval{left[0], taken[0] - 1})
				}
				left[0] = taken[1] + 1
			}
			other = other[1:]
		}
		switch {
		case len(other) == 0 || other[0][0] > left[1]:
			rest = append(rest, left)
		case other[0][0] > left[0]:
			rest = append(rest, Interval{left[0], other[0][0] - 1})
		}
	}
	return rest
}

// Len returns the number of keys.
func (s KeySet) Len() (keys int64) {
	for _, interval := range s {
		keys += interval[1] - interval[0] + 1
	}
	return keys
}

// Each passes the keys to sink in ascending order, each as a row of one cell.
func (s KeySet) Each(sink Sink) error {
	var row value.Cells
	var digits []byte
	for key := range s.All() {
		digits = strconv.AppendInt(digits[:0], key, 10)
		row = row[:0].Append(value.Number, digits)
		if err := sink(row); err != nil {
			return err
		}
	}
	return nil
}

// All yields the keys in ascending order.
func (s KeySet) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, interval := range s {
			for offset := range interval[1] - interval[0] + 1 {
				if !yield(interval[0] + offset) {
					return
				}
			}
		}
	}
}
