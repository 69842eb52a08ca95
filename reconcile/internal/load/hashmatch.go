package load

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/hashmatch"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

const (
	// partitions share the keys out, so that the two sides seldom wait for each other, and so that some can go to disk.
	partitions = 64
	// trialRecords is how many records may go unpaired before sifting must be seen to pay.
	trialRecords = 20_000
	// maxRepeatedKeys bounds the set of keys that are read again.
	maxRepeatedKeys = 200_000
)

// hashMatch is a first reading of two files that loads only the records which they
// do not share. As a digest does for tables, it spares the join work, and decides nothing else.
type hashMatch struct {
	fullScan FullScan
	seed     maphash.Seed
	// rows estimates those of the larger file.
	rows int64
	// scanned is set once both files have been read. From then on it is too late to give up.
	scanned bool
	// toHelper takes blocks of pairs to a further examiner.
	toHelper chan []byte
	_        cpu.CacheLinePad

	partitions         [partitions]hashmatch.Partition
	matches, unmatched atomic.Int64
	sent               [2]atomic.Int64
	// loading guards each loader, since either side may come upon a record for it.
	loading [2]sync.Mutex
	// repeats holds the hashes of the keys whose pairs were withdrawn.
	repeats   map[uint64]bool
	repeatsMu sync.Mutex
}

// hashMatch loads two files, less the records that both hold identically and once. It
// returns the number of those pairs, which stands only if the key was not misread
// and bytes do not mislead. It fails with ErrGiveUp if the files have to be loaded whole.
func (r FullScan) hashMatch(ctx context.Context) (pairs int64, err error) {
	l, memory := r.Loaders[mapping.Source].layout, r.Loaders[mapping.Source].env.Memory
	packings, alike := rawScans(ctx, l)
	a, b := l.Sides[mapping.Source].Schema.Rows, l.Sides[mapping.Target].Schema.Rows
	keys := max(a, b) / partitions
	if !alike || max(a, b) > 2*min(a, b)+trialRecords || !hashmatch.Fits(memory, keys) {
		return 0, hashmatch.ErrGiveUp
	}
	s := &hashMatch{
		fullScan: r,
		rows:     max(a, b),
		seed:     maphash.MakeSeed(),
		toHelper: make(chan []byte, 8),
		repeats:  map[uint64]bool{},
	}
	for i := range s.partitions {
		s.partitions[i].Init(memory, keys)
		defer s.partitions[i].Release()
	}
	sifters := [2]*sideMatcher{
		s.newSideMatcher(mapping.Source, packings[mapping.Source]),
		s.newSideMatcher(mapping.Target, packings[mapping.Target]),
	}
	var helper *statsCollector
	if l.Sides[mapping.Source].HasText() {
		helper = newStatsCollector(packings[mapping.Source], l.Sides[mapping.Source])
	}
	err = work.Parallel(ctx, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			return s.run(ctx, sifters)
		}
		for block := range s.toHelper {
			helper.collect(block)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, side := range l.Sides {
		for _, e := range []*statsCollector{helper, sifters[mapping.Source].collector, sifters[mapping.Target].collector} {
			if e != nil {
				side.MergeStats(e.stats)
			}
		}
	}
	return s.matches.Load() - int64(len(s.repeats)), nil
}

func (s *hashMatch) run(ctx context.Context, sifters [2]*sideMatcher) error {
	defer close(s.toHelper)
	for _, step := range []func(*sideMatcher, context.Context) error{(*sideMatcher).scan, (*sideMatcher).finishPartitions, (*sideMatcher).finish} {
		if err := s.fullScan.EachSide(
			ctx,
			func(ctx context.Context, n int) error { return step(sifters[n], ctx) },
		); err != nil {
			return err
		}
		s.scanned = true
	}
	return nil
}

// rawScans returns those of two sides, if the same bytes are the same record in both, and the same evidence.
func rawScans(ctx context.Context, l *mapping.Mapping) (packings [2]*dataset.RawScan, alike bool) {
	a, b := l.Sides[mapping.Source].Stats(), l.Sides[mapping.Target].Stats()
	if len(l.Key) == 0 || !slices.Equal(a, b) ||
		slices.ContainsFunc(l.Columns, func(c mapping.Column) bool { return slices.Contains(c.Positions, -1) }) {
		return packings, false
	}
	for n, s := range l.Sides {
		if packer, ok := s.Dataset.(dataset.RawScanner); ok {
			packings[n] = packer.RawScan(ctx, s.Selection)
		}
		if p := packings[n]; p == nil || p.Format != packings[mapping.Source].Format ||
			p.StoredKeys && (a != nil || l.FoldsKey()) {
			return packings, false
		}
	}
	return packings, true
}

// countUnmatched counts a record that is not paired, and reports whether such are still the exception.
func (s *hashMatch) countUnmatched() bool {
	return s.scanned || s.unmatched.Add(1) <= trialRecords+s.matches.Load()
}

// lowMatchRate reports whether the files seem to share few records: a good part of both has
// come, and it has made far fewer pairs than shuffled copies would.
func (s *hashMatch) lowMatchRate() bool {
	a, b := s.sent[mapping.Source].Load(), s.sent[mapping.Target].Load()
	expected := int64(float64(a) * float64(b) / float64(max(s.rows, a, b)))
	return expected > max(s.rows/25, trialRecords/4) && s.matches.Load() < expected/16
}

func (s *hashMatch) noteRepeat(hash uint64) error {
	s.repeatsMu.Lock()
	defer s.repeatsMu.Unlock()
	s.repeats[hash] = true
	if len(s.repeats) > maxRepeatedKeys {
		return hashmatch.ErrGiveUp
	}
	return nil
}
