package option

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Incremental compares only the keys that have changed since the last run, and those that it did not prove equal.
type Incremental struct {
	// Column is a time or a number that grows with each change of a row. Without it, both sides need row versions.
	Column  string
	Overlap dataset.Overlap
	// FullEvery is the time after which a run compares every row again. 0 is [DefaultFullEvery].
	FullEvery time.Duration
	// Full makes this run such a one.
	Full bool
}

// DefaultFullEvery is the time between full runs when [Incremental] gives none.
const DefaultFullEvery = 7 * 24 * time.Hour
