package reconcile

import (
	"github.com/reconcile/reconcile/reconcile/combine"
	"github.com/reconcile/reconcile/reconcile/drift"
)

// Status is the verdict on a pair or a run.
type Status string

// The verdicts, from best to worst.
const (
	StatusEqual Status = "equal"
	// StatusKeysMatch is for a comparison of the keys alone.
	StatusKeysMatch Status = "keys_match"
	StatusRepaired  Status = "repaired"
	// StatusIncomplete is for a pass that is unfinished, and has left no drift so far.
	StatusIncomplete Status = "incomplete"
	StatusDrift      Status = "drift"
	StatusError      Status = "error"
)

// Statuses lists the verdicts, from best to worst.
var Statuses = []Status{StatusEqual, StatusKeysMatch, StatusRepaired, StatusIncomplete, StatusDrift, StatusError}

// Summary is the outcome for one pair. It holds no key or value of any row,
// but for one that a server quotes in an error: see [PairResult.Shareable].
type Summary struct {
	Name string `json:"name"`
	// Member names the repetition of the job that the pair belongs to, if the job has for_each.
	Member string `json:"member,omitempty"`
	Source string `json:"source"`
	Target string `json:"target"`
	Status Status `json:"status"`
	// Error says why the status is [StatusError].
	Error    string   `json:"error,omitempty"`
	Strategy Strategy `json:"strategy"`
	Coverage
	// Key names the key columns. It is empty when whole rows are matched.
	Key []string `json:"key"`
	// Since is set when only the keys of recent rows were compared.
	Since *Window `json:"since,omitempty"`
	// Replication lists the sides that replication writes to.
	Replication []Replication `json:"replication,omitempty"`
	// Counts describes the data before any write.
	Counts Counts `json:"counts"`
	// Sources divides them among the sources, if there are several.
	Sources []SourceCounts `json:"sources,omitempty"`
	// CountsAfter is set when the pair was compared again after the run's writes. It then decides the status.
	CountsAfter *Counts `json:"counts_after,omitempty"`
	Writes      Writes  `json:"writes"`
	// Planned is what a dry run would have written, or a script writes.
	Planned *Writes `json:"planned,omitempty"`
	// Remaining is the drift that is left after writing and counts under
	// [Pair.FailOn]: rows, plus one for each column or table on one side only.
	Remaining int64 `json:"remaining"`
	// Trend is set by a caller that remembers earlier runs.
	Trend
	// NotCounted is the drift that is left too, but that [Pair.FailOn] keeps out of Remaining and the status.
	NotCounted Amounts    `json:"not_counted,omitzero"`
	Schema     SchemaDiff `json:"schema"`
	LeftOut    LeftOut    `json:"left_out,omitzero"`
	// ChangedColumns lists the columns that differ, the most often first.
	ChangedColumns []ColumnCount `json:"changed_columns"`
	// Patterns is what the differing rows have in common, the largest first.
	Patterns []Pattern `json:"patterns,omitzero"`
	// Comparison is set, in place of the counts, for the result of [Combine].
	Comparison *combine.Comparison `json:"comparison,omitempty"`
	// CreateTable is the statement that made the target, or would make it.
	CreateTable string `json:"create_table,omitempty"`
	// Undo is the path of the script that takes back the writes of a run that updates or deletes.
	Undo     string   `json:"undo,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Seconds  float64  `json:"seconds"`
}

// NewSummary returns a summary with no findings. Its lists are empty rather than nil, as JSON shows them.
func NewSummary(name string) Summary {
	return Summary{
		Name: name, Key: []string{}, ChangedColumns: []ColumnCount{}, Patterns: []Pattern{},
		Schema: drift.NewSchemaDiff(),
	}
}

// RowsLeft returns the rows that still differ after a pair's writes, whether or not they count for its status.
func (s Summary) RowsLeft() Amounts {
	if s.CountsAfter != nil {
		return s.CountsAfter.Differing()
	}
	left, skipped := s.Counts.Differing(), s.Writes.Skipped
	left.Missing -= s.Writes.Inserted + s.Writes.Gone
	left.Changed -= s.Writes.Updated
	left.Extra -= s.Writes.Deleted
	// The kind of a skipped row is not recorded. Every run that writes appends, so it is most likely a missing one.
	for _, rows := range []*int64{&left.Missing, &left.Changed, &left.Extra} {
		agreed := min(max(*rows, 0), skipped)
		*rows, skipped = max(*rows-agreed, 0), skipped-agreed
	}
	return left
}

// RowsCounted returns those of [Summary.RowsLeft] that count for the pair's status.
func (s Summary) RowsCounted() Amounts {
	left := s.RowsLeft()
	return Amounts{
		Missing: max(left.Missing-s.NotCounted.Missing, 0),
		Changed: max(left.Changed-s.NotCounted.Changed, 0),
		Extra:   max(left.Extra-s.NotCounted.Extra, 0),
	}
}
