package cost

import (
	"testing"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/option"
)

func TestTheCheapestStrategy(t *testing.T) {
	const loopback, slowLink = 500e6, 12.5e6
	type estimate = dataset.Estimate
	for name, c := range map[string]struct {
		change    func(e *estimate)
		bandwidth float64
		want      option.Strategy
	}{
		"in order, past the cache": {func(e *estimate) { e.CacheBytes = 32 << 20 }, loopback, option.Ranges},
		"scattered, cached":        {func(e *estimate) { e.Scatter = 1 }, slowLink, option.Ranges},
		"scattered, past the cache": {
			func(e *estimate) { e.Scatter, e.CacheBytes = 1, 32<<20 }, loopback, option.Scan,
		},
		"the same, far away": {func(e *estimate) { e.Scatter, e.CacheBytes = 1, 32<<20 }, slowLink, option.Buckets},
		"too large to sort": {func(e *estimate) {
			e.Scatter, e.Rows, e.TableRows, e.Examined, e.TableBytes = 1, 1e9, 1e9, 1e9, 150e9
		}, loopback, option.Buckets},
		"8 partitions": {func(e *estimate) { e.Partitions, e.PartitionsPerRange = 8, 8 }, loopback, option.Ranges},
		"many partitions": {
			func(e *estimate) { e.Partitions, e.PartitionsPerRange = 1000, 1000 }, loopback, option.Scan,
		},
		"partitions by key": {
			func(e *estimate) { e.Partitions, e.PartitionsPerRange = 100, 1 }, loopback, option.Ranges,
		},
		"a narrow filter": {func(e *estimate) { e.Rows, e.Examined = 20e3, 20e3 }, loopback, option.Scan},
		"a wide filter":   {func(e *estimate) { e.Rows = 1.8e6 }, loopback, option.Ranges},
		"a filter on the key": {
			func(e *estimate) { e.Rows, e.Examined, e.FilterOnKey = 200e3, 200e3, true }, loopback, option.Ranges,
		},
	} {
		e := estimate{Rows: 2e6, TableRows: 2e6, Examined: 2e6, RowBytes: 110, TableBytes: 280e6, CacheBytes: 2 << 30}
		c.change(&e)
		w := Workload{Sides: [2]estimate{e, e}, Bandwidth: [2]float64{c.bandwidth, c.bandwidth}, Memory: 256 << 20}
		w.HasRanges, w.RangesHash, w.HasBuckets = true, true, true
		if got := w.Cheapest(); got != c.want {
			t.Errorf("%s: %s, at %.1f s for ranges, %.1f for buckets and %.1f for a scan",
				name, got, w.rangesTime(), w.BucketsTime(), w.ScanTime())
		}
	}
}
