package dataset

import (
	"context"
	"time"
)

// Tracked is a table that can tell which of its rows have changed since an earlier run.
// Its methods return an [Untracked] error where they cannot be sure.
type Tracked interface {
	// MarkVersions returns a mark after which every committed insert and update shows by its row's version.
	MarkVersions(ctx context.Context, sel Selection) (Mark, error)
	// MarkColumn returns a mark at the highest value, among the selected rows, of a column that grows with each change.
	MarkColumn(ctx context.Context, sel Selection, column string, overlap Overlap) (Mark, error)
	// ChangedKeys passes to sink the key of each row that has changed since the mark from. to is the mark that the
	// same method has just returned. It may pass other keys too, even of rows outside the selection's filter.
	ChangedKeys(ctx context.Context, sel Selection, from, to Mark, sink Sink) error
}

// RowTracker is a [Tracked] table that can give the changed rows themselves, which spares looking them up.
type RowTracker interface {
	// ChangedRows is [Tracked.ChangedKeys] with whole rows, for the marks of a column and a selection with no filter.
	ChangedRows(ctx context.Context, sel Selection, from, to Mark, sink Sink) error
}

// Mark is a point in a table's changes. It is stored between runs, as JSON. Only the table reads its other fields
// than Column and MovingFilter.
type Mark struct {
	// Column is empty for a mark among row versions.
	Column string `json:"column,omitempty"`
	// Position is the point itself, and Start that from which the next run looks for changes.
	// They are empty for a column that has no value yet.
	Position string `json:"position,omitempty"`
	Start    string `json:"start,omitempty"`
	// Floor, if set, is the Start of a mark that was taken after the run's own writes. A column whose highest value is
	// below it has lost rows, as in a restore.
	Floor string `json:"floor,omitempty"`
	// Server and Definition change with whatever can alter rows without giving them a new version.
	Server     string `json:"server,omitempty"`
	Definition string `json:"definition,omitempty"`
	// Zone is the time zone that decides which rows the filter selects, if any does.
	Zone string `json:"zone,omitempty"`
	// Parts identifies the table and each of its partitions.
	Parts []string `json:"parts,omitempty"`
	// MovingFilter is set for a column's mark if a row may enter the filter without being written, and without having
	// a higher value than those that are in it. It is not stored.
	MovingFilter bool `json:"-"`
	// Shards has a mark for each shard of a [Composite].
	Shards []Mark `json:"shards,omitempty"`
}

// Overlap is how far before a column's mark a run looks, so as to see the rows that were committed late.
// At most one field is set. With neither it is an hour, or 1,000.
type Overlap struct {
	Span   *time.Duration
	Number *int64
}

// Untracked is the reason for which a table cannot tell its changes. The pair is then compared in full.
type Untracked string

func (u Untracked) Error() string { return string(u) }
