package reconcile

import (
	"iter"

	"github.com/reconcile/reconcile/reconcile/drift"
)

// How differences are recognised from run to run.
type (
	// Review has a pair's accepted differences, and the salt of its hashes.
	Review = drift.Review
	// Hash stands for a key or for rows.
	Hash = drift.Hash
	// Difference is a key whose rows are drift.
	Difference = drift.Difference
	// Sighting is what a run has found of an accepted key.
	Sighting = drift.Sighting
	// Trend compares a pair's drift with that of earlier runs.
	Trend = drift.Trend
)

// Differences yields, in key order, the keys that still have rows of some kinds after the run's writes. It heeds
// neither [Pair.Which] nor [Pair.Limit], hides masked values, and yields none without [Pair.Review].
func (r *PairResult) Differences(kinds Drift) iter.Seq2[Difference, error] {
	if r.remaining == nil {
		return func(func(Difference, error) bool) {}
	}
	return r.remaining(kinds)
}
