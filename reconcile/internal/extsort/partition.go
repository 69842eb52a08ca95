package extsort

import (
	"bytes"
	"context"
	"slices"
	"sort"

	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// bookmark is a place in a sorted run, beside the start of the key that is there.
// Marks are about [MaxBlock] bytes apart.
type bookmark struct {
	key []byte
	at  int64
}

func newBookmark(key []byte, at int64) bookmark {
	const keptBytes = 64
	return bookmark{bytes.Clone(key[:min(len(key), keptBytes)]), at}
}

// seek returns the last place before which every key is less than from, which is a mark's key or nil.
func seek(marks []bookmark, from []byte) int64 {
	if i := sort.Search(len(marks), func(i int) bool { return bytes.Compare(marks[i].key, from) >= 0 }); i > 0 {
		return marks[i-1].at
	}
	return 0
}

// marks has a mark for each block, at a position in the index or else at a block's number.
func (s *Sorter) marks() []bookmark {
	marks := make([]bookmark, len(s.blocks))
	for i, block := range s.blocks {
		at := i
		if s.order != nil {
			at = i * len(s.order) / len(s.blocks)
			block = s.blocks[s.order[at].block][s.order[at].offset:]
		}
		marks[i] = newBookmark(Record(block).Key(), int64(at))
	}
	return marks
}

// Partition returns the bounds of up to n parts that hold about equal shares of
// some finished sorters. The first and the last are nil.
func Partition(n int, sorters ...*Sorter) [][]byte {
	const leastMarks = 16 // A smaller part is not worth a goroutine.
	if n == 1 {
		return [][]byte{nil, nil}
	}
	var marks []bookmark
	for _, s := range sorters {
		marks = append(marks, s.marks()...)
		if s.spill != nil {
			n = min(n, mergeWidth/max(len(s.spill.runs), 1)) // Each part has buffers for every run.
			for _, r := range s.spill.runs {
				marks = append(marks, r.marks...)
			}
		}
	}
	slices.SortFunc(marks, func(a, b bookmark) int { return bytes.Compare(a.key, b.key) })
	bounds, n := [][]byte{nil}, min(n, len(marks)/leastMarks)
	for i := 1; i < n; i++ {
		bounds = append(bounds, marks[i*len(marks)/n].key)
	}
	return append(bounds, nil)
}

// JoinPart is [Join] for the keys of one part of some sorters, from <= key < to.
func JoinPart(
	ctx context.Context,
	sorters []*Sorter,
	from, to []byte,
	visit func(key []byte, groups []Group) error,
) error {
	streams := make([]Stream, len(sorters))
	for n, s := range sorters {
		streams[n] = s.streamNear(from)
	}
	err := Join(ctx, streams, func(key []byte, groups []Group) error {
		if from != nil && bytes.Compare(key, from) < 0 {
			return nil
		}
		from = nil
		if to != nil && bytes.Compare(key, to) >= 0 {
			return work.ErrStop
		}
		return visit(key, groups)
	})
	return work.IgnoreStop(err)
}
