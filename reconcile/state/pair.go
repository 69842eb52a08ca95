package state

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Pair is the state of one pair. It holds no masked value.
type Pair struct {
	// Fingerprint is a hash of the pair's settings and schemas. The rest is void once they change.
	Fingerprint string      `json:"fingerprint"`
	Baseline    *Baseline   `json:"baseline,omitempty"`
	Checkpoint  *Checkpoint `json:"checkpoint,omitempty"`
	// Failed is set if the pair has failed in a run with a time limit, or has used up that time and gained nothing.
	// The next run reads the other pairs first, and this one in a way that can be resumed.
	Failed bool `json:"failed,omitempty"`
}

// Baseline is what the last finished pass of an incremental pair has left.
type Baseline struct {
	// Marks are the source's and the target's, from the start of that pass.
	Marks    []dataset.Mark `json:"marks"`
	LastFull time.Time      `json:"last_full"`
	// Keys are those that the pass did not prove equal, unless WhyFull says why they are not all here.
	Keys    []value.Cells `json:"keys,omitempty"`
	WhyFull string        `json:"why_full,omitempty"`
	// Parts is from the start of that pass.
	Parts Parts `json:"parts,omitzero"`
	// KeySets, if set, has all the keys of the source and of the target, as of some time after Marks.
	KeySets []dataset.KeySet `json:"key_sets,omitempty"`
}

// Checkpoint is how far a pass has got.
type Checkpoint struct {
	// Began is the start of the pass, and Saved the time of its latest progress.
	Began time.Time `json:"began"`
	Saved time.Time `json:"saved"`
	// Marks were taken at that start, if the pair is incremental. Cutoff is that of its time window, if it has one.
	Marks    []dataset.Mark `json:"marks,omitempty"`
	Cutoff   time.Time      `json:"cutoff,omitzero"`
	Coverage drift.Coverage `json:"coverage"`
	// Parts is of that start too.
	Parts Parts `json:"parts,omitzero"`
	// Writes has the statuses of the rows that the pass writes.
	Writes drift.Kind `json:"writes,omitempty"`
	// Next is the first key that is yet to be compared. Done is set in its place once there is none.
	Next value.Cells `json:"next,omitempty"`
	Done bool        `json:"done,omitempty"`
	// Keys have been found to differ, and are compared again when the pass resumes.
	Keys []value.Cells `json:"keys,omitempty"`
	// Counts is for the other keys so far. It includes drift whose keys did not fit, for which ChangedRows counts
	// the changed rows by column.
	Counts      drift.Counts `json:"counts"`
	ChangedRows []int64      `json:"changed_rows,omitempty"`
}

// Parts has the source's and the target's [dataset.Schema.PartGenerations].
type Parts [2]map[string]string

// RewrittenSince reports whether a partition has been truncated, rewritten or swapped. One that was added or dropped
// does not count, or a table with a partition for each day would start afresh every night.
func (now Parts) RewrittenSince(earlier Parts) bool {
	for n, parts := range now {
		for name, generation := range parts {
			if before, existed := earlier[n][name]; existed && before != generation {
				return true
			}
		}
	}
	return false
}
