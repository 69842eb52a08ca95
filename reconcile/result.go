package reconcile

import (
	"iter"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Result is the outcome of a run. Close it to release the listed rows.
type Result struct {
	// Pairs is in the order given to [Run].
	Pairs []*PairResult
	// LeftOut is what two whole databases hold beside the pairs. It is set by the caller that paired their tables.
	LeftOut []Omission
}

// Status is the worst of the pairs' verdicts.
func (r *Result) Status() Status {
	ranking := []Status{StatusEqual, StatusRepaired, StatusDrift, StatusError}
	worst := 0
	for _, pair := range r.Pairs {
		worst = max(worst, slices.Index(ranking, pair.Status))
	}
	return ranking[worst]
}

// Close frees the memory and the temporary files behind [PairResult.Rows].
func (r *Result) Close() {
	for _, pair := range r.Pairs {
		if pair.found != nil {
			pair.found.release()
		}
	}
}

// Park moves the listed rows from memory to temporary files, unless they are
// few. It is for a result that must wait while others are made.
func (r *Result) Park() error {
	const few = 4 << 20
	for _, pair := range r.Pairs {
		if pair.rows == nil || pair.found == nil {
			continue
		}
		for _, spool := range []*sorter{pair.found.differences, pair.found.equals} {
			if spool.memory.used.Load() <= few {
				return nil
			}
			if err := spool.park(); err != nil {
				return err
			}
		}
	}
	return nil
}

// PairResult is the outcome for one pair.
type PairResult struct {
	Summary
	// Err is the cause of [StatusError].
	Err error
	// Columns describes the cells of each [Finding], under the names they were matched by.
	Columns []Column
	// KeyColumns holds the positions in Columns of the key.
	KeyColumns []int
	// Rejections holds the first of the rows that the target would not take.
	Rejections []Rejection

	rows  iter.Seq2[Finding, error]
	found *findings
}

// Rows yields the rows that [Pair.Which] and [Pair.Limit] ask for, in key
// order, with masked values hidden. It may be called more than once.
func (r *PairResult) Rows() iter.Seq2[Finding, error] {
	if r.rows == nil {
		return func(func(Finding, error) bool) {}
	}
	return r.rows
}

// Finding is one listed row. Its slices are valid until the next is yielded.
type Finding struct {
	// Status is [Missing], [Extra], [Changed] or [Equal].
	Status Drift
	// Source and Target are nil for the side that lacks the row.
	Source, Target value.Cells
	// Changed holds the positions of the columns that differ.
	Changed []int
}

// Present is the source's row, or the target's where the source has none.
func (f Finding) Present() value.Cells {
	if f.Source != nil {
		return f.Source
	}
	return f.Target
}

// Rejection is a row that was not written.
type Rejection struct {
	// Key has a cell for each key column, or the whole row where there is no key. Masked values are hidden.
	Key    value.Cells
	Reason string
}
