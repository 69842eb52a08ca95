package job

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/members"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Review is [reconcile.Review] for all the pairs of a job. Its maps are by the pairs' names.
type Review struct {
	Salt     []byte
	Accepted map[string]map[reconcile.Hash]reconcile.Hash
	// Only, if set, makes the run a quick audit of some pairs, without a wait to settle. Of a pair that has keys here,
	// it needs to compare only those.
	Only map[string][]value.Cells
}

// apply returns the pairs to compare, with their parts of the review, which may be nil.
func (r *Review) apply(pairs []reconcile.Pair) []reconcile.Pair {
	if r == nil {
		return pairs
	}
	pairs = slices.DeleteFunc(pairs, func(pair reconcile.Pair) bool {
		_, named := r.Only[pair.Name]
		return r.Only != nil && !named
	})
	for i := range pairs {
		pair := &pairs[i]
		pair.Review = &reconcile.Review{Salt: r.Salt, Accepted: r.Accepted[pair.Name], Keys: r.Only[pair.Name]}
		if r.Only != nil {
			pair.Write, pair.Incremental, pair.Settle, pair.Structure = nil, nil, 0, false
			pair.Which, pair.Limit = 0, reconcile.NoRows
		}
		if pair.Review.Keys != nil {
			pair.Since, pair.MinRows = nil, 0
		}
	}
	return pairs
}

// covers reports whether any pair of a member is to be compared. The review may be nil.
func (r *Review) covers(m members.Member) bool {
	if r == nil || r.Only == nil {
		return true
	}
	for pair := range r.Only {
		if m.Owns(pair) {
			return true
		}
	}
	return false
}
