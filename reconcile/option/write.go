package option

import "io"

// WriteOptions says how a pair's target is repaired. The zero value appends the
// missing rows, and creates the table if it is absent.
type WriteOptions struct {
	// FailIfExists refuses a target table that already exists.
	FailIfExists bool
	// Update rewrites the differing columns of changed rows.
	Update bool
	// Delete removes extra rows.
	Delete bool
	// MaxDeletes is the most rows to delete: past it nothing is written. Nil is 10% of the target.
	MaxDeletes *DeleteLimit
	// NoKey allows appending where whole rows are matched.
	NoKey bool
	// ToReplica allows writing to a table that replication writes to.
	ToReplica bool
	// DryRun only plans. It needs no more than SELECT.
	DryRun bool
	// Script, if set, receives SQL that makes the writes, and the target is left alone.
	Script io.Writer
	// UndoDir is where the old rows are saved before an update or a delete commits.
	UndoDir string
}

// DeleteLimit is a number of rows, or a share of the target if Percent is above 0.
type DeleteLimit struct {
	Rows    int64
	Percent float64
}
