package option

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/progress"
)

// Strategy is a way of reading a pair. It never changes a result.
type Strategy string

const (
	// Auto is the zero value. It picks the fastest strategy that is safe.
	Auto Strategy = ""
	// Ranges reads both tables by key ranges, and where it can, fetches only those whose digests differ.
	Ranges Strategy = "ranges"
	// Buckets has both servers hash their rows into buckets, in any order, and fetches only the buckets that differ.
	Buckets Strategy = "buckets"
	// Scan reads both sides whole, then sorts and joins them.
	Scan Strategy = "scan"
	// Cluster has the query cluster that holds both sides run the join.
	Cluster Strategy = "cluster"
)

// Tuning is the resources that all the pairs of a run share. Zero values are the defaults.
type Tuning struct {
	// Workers is the number of pairs or ranges read at once.
	Workers int
	// Memory is the budget for rows, in bytes. Past it they spill to TempDir.
	Memory  int64
	TempDir string
	// MaxRowsPerSecond limits the rows read from each side.
	MaxRowsPerSecond int
	// MaxRuntime stops the run cleanly after about this long, and leaves the rest of its pass to the next one.
	MaxRuntime time.Duration
	// Meter, if set, follows the run's progress.
	Meter *progress.Meter
	// Spelling is how messages name options.
	Spelling Spelling
}

// DefaultMemory is the budget for rows when [Tuning] gives none.
const DefaultMemory = 256 << 20
