package cost

import (
	"cmp"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// WhyNotRanges names what costs ranges most.
func (w Workload) WhyNotRanges() string {
	why, most := "ranges would fetch every row", 0.0
	blame := func(cost float64, format string, args ...any) {
		if cost > most {
			why, most = fmt.Sprintf(format, args...), cost
		}
	}
	for n, e := range w.Sides {
		o, side := w.rangesOverhead(n), mapping.SideNames[n]
		scattered := "the " + side + "'s rows are not stored in the order of the key"
		blame(o.scatter, "%s", scattered)
		blame(o.misses, "%s, and %s do not fit its server's cache of %s", scattered,
			humanize.Bytes(uint64(w.bytesInCache(n))), humanize.Bytes(uint64(e.CacheBytes)))
		blame(o.partitions, "ranges would search the %s's %s partitions again and again", side,
			humanize.Comma(int64(e.Partitions)))
		if e.Rows < e.TableRows {
			// The other costs of a filtered table come mostly from the rows that are not selected.
			share := float64(e.Rows) / float64(e.TableRows)
			blame(o.filter+(1-share)*(o.scatter+o.misses),
				"the filter selects about %.2g%% of the %s's rows, and ranges would read others too", 100*share, side)
		}
	}
	return why
}

// describeLink returns the speed of the slower link, or "" if none was measured.
func (w Workload) describeLink() string {
	slowest := cmp.Or(min(w.Bandwidth[0], w.Bandwidth[1]), max(w.Bandwidth[0], w.Bandwidth[1]))
	if slowest == 0 {
		return ""
	}
	const bitsPerByte = 8
	secondDigit := math.Pow10(int(math.Log10(bitsPerByte*slowest)) - 1)
	return humanize.SI(math.Round(bitsPerByte*slowest/secondDigit)*secondDigit, "bit/s")
}

// WhyNotScan names what makes a scan cost more than buckets.
func (w Workload) WhyNotScan() string {
	if w.bytes() > hugeScan*w.Memory || w.describeLink() == "" {
		return "a scan would sort " + humanize.Bytes(uint64(w.bytes())) + " in the temporary folder"
	}
	return "the link carries about " + w.describeLink()
}

// littleData is the bytes up to which the statements that buckets need outweigh any saving.
const littleData = 2 << 20

// TooSmallForBuckets is the reason for a pair of which little is known but that it is small.
const TooSmallForBuckets = "there is too little data for buckets to save time"

// WhyNotBuckets names what makes buckets cost more than a scan.
func (w Workload) WhyNotBuckets() string {
	switch {
	case w.bytes() <= littleData && w.describeLink() == "":
		return TooSmallForBuckets
	case w.lopsided():
		return "one side lacks most of the rows"
	case w.describeLink() == "":
		return "buckets are not expected to be faster"
	}
	return "at about " + w.describeLink() + ", fetching the rows takes less time than hashing them"
}
