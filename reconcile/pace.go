package reconcile

import (
	"cmp"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// What the pace aims for. A statement is short enough to be a guest on a busy
// server, and long enough to be worth its round trip.
const (
	defaultStep        = 1000
	rangeBytes         = 256 << 10
	fetchBytes         = 3 << 20
	statementTime      = 500 * time.Millisecond
	firstStatementRows = 16_000
	mostStatementRows  = 128_000
	mostRanges         = 256
	assumedRowBytes    = 128
)

// pace sizes ranges and statements from how the earlier ones went.
type pace struct {
	mu sync.Mutex
	// fixedStep is the user's number of rows in a range, or 0.
	fixedStep               int
	rowBytes                int
	statementRows, mostRows int
	// differing is the recent share of ranges that differed.
	differing float64
}

func newPace(fixedStep int, rowBytes int64, limiter *rate.Limiter) *pace {
	p := &pace{fixedStep: max(fixedStep, 0), rowBytes: cmp.Or(int(rowBytes), assumedRowBytes), mostRows: mostStatementRows}
	if limiter != nil {
		p.mostRows = min(p.mostRows, limiter.Burst())
	}
	p.statementRows = min(firstStatementRows, p.mostRows, max(fetchBytes/p.rowBytes, 1))
	return p
}

// step is the number of rows in a range.
func (p *pace) step() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.fixedStep, max(min(defaultStep, rangeBytes/p.rowBytes, p.mostRows), 1))
}

func (p *pace) rangesPerStatement(step int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return min(max(p.statementRows/step, 1), mostRanges)
}

// rangesPerFetch keeps the rows of one fetch small in memory.
func (p *pace) rangesPerFetch(step int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(fetchBytes/p.rowBytes/step, 1)
}

// digestsPay reports whether enough ranges agree for hashing to save work.
func (p *pace) digestsPay() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.differing < 0.5
}

// sawStatement grows statements by at most half again, and shrinks them at once.
func (p *pace) sawStatement(rows int, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fitting := float64(rows) * float64(statementTime) / float64(max(took, time.Microsecond))
	p.statementRows = max(int(min(fitting, float64(p.statementRows)*1.5+1, float64(p.mostRows))), 1)
}

// sawScanBatch sizes the batches that each cost a scan of the source, so that the scans take a third of the time.
func (p *pace) sawScanBatch(rows int, took, scan time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.statementRows = max(int(float64(rows)*float64(max(statementTime, 2*scan))/float64(max(took, time.Millisecond))), 1)
}

// sawRows follows rows that grow at once, and rows that shrink by halves.
func (p *pace) sawRows(rows, bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if rows > 0 && bytes > 0 {
		p.rowBytes = max(int(bytes/rows), p.rowBytes/2, 1)
	}
}

// sawDrift weighs what a statement found by its number of ranges, so that a few cannot turn the choice.
func (p *pace) sawDrift(differing, ranges int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	const history = 8
	p.differing = (p.differing*history + float64(differing)) / float64(history+ranges)
}
