package reconcile

import "time"

// Status is the verdict on a pair or a run.
type Status string

// The verdicts, from best to worst.
const (
	StatusEqual    Status = "equal"
	StatusRepaired Status = "repaired"
	StatusDrift    Status = "drift"
	StatusError    Status = "error"
)

// Summary is the outcome for one pair. It holds no key or value of any row,
// but for one that a server quotes in an error: see [PairResult.Shareable].
type Summary struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Target string `json:"target"`
	Status Status `json:"status"`
	// Error says why the status is [StatusError].
	Error    string   `json:"error,omitempty"`
	Strategy Strategy `json:"strategy"`
	// Key names the key columns. It is empty when whole rows are matched.
	Key []string `json:"key"`
	// Since is set when only the keys of recent rows were compared.
	Since *Window `json:"since,omitempty"`
	// Counts describes the data before any write.
	Counts Counts `json:"counts"`
	// CountsAfter is set when the pair was compared again after the run's writes. It then decides the status.
	CountsAfter *Counts `json:"counts_after,omitempty"`
	Writes      Writes  `json:"writes"`
	// Planned is what a dry run would have written, or a script writes.
	Planned *Writes `json:"planned,omitempty"`
	// Remaining is the drift that is left after writing and counts under
	// [Pair.FailOn]: rows, plus one for each column or table on one side only.
	Remaining int64 `json:"remaining"`
	// NotCounted is the drift that is left too, but that [Pair.FailOn] keeps out of Remaining and the status.
	NotCounted Amounts    `json:"not_counted,omitzero"`
	Schema     SchemaDiff `json:"schema"`
	LeftOut    LeftOut    `json:"left_out,omitzero"`
	// ChangedColumns lists the columns that differ, the most often first.
	ChangedColumns []ColumnCount `json:"changed_columns"`
	// Comparison is set, in place of the counts, for the result of [Combine].
	Comparison *Comparison `json:"comparison,omitempty"`
	// CreateTable is the statement that made the target, or would make it.
	CreateTable string `json:"create_table,omitempty"`
	// Undo is the path of the script that takes back the writes of a run that updates or deletes.
	Undo     string   `json:"undo,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Seconds  float64  `json:"seconds"`
}

// Window is the keys that have, on either side, a row whose time in a column is at or after a cutoff.
type Window struct {
	Column string    `json:"column"`
	Cutoff time.Time `json:"cutoff"`
}

// LeftOut is what the options kept out of a comparison.
type LeftOut struct {
	// Columns names those that were ignored or not selected.
	Columns []string `json:"columns,omitempty"`
	// Filtered names the sides that had a filter: "source" and "target", or the datasets of an [Operation].
	// The filter's text is not kept, since it may hold a masked value.
	Filtered []string `json:"filtered,omitempty"`
}

// Amounts is drift by kind.
type Amounts struct {
	Changed int64 `json:"changed"`
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
	// Schema counts the columns and tables on one side only.
	Schema int64 `json:"schema"`
}

// Total is the sum of all kinds.
func (a Amounts) Total() int64 { return a.Changed + a.Missing + a.Extra + a.Schema }

func amountsOf(drift map[Drift]int64) Amounts {
	return Amounts{Changed: drift[Changed], Missing: drift[Missing], Extra: drift[Extra], Schema: drift[SchemaDrift]}
}

// Counts always has Source = Equal + Changed + Missing and Target = Equal + Changed + Extra.
type Counts struct {
	Source  int64 `json:"source"`
	Target  int64 `json:"target"`
	Equal   int64 `json:"equal"`
	Changed int64 `json:"changed"`
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
	// DuplicateKeys counts the keys that repeat on either side.
	DuplicateKeys int64 `json:"duplicate_keys"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Source += other.Source
	c.Target += other.Target
	c.Equal += other.Equal
	c.Changed += other.Changed
	c.Missing += other.Missing
	c.Extra += other.Extra
	c.DuplicateKeys += other.DuplicateKeys
}

// Writes counts rows written to the target, and those that it would not take.
type Writes struct {
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	Deleted  int64 `json:"deleted"`
	Rejected int64 `json:"rejected"`
	// Gone counts the missing rows that the source no longer had when they were to be inserted.
	Gone int64 `json:"gone,omitzero"`
	// Skipped counts the rows that needed no write, since the two sides had come to agree on them.
	Skipped int64 `json:"skipped,omitzero"`
}

// Add adds other to w.
func (w *Writes) Add(other Writes) {
	w.Inserted += other.Inserted
	w.Updated += other.Updated
	w.Deleted += other.Deleted
	w.Rejected += other.Rejected
	w.Gone += other.Gone
	w.Skipped += other.Skipped
}

// Written is the number of rows that were not rejected.
func (w Writes) Written() int64 { return w.Inserted + w.Updated + w.Deleted }

// SchemaDiff is how the two sides differ in shape. Ignored columns are left out.
type SchemaDiff struct {
	// SourceOnly and TargetOnly name columns, and are never nil.
	SourceOnly []string `json:"source_only"`
	TargetOnly []string `json:"target_only"`
	// Absent is "source" or "target" when that side has no such table.
	Absent string `json:"absent,omitempty"`
	// Types notes the columns whose types differ. They are not drift.
	Types []TypeDiff `json:"types,omitempty"`
}

// TypeDiff is a column with a different type on each side.
type TypeDiff struct {
	Column string `json:"column"`
	Source string `json:"source"`
	Target string `json:"target"`
}

// ColumnCount is the number of changed rows in which a column differs.
type ColumnCount struct {
	Column string `json:"column"`
	Rows   int64  `json:"rows"`
}

// Explanation is the plan for a pair, made without comparing any row.
type Explanation struct {
	Name, Source, Target string
	Strategy             Strategy
	// Why gives the reason for the strategy, and Advice what would make the pair faster.
	Why, Advice string
	Key         []string
	Schema      SchemaDiff
	LeftOut     LeftOut
	// Rows estimates the source's size. It is 0 when unknown.
	Rows     int64
	Warnings []string
	// Err is why the pair cannot run, such as a missing privilege.
	Err error
}
