package tally

import (
	"cmp"
	"context"
	"time"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/repair"
)

// Tally is what a run knows of one pair.
type Tally struct {
	// Before is the comparison that was made before any write.
	Before *diff.Comparison
	// Outcome is nil if no repair has run.
	Outcome *repair.Outcome
	// After is the comparison that was made after the run's writes, or nil.
	After *diff.Comparison
}

// Kinds lists the kinds of drift.
var Kinds = []drift.Kind{drift.Missing, drift.Changed, drift.Extra, drift.SchemaDrift, drift.InFlight}

// leftByWrites returns the drift that was found, less what the run knows it has repaired.
func (t Tally) leftByWrites() drift.Amounts {
	left := t.Before.Amounts()
	if t.Outcome != nil {
		for _, kind := range Kinds {
			*left.Of(kind) -= *t.Outcome.Repaired.Of(kind)
		}
	}
	return left
}

// Left returns the drift that is left. Rows that a live source has gained by the second comparison are left to the next
// run, as they are without one. sameDatabase is set if a trigger of the target may have added them.
func (t Tally) Left(sameDatabase bool) drift.Amounts {
	expected := t.leftByWrites()
	if t.After == nil {
		return expected
	}
	found, counts, rows := t.After.Amounts(), t.After.Counts(), t.expectedRows()
	gained := counts.Source - rows[mapping.Source]
	targetAsExpected := counts.Target == rows[mapping.Target] && found.Extra <= expected.Extra
	if gained > 0 && targetAsExpected && !sameDatabase {
		found.Missing = max(found.Missing-gained, min(found.Missing, expected.Missing))
	}
	return found
}

// expectedRows returns the number of rows that each side has if nothing has changed it that the run does not know of.
func (t Tally) expectedRows() [2]int64 {
	counts := t.Before.Counts()
	if t.Outcome == nil {
		return [2]int64{counts.Source, counts.Target}
	}
	return [2]int64{counts.Source + t.Outcome.Growth[mapping.Source], counts.Target + t.Outcome.Growth[mapping.Target]}
}

// ChangedOtherwise reports whether a side has been altered or has lost rows, as by
// TRUNCATE, or whether an update took a row out of the target's filter.
func (t Tally) ChangedOtherwise(ctx context.Context, asOf time.Time) (bool, error) {
	if t.Outcome.LeftFilter > 0 {
		return true, nil
	}
	altered, err := t.Before.Altered(ctx, asOf)
	if altered || err != nil {
		return altered, err
	}
	if coverage := t.Before.Coverage(); coverage.ChangeColumn != "" || !coverage.PassBegan.IsZero() {
		return false, nil // The counts are not those of the tables as this run found them.
	}
	expected := t.expectedRows()
	if recent, windowed := t.Before.RecentTargetRows(); windowed {
		// Only recent rows are counted. A row that is written takes its time from the source.
		writes := t.Outcome.Writes
		expected = [2]int64{writes.Inserted, recent + writes.Inserted - writes.Updated - writes.Deleted}
	}
	return t.Before.HasFewerRows(ctx, expected)
}

// Repairs tells which of the pair's differences its writes have done away with. keysKnown is set
// unless the keys of rejected rows are masked.
func (t Tally) Repairs(keysKnown bool) (r diff.Repairs) {
	if t.After != nil {
		r.SideEffects = t.After.Amounts().Total() > t.leftByWrites().Total()
	}
	o := t.Outcome
	if o == nil || o.Planned {
		return r
	}
	r.Wrote = o.Writes.Inserted+o.Writes.Updated > 0
	allKnown := int64(len(o.Rejections)) == o.Writes.Rejected && keysKnown
	left := t.leftByWrites()
	for _, kind := range []drift.Kind{drift.Missing, drift.Changed, drift.Extra} {
		if rows := *left.Of(kind); rows == 0 || allKnown && rows == *o.Unwritten.Of(kind) {
			r.Kinds |= kind
		}
	}
	if allKnown {
		for _, rejection := range o.Rejections {
			r.Rejected = append(r.Rejected, rejection.Key)
		}
	}
	return r
}

// Count divides the drift that is left into what counts for the status and what does not.
// A write that was rejected or only planned counts whatever its kind.
func Count(left, unwritten drift.Amounts, failOn drift.Kind) (counted int64, notCounted drift.Amounts) {
	for _, kind := range Kinds {
		amount := *left.Of(kind)
		if cmp.Or(failOn, ^drift.InFlight)&kind == 0 {
			amount = *unwritten.Of(kind)
		}
		counted += amount
		*notCounted.Of(kind) = max(*left.Of(kind)-amount, 0)
	}
	return counted, notCounted
}

// CreditSkipped is for a repair of some kinds of rows, after a comparison of the keys alone. It counts as skipped the
// keys that had come to be on both sides, or on neither, by the time that their whole rows were read.
func CreditSkipped(outcome *repair.Outcome, kinds drift.Kind, byKeys, byRows drift.Amounts) {
	for _, kind := range []drift.Kind{drift.Missing, drift.Extra} {
		if kinds&kind != 0 && !outcome.Planned {
			arrived := max(*byKeys.Of(kind)-*byRows.Of(kind), 0)
			*outcome.Repaired.Of(kind) += arrived
			outcome.Writes.Skipped += arrived
		}
	}
}
