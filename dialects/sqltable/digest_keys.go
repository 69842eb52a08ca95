package sqltable

import (
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// everyInteger is the [dataset.Digest.Sum] of a range that has as many distinct integers as fit into it.
const everyInteger = "every integer"

// selectsOnlyIntegerKey reports whether the rows of the view are distinct integers.
func (v *View) selectsOnlyIntegerKey() bool {
	ownRows := v.Relation.Only == "" || v.From == v.Relation.Only
	return len(v.Columns) == 1 && len(v.Key) == 1 && v.Key[0].Type.IntegerBits > 0 && !v.Key[0].MixedKinds && ownRows &&
		slices.ContainsFunc(v.Relation.Indexes, func(index Index) bool {
			return index.Primary && v.keyHas(index.Columns)
		})
}

// keyDigests is [rangeReader.Digests] for distinct integers. Counting them takes half as long as hashing them, and
// proves as much where a range has no gap. So it counts first, for as long as most ranges have none.
func (r *rangeReader) keyDigests(ctx context.Context, ranges []dataset.Range, chunkRows int) ([]dataset.Digest, error) {
	spec := r.spec
	spec.CountOnly = !r.gaps.Load()
	digests, err := r.digests(ctx, spec, ranges, chunkRows)
	if err != nil {
		return nil, err
	}
	var withGaps []dataset.Range
	var positions []int
	for i, keys := range ranges {
		digests[i].Keys = keysIfFull(keys, digests[i].Rows)
		if digests[i].Keys != nil {
			digests[i].Sum = everyInteger
		} else {
			withGaps, positions = append(withGaps, keys), append(positions, i)
		}
	}
	r.gaps.Store(len(withGaps) > len(ranges)/2)
	// A few ranges with gaps are left unproved. Fetching their keys costs about as much as a statement to hash them.
	const few = 20
	if !spec.CountOnly || len(withGaps) <= len(ranges)/few {
		return digests, nil
	}
	hashed, err := r.digests(ctx, r.spec, withGaps, chunkRows)
	for i, digest := range hashed {
		digests[positions[i]] = digest
	}
	return digests, err
}

// keysIfFull returns the keys of a range if it has as many rows as fit into it, and otherwise nil.
func keysIfFull(keys dataset.Range, rows int64) dataset.KeySet {
	if keys.From == nil || keys.To == nil {
		return nil
	}
	from, fromOK := integer(keys.From.At(0))
	to, toOK := integer(keys.To.At(0))
	if !fromOK || !toOK || rows != to-from {
		return nil
	}
	return dataset.KeySet{{from, to - 1}}
}
