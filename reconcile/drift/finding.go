package drift

import "github.com/reconcile/reconcile/reconcile/value"

// Finding is one row that a comparison lists. Its slices are valid until the next finding is yielded.
type Finding struct {
	// Status is [Missing], [Extra], [Changed] or [Equal].
	Status Kind
	// InFlight is set for a row that is not drift, since what differs kept changing on both sides.
	InFlight bool
	// Repeated is set where the key has more than one row on a side.
	Repeated bool
	// Source and Target are nil for the side that lacks the row.
	Source, Target value.Cells
	// Changed holds the positions of the columns that differ.
	Changed []int
	// Outcome is what a repair made of the row, and is empty in an audit. Reason is set for a rejected row.
	Outcome Outcome
	Reason  string
}

// Kind is what the row is counted as: [InFlight], or else its status.
func (f Finding) Kind() Kind {
	if f.InFlight {
		return InFlight
	}
	return f.Status
}

// Present is the source's row, or the target's where the source has none.
func (f Finding) Present() value.Cells {
	if f.Source != nil {
		return f.Source
	}
	return f.Target
}

// Rejection is a row that was not written.
type Rejection struct {
	// Key has a cell for each key column, or the whole row where there is no key. Masked values are hidden.
	Key    value.Cells
	Reason string
}

// KeySamples holds hashes of some keys. A key has the same hash in every run, so that runs can follow it without
// storing it.
type KeySamples struct{ Drift, InFlight []uint32 }
