package load

import (
	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/infer"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// statsCollector gathers the column statistics of the records that two files share, which no loader sees. Each
// goroutine has its own.
type statsCollector struct {
	decode func([]byte) value.Cells
	stats  []infer.ColumnStats
	_      cpu.CacheLinePad
}

func newStatsCollector(scan *dataset.RawScan, s *mapping.Side) *statsCollector {
	return &statsCollector{decode: scan.NewDecoder(), stats: s.Stats()}
}

// collect takes a block of raw records, and frees it.
func (c *statsCollector) collect(block []byte) {
	for rest := block; len(rest) > 0; {
		r := extsort.FirstRecord(rest)
		infer.Observe(c.stats, c.decode(r.Cells()))
		rest = rest[len(r):]
	}
	extsort.FreeBlock(block)
}
