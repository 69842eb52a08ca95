package cost

import (
	"math"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/option"
)

// The costs are in seconds of one core, as "make bench" shows them. Only their ratios to each other, and to the time on
// the link, decide anything.
const (
	// A server hashes a row of a range for rowCost, and byteCost for each of its bytes.
	rowCost  = 0.3e-6
	byteCost = 7e-9
	// To send, sort and join a row costs fetchFactor times that, and to hash it for a bucket bucketFactor times.
	fetchFactor  = 1.8
	bucketFactor = 2.3
	// examineCost is for a row that is read in its stored order and passed over. indexCost is for one that is read
	// along the key's index, once to find the bounds of its range and once to hash it.
	examineCost = 0.08e-6
	indexCost   = 0.3e-6
	// scatterCost is for a row in another page than the last, and missCost for a page that is not in the server's
	// cache. That lies between the cost of the system's cache and that of a disk.
	scatterCost = 1.8e-6
	missCost    = 20e-6
	// partitionSearchCost is for each partition that is searched for a range, and partitionPlanCost for each one that
	// a statement's plan has to consider.
	partitionSearchCost = 50e-6
	partitionPlanCost   = 100e-6
	// groupCost is for each row of the search for repeated keys.
	groupCost = 0.3e-6
	// bucketsSetupCost is for the statements that buckets need on a table of any size.
	bucketsSetupCost = 0.03
)

const (
	// rangeRows and rangeStatementRows are the usual rows of a range, and of a statement of ranges.
	rangeRows          = 1000
	rangeStatementRows = 50_000
	// The bytes on the wire are these shares of the data, where every row is fetched, and where few differ.
	fetchedShare = 1.1
	rangesShare  = 0.002
	bucketsShare = 0.015
	// A scan that is past hugeScan times the memory budget counts double, as the temporary disk may not hold it.
	hugeScan = 16
	// rangesPreference is how much more ranges may cost and still be chosen. They need no temporary disk and no
	// snapshot, and can be resumed.
	rangesPreference = 1.15
)

// Workload is what is expected of a pair, from which follows the time that each strategy would take. The sides work at
// once, so the slower one counts.
type Workload struct {
	// Sides has the source's and the target's estimate.
	Sides [2]dataset.Estimate
	// Bandwidth has each side's bytes per second. 0 is a link that is no limit.
	Bandwidth [2]float64
	// Memory is the budget for rows, and RowsPerSecond each side's limit, or 0.
	Memory, RowsPerSecond float64
	// HasRanges and HasBuckets are set for the strategies that are possible, and RangesHash where ranges have digests.
	HasRanges, RangesHash, HasBuckets bool
	// FindsRepeats is set where buckets need a search for repeated keys.
	FindsRepeats bool
	// RangesSelect marks a side whose ranges go through only its selected rows.
	RangesSelect [2]bool
}

// Cheapest returns the strategy to choose.
func (w Workload) Cheapest() option.Strategy {
	scan, buckets := w.ScanTime(), w.BucketsTime()
	switch {
	case w.HasRanges && w.rangesTime() <= rangesPreference*min(scan, buckets):
		return option.Ranges
	case buckets < scan:
		return option.Buckets
	}
	return option.Scan
}

// bytes is the size of the selected rows of both sides.
func (w Workload) bytes() float64 { return SelectedBytes(w.Sides[0]) + SelectedBytes(w.Sides[1]) }

// SelectedBytes is the size of a side's selected rows.
func SelectedBytes(e dataset.Estimate) float64 { return float64(e.Rows) * float64(e.RowBytes) }

func hashCost(e dataset.Estimate) float64 { return float64(e.Rows)*rowCost + SelectedBytes(e)*byteCost }

func passCost(e dataset.Estimate) float64 {
	return float64(e.Examined)*examineCost + float64(e.Partitions)*partitionPlanCost
}

// lopsided reports whether one side has so few of the other's rows that digests would spare little.
func (w Workload) lopsided() bool {
	return 4*min(w.Sides[0].Rows, w.Sides[1].Rows) < max(w.Sides[0].Rows, w.Sides[1].Rows)
}

// SentShare is the share of the data that a strategy fetches if few rows differ.
func (w Workload) SentShare(strategy option.Strategy) float64 {
	switch {
	case strategy == option.Cluster:
		return 0
	case strategy == option.Buckets:
		return bucketsShare
	case strategy == option.Ranges && w.RangesHash && !w.lopsided():
		return rangesShare
	}
	return 1
}

// time is that of the slower side, given the cost of its work and the share of its data that crosses the link.
func (w Workload) time(share float64, cost func(n int, e dataset.Estimate) float64) (seconds float64) {
	for n, e := range w.Sides {
		seconds = max(seconds, cost(n, e))
		if w.Bandwidth[n] > 0 {
			seconds = max(seconds, share*SelectedBytes(e)/w.Bandwidth[n])
		}
		if w.RowsPerSecond > 0 {
			seconds = max(seconds, float64(e.Rows)/w.RowsPerSecond)
		}
	}
	return seconds
}

// ScanTime is the seconds that a scan would take.
func (w Workload) ScanTime() float64 {
	seconds := w.time(fetchedShare, func(_ int, e dataset.Estimate) float64 {
		return passCost(e) + fetchFactor*hashCost(e)
	})
	if w.bytes() > hugeScan*w.Memory && !w.lopsided() {
		seconds *= 2
	}
	return seconds
}

// BucketsTime is the seconds that buckets would take, which is infinite where they cannot serve.
func (w Workload) BucketsTime() float64 {
	if !w.HasBuckets || w.lopsided() {
		return math.Inf(1)
	}
	return bucketsSetupCost + w.time(bucketsShare, func(_ int, e dataset.Estimate) float64 {
		cost := 2*passCost(e) + bucketFactor*hashCost(e)
		if w.FindsRepeats {
			cost += passCost(e) + float64(e.Rows)*groupCost
		}
		return cost
	})
}

func (w Workload) rangesTime() float64 {
	share, factor := rangesShare, 1.0
	if !w.RangesHash || w.lopsided() {
		share, factor = fetchedShare, fetchFactor
	}
	return w.time(share, func(n int, e dataset.Estimate) float64 {
		o := w.rangesOverhead(n)
		return factor*hashCost(e) + o.filter + o.scatter + o.misses + o.partitions
	})
}

// overhead is what it costs a side to be read in the order of its key, by cause.
type overhead struct{ filter, scatter, misses, partitions float64 }

func (w Workload) rangesOverhead(n int) (o overhead) {
	e := w.Sides[n]
	visited := float64(e.TableRows)
	if e.FilterOnKey {
		visited = float64(e.Examined)
	}
	if w.RangesSelect[n] {
		visited = float64(e.Rows)
	} else if e.Rows < e.TableRows {
		o.filter = visited * indexCost
	}
	o.scatter = visited * e.Scatter * scatterCost
	if size := w.bytesInCache(n); size > e.CacheBytes && e.CacheBytes > 0 {
		o.misses = visited * e.Scatter * missCost * (1 - float64(e.CacheBytes)/float64(size))
	}
	const statementsOfAnyTable = 3
	ranges, statements := float64(e.Rows)/rangeRows, float64(e.Rows)/rangeStatementRows+statementsOfAnyTable
	o.partitions = ranges*float64(e.PartitionsPerRange)*partitionSearchCost +
		statements*float64(e.Partitions)*partitionPlanCost
	return o
}

// bytesInCache is the size of the pair's tables that compete for a side's cache.
func (w Workload) bytesInCache(n int) int64 {
	if w.Sides[n].Server != "" && w.Sides[n].Server == w.Sides[1-n].Server {
		return w.Sides[n].TableBytes + w.Sides[1-n].TableBytes
	}
	return w.Sides[n].TableBytes
}
