package reconcile

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sort"
)

// mark is a place in a sorted run, beside the start of the key that is there.
// Marks are about [maxBlock] bytes apart.
type mark struct {
	key []byte
	at  int64
}

func newMark(key []byte, at int64) mark {
	const keptBytes = 64
	return mark{bytes.Clone(key[:min(len(key), keptBytes)]), at}
}

// seek returns the last place before which every key is less than from, which is a mark's key or nil.
func seek(marks []mark, from []byte) int64 {
	if i := sort.Search(len(marks), func(i int) bool { return bytes.Compare(marks[i].key, from) >= 0 }); i > 0 {
		return marks[i-1].at
	}
	return 0
}

// marks has a mark for each block, at a position in the index or else at a block's number.
func (s *sorter) marks() []mark {
	marks := make([]mark, len(s.blocks))
	for i, block := range s.blocks {
		at := i
		if s.order != nil {
			at = i * len(s.order) / len(s.blocks)
			block = s.blocks[s.order[at].block][s.order[at].offset:]
		}
		marks[i] = newMark(record(block).key(), int64(at))
	}
	return marks
}

// partition returns the bounds of up to n parts that hold about equal shares of
// some finished sorters. The first and the last are nil.
func partition(n int, sorters ...*sorter) [][]byte {
	const leastMarks = 16 // A smaller part is not worth a goroutine.
	if n == 1 {
		return [][]byte{nil, nil}
	}
	var marks []mark
	for _, s := range sorters {
		if marks = append(marks, s.marks()...); s.spill != nil {
			n = min(n, mergeWidth/max(len(s.spill.runs), 1)) // Each part has buffers for every run.
			for _, r := range s.spill.runs {
				marks = append(marks, r.marks...)
			}
		}
	}
	slices.SortFunc(marks, func(a, b mark) int { return bytes.Compare(a.key, b.key) })
	bounds, n := [][]byte{nil}, min(n, len(marks)/leastMarks)
	for i := 1; i < n; i++ {
		bounds = append(bounds, marks[i*len(marks)/n].key)
	}
	return append(bounds, nil)
}

// joinPart is [join] for the keys of one part of some sorters, from <= key < to.
func joinPart(ctx context.Context, sorters []*sorter, from, to []byte, visit func(key []byte, groups []group) error) error {
	streams := make([]stream, len(sorters))
	for n, s := range sorters {
		streams[n] = s.streamNear(from)
	}
	err := join(ctx, streams, func(key []byte, groups []group) error {
		if from != nil && bytes.Compare(key, from) < 0 {
			return nil
		}
		if from = nil; to != nil && bytes.Compare(key, to) >= 0 {
			return errEnough
		}
		return visit(key, groups)
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
