package load

import (
	"context"
	"hash/maphash"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/hashmatch"
	"github.com/reconcile/reconcile/reconcile/value"
)

// sideMatcher is one side's goroutine in a [hashMatch], and the outlet of the sieves that it works on.
type sideMatcher struct {
	match *hashMatch
	keyEncoder
	n       int
	raw     *dataset.RawScan
	decode  func([]byte) value.Cells
	batches [partitions]hashmatch.Batch
	// collector is nil where no text is to be typed. Unexamined holds the latest pairs.
	collector   *statsCollector
	uncollected []byte
	// matched counts those that the sifting does not know of yet.
	matched int64
	_       cpu.CacheLinePad
}

func (s *hashMatch) newSideMatcher(n int, packing *dataset.RawScan) *sideMatcher {
	l := s.fullScan.Loaders[n]
	f := &sideMatcher{
		match:      s,
		keyEncoder: newKeyEncoder(l.layout, l.side),
		n:          n,
		raw:        packing,
		decode:     packing.NewDecoder(),
	}
	l.clear()
	if l.side.HasText() {
		f.collector = newStatsCollector(packing, l.side)
	}
	return f
}

// scan passes the side's records to the sieves.
func (f *sideMatcher) scan(ctx context.Context) error {
	l := f.match.fullScan.Loaders[f.n]
	err := f.raw.Scan(ctx, func(key value.Cells, packed []byte) error {
		if f.match.fullScan.NeedsKeys && !f.hasWholeKey(key) {
			return hashmatch.ErrGiveUp
		}
		if l.read == 0 {
			l.layout.Observe(l.side, f.decode(packed)) // For the guess at the key's type.
		}
		if err := l.count(ctx, packed); err != nil {
			return err
		}
		hash := f.hash(key)
		if i := int(hash % partitions); f.batches[i].Add(f.n, hash, packed) {
			return f.send(i)
		}
		return nil
	})
	for i := 0; i < partitions && err == nil; i++ {
		err = f.send(i)
	}
	return err
}

func (f *sideMatcher) hasWholeKey(key value.Cells) bool {
	for _, v := range key.All() {
		if f.side.IsMissingKey(v) {
			return false
		}
	}
	return true
}

// hash is the same for keys that the join takes to be equal.
func (f *sideMatcher) hash(key value.Cells) uint64 {
	if f.raw.StoredKeys {
		return maphash.Bytes(f.match.seed, key)
	}
	var v value.Value
	f.key = f.key[:0]
	for _, i := range f.layout.Key {
		v, key = key.Next()
		f.addToKey(i, v)
	}
	return maphash.Bytes(f.match.seed, f.key)
}

func (f *sideMatcher) send(i int) error {
	f.match.sent[f.n].Add(int64(f.batches[i].Len()))
	err := f.match.partitions[i].Add(&f.batches[i], f)
	f.reportMatches()
	if err == nil && f.match.lowMatchRate() {
		return hashmatch.ErrGiveUp
	}
	return err
}

func (f *sideMatcher) reportMatches() {
	f.match.matches.Add(f.matched)
	f.matched = 0
}

// finishPartitions sees to every other sieve, first to those in memory, which makes room for the rest.
func (f *sideMatcher) finishPartitions(ctx context.Context) error {
	defer f.reportMatches()
	for _, spooled := range []bool{false, true} {
		for i := f.n; i < partitions; i += len(f.match.fullScan.Loaders) {
			if s := &f.match.partitions[i]; ctx.Err() == nil && s.Spilled() == spooled {
				if err := s.Finish(f); err != nil {
					return err
				}
			}
		}
	}
	return context.Cause(ctx)
}

// finish loads the records of the keys that repeat, which takes a second reading, and sorts the side's rows.
func (f *sideMatcher) finish(ctx context.Context) error {
	f.handOver()
	if len(f.match.repeats) > 0 {
		err := f.raw.Scan(ctx, func(key value.Cells, packed []byte) error {
			if f.match.repeats[f.hash(key)] {
				return f.Unmatched(f.n, packed)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return f.match.fullScan.Loaders[f.n].Finish(ctx)
}

func (f *sideMatcher) Matched(packed []byte) {
	f.matched++
	if f.collector == nil {
		return
	}
	if size := extsort.RecordHeader + len(packed); cap(f.uncollected)-len(f.uncollected) < size {
		f.handOver()
		f.uncollected = extsort.NewBlock(max(extsort.PipeBlock, size))
	}
	f.uncollected = extsort.AppendRecord(f.uncollected, nil, packed)
}

// handOver has the latest pairs examined, by the helper unless it is busy. Where the
// files are in one order, the side that is behind completes every pair, and would fall further behind.
func (f *sideMatcher) handOver() {
	if f.uncollected == nil {
		return
	}
	select {
	case f.match.toHelper <- f.uncollected:
	default:
		f.collector.collect(f.uncollected)
	}
	f.uncollected = nil
}

func (f *sideMatcher) Unmatched(side int, packed []byte) error {
	if !f.match.countUnmatched() {
		return hashmatch.ErrGiveUp
	}
	cells := f.decode(packed)
	f.match.loading[side].Lock()
	defer f.match.loading[side].Unlock()
	return f.match.fullScan.Loaders[side].take(cells)
}

// Repeated implements [hashmatch.Output].
func (f *sideMatcher) Repeated(hash uint64) error { return f.match.noteRepeat(hash) }
