package alert

import (
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// memory is what one destination has been told about one job. It is stored as JSON, so the JSON names must not
// change.
type memory struct {
	// Run is the ID of the latest run that was evaluated, and Started its start.
	Run     int64     `json:"run"`
	Started time.Time `json:"started,omitzero"`
	// Revision grows with each change, and tells the newer of two copies.
	Revision int64 `json:"revision,omitzero"`
	// Open is the kind of the alert that has not been resolved, and Sent the start of its run.
	Open Kind      `json:"open,omitempty"`
	Sent time.Time `json:"sent,omitzero"`
	// Drifted and Failed name the pairs known to be in trouble.
	Drifted []string `json:"drifted,omitempty"`
	Failed  []string `json:"failed,omitempty"`
	// Drift describes the pairs of Drifted. A state of format 1 lacks it.
	Drift    map[string]knownDrift `json:"drift,omitempty"`
	InFlight inFlightMemory        `json:"in_flight,omitzero"`
}

// knownDrift is what has been announced of one pair's drift.
type knownDrift struct {
	// Amount is the drift whose doubling is announced.
	Amount int64 `json:"amount"`
	// Kinds names the kinds of drift, and Columns the columns that differ or are on one side only.
	Kinds   []string `json:"kinds,omitempty"`
	Columns []string `json:"columns,omitempty"`
}

func driftOf(pair reconcile.Summary) knownDrift {
	drift, left := knownDrift{Amount: pair.Remaining}, countedDrift(pair)
	kinds := []reconcile.Drift{reconcile.Missing, reconcile.Changed, reconcile.Extra, reconcile.SchemaDrift}
	for _, kind := range kinds {
		if *left.Of(kind) > 0 {
			drift.Kinds = append(drift.Kinds, kind.String())
		}
	}
	if left.Changed > 0 {
		for _, changed := range pair.ChangedColumns {
			drift.Columns = append(drift.Columns, changed.Column)
		}
	}
	if left.Schema > 0 {
		// The prefix tells a column that has been dropped from one whose values were known to differ.
		for _, column := range slices.Concat(pair.Schema.SourceOnly, pair.Schema.TargetOnly) {
			drift.Columns = append(drift.Columns, "schema:"+column)
		}
		for _, d := range pair.Schema.Structure {
			drift.Columns = append(drift.Columns, string(d.Kind)+":"+strings.Join(d.Columns, ","))
		}
	}
	return drift
}

// worseThan reports whether the drift has doubled, or has a kind or a column that is not known.
func (d knownDrift) worseThan(known knownDrift) bool {
	return d.Amount >= 2*known.Amount || !containsAll(known.Kinds, d.Kinds) || !containsAll(known.Columns, d.Columns)
}
