package drift

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Hash is a salted hash, which stands for a key or for rows without revealing them.
type Hash [16]byte

// Review lets the differences of one run be recognised in another.
type Review struct {
	// Salt must be the same in both runs.
	Salt []byte
	// Accepted has a [Difference.RowsHash] for some [Difference.KeyHash]. While such a key's rows have that hash, they
	// are counted as accepted: they are not drift, and are not listed or written.
	Accepted map[Hash]Hash
	// Keys, if set, is the only keys that need to be compared. Others are too where keys cannot be looked up.
	Keys []value.Cells
}

// Sighting is what a run has found of an accepted key. A key that it has not compared has none.
type Sighting struct {
	// Kinds has the statuses of the key's rows that differ. It is 0 if none does.
	Kinds Kind
	// AsAccepted is set if they are just as they were accepted.
	AsAccepted bool
}

// Difference is a key whose rows are drift.
type Difference struct {
	// Finding is the first of the rows, and Rows their number, which is 1 unless the key repeats.
	Finding
	Rows int64
	// RowsHash covers both sides of each of them.
	KeyHash, RowsHash Hash
}

// Trend compares a pair's drift with that of its job's earlier runs.
type Trend struct {
	// New counts the rows whose drift the last run did not find, or found otherwise. It is nil in a first run, and
	// where no row differs. NewIsMinimum is set where there are too many to remember them all.
	New          *int64 `json:"new,omitempty"`
	NewIsMinimum bool   `json:"new_is_minimum,omitzero"`
	// DriftedSince is the start of the first of the runs that have all left drift.
	DriftedSince time.Time `json:"drifted_since,omitzero"`
}
