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
	// partitions is the number of hash tables. With many, the two sides seldom wait for the same lock, and some
	// tables can go to disk while the rest stay in memory.
	partitions = 64
	// trialRecords is the number by which unmatched records may outnumber matches before the hash match gives up.
	trialRecords = 20_000
	// maxRepeatedKeys bounds the set of keys that are read again.
	maxRepeatedKeys = 200_000
)

// hashMatch reads two files, and loads only the records that they do not share. As a digest does for tables, it
// saves the join work, and never decides that rows differ.
type hashMatch struct {
	fullScan FullScan
	seed     maphash.Seed
	// rows estimates those of the larger file.
	rows int64
	// scanned is set once both files have been read. From then on, unmatched records are no reason to give up.
	scanned bool
	// toHelper takes blocks of matched records to a third goroutine, which collects their column statistics.
	toHelper chan []byte
	_        cpu.CacheLinePad

	partitions         [partitions]hashmatch.Partition
	matches, unmatched atomic.Int64
	// sent counts the records that each side has passed to the partitions.
	sent [2]atomic.Int64
	// loading guards each loader, since either side may come upon a record for it.
	loading [2]sync.Mutex
	// repeats holds the hashes of the keys that came again after a match, which cancels it.
	repeats   map[uint64]bool
	repeatsMu sync.Mutex
}

// hashMatch loads two files, less the records that both hold identically and once, and returns the number of those.
// The result is valid only if the key's type turns out as guessed, and both files parse their text alike. It fails
// with [hashmatch.ErrGiveUp] if the files have to be loaded whole. It leaves each side's state in matchers.
func (f FullScan) hashMatch(ctx context.Context, matchers *[2]*sideMatcher) (matches int64, err error) {
	m, memory := f.Loaders[mapping.Source].columns, f.Loaders[mapping.Source].run.Memory
	scans, alike := rawScans(ctx, m)
	a, b := m.Sides[mapping.Source].Schema.Rows, m.Sides[mapping.Target].Schema.Rows
	keys := max(a, b) / partitions
	if !alike || max(a, b) > 2*min(a, b)+trialRecords || !hashmatch.Fits(memory, keys) {
		return 0, hashmatch.ErrGiveUp
	}
	h := &hashMatch{
		fullScan: f,
		rows:     max(a, b),
		seed:     maphash.MakeSeed(),
		toHelper: make(chan []byte, 8),
		repeats:  map[uint64]bool{},
	}
	for i := range h.partitions {
		h.partitions[i].Init(memory, keys)
		defer h.partitions[i].Release()
	}
	*matchers = [2]*sideMatcher{
		h.newSideMatcher(mapping.Source, scans[mapping.Source]),
		h.newSideMatcher(mapping.Target, scans[mapping.Target]),
	}
	var helper *statsCollector
	if m.Sides[mapping.Source].HasText() {
		helper = newStatsCollector(scans[mapping.Source], m.Sides[mapping.Source])
	}
	err = work.Parallel(ctx, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			return h.run(ctx, *matchers)
		}
		for block := range h.toHelper {
			helper.collect(block)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	collectors := []*statsCollector{helper, matchers[mapping.Source].collector, matchers[mapping.Target].collector}
	for _, side := range m.Sides {
		for _, collector := range collectors {
			if collector != nil {
				side.MergeStats(collector.stats)
			}
		}
	}
	return h.matches.Load() - int64(len(h.repeats)), nil
}

// run takes both sides through each phase, and starts the next only when both have ended it.
func (h *hashMatch) run(ctx context.Context, matchers [2]*sideMatcher) error {
	defer close(h.toHelper)
	phases := []func(*sideMatcher, context.Context) error{
		(*sideMatcher).scan,
		(*sideMatcher).finishPartitions,
		(*sideMatcher).finish,
	}
	for _, phase := range phases {
		err := h.fullScan.EachSide(ctx, func(ctx context.Context, n int) error { return phase(matchers[n], ctx) })
		if err != nil {
			return err
		}
		h.scanned = true
	}
	return nil
}

// rawScans returns the raw scans of two sides. It sets alike only if they can be hash matched: there is a key, both
// have every column, and the same bytes give the same cells and the same column statistics in both.
func rawScans(ctx context.Context, m *mapping.Mapping) (scans [2]*dataset.RawScan, alike bool) {
	a, b := m.Sides[mapping.Source].Stats(), m.Sides[mapping.Target].Stats()
	if len(m.Key) == 0 || !slices.Equal(a, b) ||
		slices.ContainsFunc(m.Columns, func(c mapping.Column) bool { return slices.Contains(c.Positions, -1) }) {
		return scans, false
	}
	for n, side := range m.Sides {
		if scanner, ok := side.Dataset.(dataset.RawScanner); ok {
			scans[n] = scanner.RawScan(ctx, side.Selection)
		}
		scan := scans[n]
		if scan == nil || scan.Format != scans[mapping.Source].Format {
			return scans, false
		}
		// A key in its stored form is hashed as it is, so it cannot be parsed, trimmed or case folded.
		if scan.StoredKeys && (a != nil || m.FoldsKey()) {
			return scans, false
		}
	}
	return scans, true
}

// countUnmatched counts an unmatched record, and reports whether the hash match is still worth going on with.
func (h *hashMatch) countUnmatched() bool {
	return h.scanned || h.unmatched.Add(1) <= trialRecords+h.matches.Load()
}

// lowMatchRate reports whether the files seem to share few records: a good part of both has been read, and has made
// far fewer matches than two shuffled copies of one file would have.
func (h *hashMatch) lowMatchRate() bool {
	a, b := h.sent[mapping.Source].Load(), h.sent[mapping.Target].Load()
	expected := int64(float64(a) * float64(b) / float64(max(h.rows, a, b)))
	return expected > max(h.rows/25, trialRecords/4) && h.matches.Load() < expected/16
}

// noteRepeat records a key whose records must be read again, and gives up if there are too many.
func (h *hashMatch) noteRepeat(hash uint64) error {
	h.repeatsMu.Lock()
	defer h.repeatsMu.Unlock()
	h.repeats[hash] = true
	if len(h.repeats) > maxRepeatedKeys {
		return hashmatch.ErrGiveUp
	}
	return nil
}
