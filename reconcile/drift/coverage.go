package drift

import "time"

// Scope is the part of a pair that a run compares.
type Scope string

// The scopes.
const (
	// ScopeFull is every row.
	ScopeFull Scope = "full"
	// ScopeIncremental is the keys that have changed since the last run, and those that it did not prove equal.
	ScopeIncremental Scope = "incremental"
	// ScopeKeys is which keys exist, and no other column.
	ScopeKeys Scope = "keys"
	// ScopeWindow is the keys of recent rows.
	ScopeWindow Scope = "window"
)

// Coverage says how much of a pair a result stands for. A pass is one way through the pair. It takes several runs if
// it is stopped and resumed.
type Coverage struct {
	Scope Scope `json:"scope,omitempty"`
	// WhyFull is the reason for which a pair that is set to be incremental was compared in full.
	WhyFull string `json:"why_full,omitempty"`
	// ChangeColumn is set where a column's values picked the changed rows of a side. Such a run sees no delete there,
	// and no edit that left the column alone.
	ChangeColumn string `json:"change_column,omitempty"`
	// LastFull is when the latest finished pass over every row began. It is zero if none is known.
	LastFull time.Time `json:"last_full,omitzero"`
	// PassBegan is set for a pass that takes more than one run.
	PassBegan time.Time `json:"pass_began,omitzero"`
	// Unfinished is set where the run stopped before the end of the pass. The counts are those so far.
	Unfinished bool `json:"unfinished,omitzero"`
}
