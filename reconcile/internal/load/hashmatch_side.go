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

// sideMatcher is the state of one side's goroutine in a [hashMatch]. It is also the [hashmatch.Output] for the
// batches that this goroutine adds, and so receives records of both sides.
type sideMatcher struct {
	match *hashMatch
	keyEncoder
	// n is the side's position: source or target.
	n       int
	raw     *dataset.RawScan
	decode  func([]byte) value.Cells
	batches [partitions]hashmatch.Batch
	// collector is nil where no text is to be typed. uncollected holds the latest matched records, which are not yet
	// in any statistics.
	collector   *statsCollector
	uncollected []byte
	// matched counts the matches that are not yet added to the shared total.
	matched int64
	seen    seenKeys
	_       cpu.CacheLinePad
}

func (h *hashMatch) newSideMatcher(n int, scan *dataset.RawScan) *sideMatcher {
	loader := h.fullScan.Loaders[n]
	s := &sideMatcher{
		match:      h,
		keyEncoder: newKeyEncoder(loader.columns, loader.side),
		n:          n,
		raw:        scan,
		decode:     scan.NewDecoder(),
		seen:       seenKeys{dropped: h.rows > keptMatchRows || h.fullScan.Matched == nil},
	}
	loader.clear()
	if loader.side.HasText() {
		s.collector = newStatsCollector(scan, loader.side)
	}
	return s
}

// scan passes the side's records to the partitions.
func (s *sideMatcher) scan(ctx context.Context) error {
	loader := s.match.fullScan.Loaders[s.n]
	err := s.raw.Scan(ctx, func(key value.Cells, record []byte) error {
		if s.match.fullScan.NeedsKeys && !s.hasWholeKey(key) {
			return hashmatch.ErrGiveUp
		}
		if loader.read == 0 {
			loader.columns.Observe(loader.side, s.decode(record)) // For the guess at the key's type.
		}
		if err := loader.count(ctx, record); err != nil {
			return err
		}
		hash := s.hash(key)
		i := int(hash % partitions)
		if s.batches[i].Add(s.n, hash, record) {
			return s.send(i)
		}
		return nil
	})
	for i := 0; i < partitions && err == nil; i++ {
		err = s.send(i)
	}
	return err
}

func (s *sideMatcher) hasWholeKey(key value.Cells) bool {
	for _, v := range key.All() {
		if s.side.IsMissingKey(v) {
			return false
		}
	}
	return true
}

// hash is the same for keys that the join takes to be equal.
func (s *sideMatcher) hash(key value.Cells) uint64 {
	if s.raw.StoredKeys {
		return maphash.Bytes(s.match.seed, key)
	}
	var v value.Value
	s.key = s.key[:0]
	for _, i := range s.columns.Key {
		v, key = key.Next()
		s.addToKey(i, v)
	}
	s.seen.observe(s.key)
	return maphash.Bytes(s.match.seed, s.key)
}

// send passes the batch for partition i to that partition.
func (s *sideMatcher) send(i int) error {
	s.match.sent[s.n].Add(int64(s.batches[i].Len()))
	err := s.match.partitions[i].Add(&s.batches[i], s)
	s.reportMatches()
	if err == nil && s.match.lowMatchRate() {
		return hashmatch.ErrGiveUp
	}
	return err
}

func (s *sideMatcher) reportMatches() {
	s.match.matches.Add(s.matched)
	s.matched = 0
}

// finishPartitions finishes this side's half of the partitions. Those in memory come first, which makes room for the
// spilled ones.
func (s *sideMatcher) finishPartitions(ctx context.Context) error {
	defer s.reportMatches()
	for _, spilled := range []bool{false, true} {
		for i := s.n; i < partitions; i += len(s.match.fullScan.Loaders) {
			p := &s.match.partitions[i]
			if ctx.Err() == nil && p.Spilled() == spilled {
				if err := p.Finish(s); err != nil {
					return err
				}
			}
		}
	}
	return context.Cause(ctx)
}

// finish loads the records of the keys that repeat, which takes a second scan, and sorts the side's rows.
func (s *sideMatcher) finish(ctx context.Context) error {
	s.flushStats()
	if len(s.match.repeats) > 0 {
		err := s.raw.Scan(ctx, func(key value.Cells, record []byte) error {
			if s.match.repeats[s.hash(key)] {
				return s.Unmatched(s.n, record)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return s.match.fullScan.Loaders[s.n].Finish(ctx)
}

// Matched implements [hashmatch.Output]. It counts the match, and queues the record for the column statistics, since
// its text bears on the columns' types like any other.
func (s *sideMatcher) Matched(record []byte) {
	s.matched++
	s.seen.addMatch(record)
	if s.collector == nil {
		return
	}
	size := extsort.RecordHeader + len(record)
	if cap(s.uncollected)-len(s.uncollected) < size {
		s.flushStats()
		s.uncollected = extsort.NewBlock(max(extsort.PipeBlock, size))
	}
	s.uncollected = extsort.AppendRecord(s.uncollected, nil, record)
}

// flushStats has the queued records added to the statistics: by the helper goroutine, or here if that is busy. The
// helper is needed where the files are in the same order. The side that is behind then completes every match, and
// would fall further behind if it also did this work.
func (s *sideMatcher) flushStats() {
	if s.uncollected == nil {
		return
	}
	select {
	case s.match.toHelper <- s.uncollected:
	default:
		s.collector.collect(s.uncollected)
	}
	s.uncollected = nil
}

// Unmatched implements [hashmatch.Output]. It decodes the record, and adds it to its own side's loader.
func (s *sideMatcher) Unmatched(side int, record []byte) error {
	if !s.match.countUnmatched() {
		return hashmatch.ErrGiveUp
	}
	cells := s.decode(record)
	s.match.loading[side].Lock()
	defer s.match.loading[side].Unlock()
	return s.match.fullScan.Loaders[side].take(cells)
}

// Repeated implements [hashmatch.Output].
func (s *sideMatcher) Repeated(hash uint64) error { return s.match.noteRepeat(hash) }
