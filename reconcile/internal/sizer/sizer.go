package sizer

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// What the pace aims for. A statement is short enough to be a guest on a busy
// server, and long enough to be worth its round trip.
const (
	defaultChunkRows   = 1000
	rangeBytes         = 256 << 10
	fetchBytes         = 3 << 20
	statementTime      = 500 * time.Millisecond
	firstStatementRows = 16_000
	maxStatementRows   = 128_000
	maxRanges          = 256
	assumedRowBytes    = 128
)

// Sizer sizes ranges and statements from how the earlier ones went.
type Sizer struct {
	mu sync.Mutex
	// fixedChunkRows is the user's number of rows in a range, or 0.
	fixedChunkRows         int
	rowBytes               int
	statementRows, maxRows int
	// differing is the recent share of ranges that differed.
	differing float64
}

func New(fixedStep int, rowBytes int64, limiter *rate.Limiter) *Sizer {
	p := &Sizer{
		fixedChunkRows: max(fixedStep, 0),
		rowBytes:       cmp.Or(int(rowBytes), assumedRowBytes),
		maxRows:        maxStatementRows,
	}
	if limiter != nil {
		p.maxRows = min(p.maxRows, limiter.Burst())
	}
	p.statementRows = min(firstStatementRows, p.maxRows, max(fetchBytes/p.rowBytes, 1))
	return p
}

// ChunkRows is the number of rows in a range.
func (p *Sizer) ChunkRows() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.fixedChunkRows, max(min(defaultChunkRows, rangeBytes/p.rowBytes, p.maxRows), 1))
}

func (p *Sizer) RangesPerStatement(step int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return min(max(p.statementRows/step, 1), maxRanges)
}

// RangesPerFetch keeps the rows of one fetch small in memory.
func (p *Sizer) RangesPerFetch(step int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(fetchBytes/p.rowBytes/step, 1)
}

// DigestsHelp reports whether enough ranges agree for hashing to save work.
func (p *Sizer) DigestsHelp() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.differing < 0.5
}

// ObserveStatement grows statements by at most half again, and shrinks them at once.
func (p *Sizer) ObserveStatement(rows int, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fitting := float64(rows) * float64(statementTime) / float64(max(took, time.Microsecond))
	p.statementRows = max(int(min(fitting, float64(p.statementRows)*1.5+1, float64(p.maxRows))), 1)
}

// ObserveScanBatch sizes the batches that each cost a scan of the source, so that the scans take a third of the time.
func (p *Sizer) ObserveScanBatch(rows int, took, scan time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.statementRows = max(
		int(float64(rows)*float64(max(statementTime, 2*scan))/float64(max(took, time.Millisecond))),
		1,
	)
}

// ObserveRows follows rows that grow at once, and rows that shrink by halves.
func (p *Sizer) ObserveRows(rows, bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if rows > 0 && bytes > 0 {
		p.rowBytes = max(int(bytes/rows), p.rowBytes/2, 1)
	}
}

// ObserveDrift weighs what a statement found by its number of ranges, so that a few cannot turn the choice.
func (p *Sizer) ObserveDrift(differing, ranges int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	const history = 8
	p.differing = (p.differing*history + float64(differing)) / float64(history+ranges)
}

// BatchRows is the number of rows to write in one transaction.
func (p *Sizer) BatchRows() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return int64(p.statementRows)
}
