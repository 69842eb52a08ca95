package reconcile

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/state"
)

// Pair is two datasets and the way to compare them.
type Pair struct {
	// Name labels the result. The default is the source's name.
	Name string
	// Source has a nil Dataset for a table that only the target has.
	Source, Target Input
	// OneOfMany is set for the tables of a whole database: an absent table is then drift
	// rather than an error, a rule may name a column that this table lacks, and the rows
	// of tables that inherit from it are left to their own pairs.
	OneOfMany bool
	// MatchNames says whether columns may be paired by names that differ in underscores or spaces, and be written to.
	MatchNames NameMatch
	// PairedLoosely is set by a caller that has paired the two tables by such names.
	PairedLoosely bool
	// Advice is a warning from the caller on how to find a partner for a table that has none.
	Advice string
	// Structure compares keys, indexes, constraints, defaults, types and sequences too, as [SchemaDrift].
	Structure bool
	// RenamedTables has the target's name for the source's tables that foreign keys refer to, where it is another.
	RenamedTables map[string]string
	// Key names the key columns. The default is the source's primary or NOT NULL
	// unique key, else the target's, else whole rows are matched.
	Key []string
	// Columns and Ignore are names or globs. The default is every column.
	Columns, Ignore []string
	Rules           []Rule
	// Where is an SQL condition on both sides, beside their own. A row of the target
	// is not deleted while the source holds its key outside this condition.
	Where string
	// Since, if set, compares only the keys that are recent on either side.
	Since *Since
	// KeysOnly compares only which keys exist. Rows are still written whole.
	KeysOnly bool
	// MinRows fails the pair, before any write, if the source has fewer rows within its filters.
	MinRows int64
	// State, if set, keeps the pair's checkpoint between runs, and the marks that Incremental needs.
	State *state.Slot
	// Revision stands for the settings that decide the pair's rows but are hidden in its datasets, such as the text of
	// a query or a connection's time zone. When it changes, the State is void.
	Revision string
	// AddedColumns and SourceFilters are such settings of datasets from package compose. They are only reported.
	AddedColumns  []AddedColumn
	SourceFilters []Filter
	// Incremental, if set, compares only what has changed. It has no effect beside Since or KeysOnly.
	Incremental *Incremental
	// Review, if set, sets accepted differences apart, and lets the result give hashes of the others.
	Review *Review
	// Secret keeps values out of errors and rejections, as a mask among the Rules does.
	Secret bool
	// Settle is how long to wait before the rows that differ are read again.
	Settle time.Duration
	// FailOn is the kinds of drift that count for the status. 0 is all of them but [InFlight].
	FailOn Drift
	// Which is the rows to list. 0 is those that are drift.
	Which Drift
	// Limit caps the rows listed. 0 is no limit, and [NoRows] lists none.
	Limit int
	// Strategy forces a way of reading. The pair fails if that way cannot read it, but [Scan] always can.
	Strategy Strategy
	// ChunkRows is the number of rows in a range or a bucket. 0 is the default.
	ChunkRows int
	// Write is nil for an audit.
	Write *WriteOptions
}

// NoRows is the [Pair.Limit] that lists no row.
const NoRows = -1

// CheckType reports an error for a name that is not among the types of [Input].
func CheckType(name string) error { return mapping.CheckType(name) }

// CheckDateFormat reports an error for text that is not a date format of [Input].
func CheckDateFormat(format string) error { return mapping.CheckDateFormat(format) }
