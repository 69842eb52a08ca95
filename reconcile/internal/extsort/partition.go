package extsort

import (
	"bytes"
	"context"
	"slices"
	"sort"

	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// bookmark is an entry of a sparse index into sorted records: a position, and the first bytes of the key there.
// Bookmarks are about [MaxBlock] bytes apart.
type bookmark struct {
	key []byte
	at  int64
}

func newBookmark(key []byte, at int64) bookmark {
	const keptBytes = 64
	return bookmark{bytes.Clone(key[:min(len(key), keptBytes)]), at}
}

// seek returns the last place before which every key is less than from, which is a bookmark's key or nil.
func seek(bookmarks []bookmark, from []byte) int64 {
	i := sort.Search(len(bookmarks), func(i int) bool { return bytes.Compare(bookmarks[i].key, from) >= 0 })
	if i > 0 {
		return bookmarks[i-1].at
	}
	return 0
}

// bookmarks returns as many bookmarks as there are blocks in memory. Their positions are in s.order, or are the numbers
// of blocks if the records came in order.
func (s *Sorter) bookmarks() []bookmark {
	bookmarks := make([]bookmark, len(s.blocks))
	for i, block := range s.blocks {
		at := i
		if s.order != nil {
			at = i * len(s.order) / len(s.blocks)
			block = s.blocks[s.order[at].block][s.order[at].offset:]
		}
		bookmarks[i] = newBookmark(Record(block).Key(), int64(at))
	}
	return bookmarks
}

// Partition divides the keys of some finished sorters into up to n parts of about equal size, for [JoinPart] to join
// in parallel. Part i runs from bound i to bound i+1. The first and the last bound are nil, which is open.
func Partition(n int, sorters ...*Sorter) [][]byte {
	const minBookmarks = 16 // A smaller part is not worth a goroutine.
	if n == 1 {
		return [][]byte{nil, nil}
	}
	var bookmarks []bookmark
	for _, s := range sorters {
		bookmarks = append(bookmarks, s.bookmarks()...)
		if s.spill != nil {
			n = min(n, mergeWidth/max(len(s.spill.runs), 1)) // Each part has buffers for every run.
			for _, r := range s.spill.runs {
				bookmarks = append(bookmarks, r.bookmarks...)
			}
		}
	}
	slices.SortFunc(bookmarks, func(a, b bookmark) int { return bytes.Compare(a.key, b.key) })
	bounds := [][]byte{nil}
	n = min(n, len(bookmarks)/minBookmarks)
	for i := 1; i < n; i++ {
		bounds = append(bounds, bookmarks[i*len(bookmarks)/n].key)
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
