package sizer

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// A range holds defaultChunkRows rows, or fewer if they would pass rangeBytes.
	defaultChunkRows = 1000
	rangeBytes       = 256 << 10
	// fetchBytes is about the size of the rows that one statement fetches.
	fetchBytes = 3 << 20
	// statementTime is short enough not to disturb a busy server, and long enough to be worth the round trip.
	statementTime = 500 * time.Millisecond
	// A statement covers at most firstStatementRows at first, and never more than maxStatementRows or maxRanges.
	firstStatementRows = 16_000
	maxStatementRows   = 128_000
	maxRanges          = 256
	// assumedRowBytes stands in where the dataset has no estimate.
	assumedRowBytes = 128
)

// Sizer sizes ranges and statements from how the earlier ones went. It is safe for concurrent use.
type Sizer struct {
	mu sync.Mutex
	// fixedChunkRows is the user's number of rows in a range, or 0.
	fixedChunkRows int
	// rowBytes estimates the size of a row.
	rowBytes int
	// statementRows is the number of rows that the next statement should cover, and maxRows caps it.
	statementRows, maxRows int
	// maxRanges caps the ranges that are asked for at once.
	maxRanges int
	// growth is the most by which statementRows is multiplied from one statement to the next.
	growth float64
	// differing is the recent share of ranges that differed.
	differing float64
}

// New returns a sizer for one table. A positive fixedChunkRows fixes the rows in a range. rowBytes estimates a row's
// size, and is 0 if unknown. A limiter, which may be nil, keeps statements within its burst.
func New(fixedChunkRows int, rowBytes int64, limiter *rate.Limiter) *Sizer {
	s := &Sizer{
		fixedChunkRows: max(fixedChunkRows, 0),
		rowBytes:       cmp.Or(int(rowBytes), assumedRowBytes),
		maxRows:        maxStatementRows,
		maxRanges:      maxRanges,
		growth:         1.5,
	}
	if limiter != nil {
		s.maxRows = min(s.maxRows, limiter.Burst())
	}
	s.statementRows = min(firstStatementRows, s.maxRows, max(fetchBytes/s.rowBytes, 1))
	return s
}

// ForKeys is [New] for statements that read a table's keys alone, which are larger and grow faster. A single worker
// asks for more ranges at once, since one server idles each time it waits for the other.
func ForKeys(fixedChunkRows, workers int, limiter *rate.Limiter) *Sizer {
	const keyBytes = 16
	s := New(fixedChunkRows, keyBytes, limiter)
	if workers == 1 {
		s.maxRanges *= 4
	}
	if limiter == nil {
		s.maxRows = s.maxRanges * defaultChunkRows
	}
	s.statementRows, s.growth = min(4*firstStatementRows, s.maxRows), 4
	return s
}

// StartWithin limits the rows of the first statement.
func (s *Sizer) StartWithin(rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statementRows = min(s.statementRows, rows)
}

// RowBytes is the estimate of a row's size.
func (s *Sizer) RowBytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(s.rowBytes)
}

// ChunkRows is the number of rows in a range.
func (s *Sizer) ChunkRows() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.fixedChunkRows, max(min(defaultChunkRows, rangeBytes/s.rowBytes, s.maxRows), 1))
}

// RangesPerStatement is how many ranges of chunkRows rows one statement should cover. It is at least 1.
func (s *Sizer) RangesPerStatement(chunkRows int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return min(max(s.statementRows/chunkRows, 1), s.maxRanges)
}

// RangesPerFetch is how many ranges of chunkRows rows can be fetched together and still be small in memory. It is at
// least 1.
func (s *Sizer) RangesPerFetch(chunkRows int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(fetchBytes/s.rowBytes/chunkRows, 1)
}

// DigestsHelp reports whether enough ranges agree for hashing to save work.
func (s *Sizer) DigestsHelp() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.differing < 0.5
}

// ObserveStatement records how long a statement took for some rows. Later statements grow step by step, but shrink
// at once.
func (s *Sizer) ObserveStatement(rows int, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fitting := float64(rows) * float64(statementTime) / float64(max(took, time.Microsecond))
	s.statementRows = max(int(min(fitting, float64(s.statementRows)*s.growth+1, float64(s.maxRows))), 1)
}

// ObserveScanBatch records a write batch that needed a full scan of the source: scan is the time of that scan, and
// took the time of the rest. Later batches are sized so that scans take at most a third of the time.
func (s *Sizer) ObserveScanBatch(rows int, took, scan time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := max(statementTime, 2*scan)
	s.statementRows = max(int(float64(rows)*float64(wanted)/float64(max(took, time.Millisecond))), 1)
}

// ObserveRows records the total size of some rows. The estimate of a row's size rises at once, but falls by at most
// half each time.
func (s *Sizer) ObserveRows(rows, bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if rows > 0 && bytes > 0 {
		s.rowBytes = max(int(bytes/rows), s.rowBytes/2, 1)
	}
}

// ObserveDrift records how many of a statement's ranges differed. It is weighted by the number of ranges, so that a
// small statement cannot change the answer of [Sizer.DigestsHelp].
func (s *Sizer) ObserveDrift(differing, ranges int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	const history = 8
	s.differing = (s.differing*history + float64(differing)) / float64(history+ranges)
}

// BatchRows is the number of rows to write in one transaction.
func (s *Sizer) BatchRows() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(s.statementRows)
}
