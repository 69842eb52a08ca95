package reconcile

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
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
	// Secret keeps values out of errors and rejections, as a mask among the Rules does.
	Secret bool
	// Settle is how long to wait before the rows that differ are read again.
	Settle time.Duration
	// FailOn is the kinds of drift that count for the status. 0 is all of them.
	FailOn Drift
	// Which is the rows to list. 0 is all but the equal ones.
	Which Drift
	// Limit caps the rows listed. 0 is no limit, and [NoRows] lists none.
	Limit int
	// Strategy asks for a way of reading. One that cannot serve the pair gives way to [Scan].
	Strategy Strategy
	// ChunkRows is the number of rows in a range. 0 is the default.
	ChunkRows int
	// Write is nil for an audit.
	Write *WriteOptions
}

// Since selects the keys that have, on either side, a row whose time in a column is at or after a cutoff.
// All the rows of such a key are compared, however old, provided that they pass their side's filters.
type Since struct {
	Column string
	Cutoff time.Time
	// Local is set for a cutoff that was given without a zone, and is held as UTC.
	// It then means that time on the clocks of the zone in which the source's filters run.
	Local bool
}

// NoRows is the [Pair.Limit] that lists no row.
const NoRows = -1

// Input is a dataset with the options that apply to it alone.
type Input struct {
	Dataset Dataset
	// Name labels the dataset in results. The default is its schema's name.
	Name string
	// Where is an SQL condition that defines the dataset: no row outside it is paired, shown or written.
	Where string
	// Rename maps the dataset's column names to the names they are matched by.
	Rename map[string]string
	// Types gives columns of a file a type, by name or glob: text, number, date and so on.
	Types map[string]string
	// DateFormat is the spelling of a file's dates, such as DD/MM/YYYY.
	DateFormat string
}

// Rule loosens the comparison of some columns, or hides their values.
type Rule struct {
	// Column is a name or a glob.
	Column string
	// Tolerance comes from [value.ParseTolerance]. Nil is none.
	Tolerance        *value.Tolerance
	Trim, IgnoreCase bool
	Mask             bool
}

// Drift is a set of kinds of finding.
type Drift uint8

// The kinds of finding. A row is one of the first four.
const (
	// Missing rows are in the source only.
	Missing Drift = 1 << iota
	// Extra rows are in the target only.
	Extra
	// Changed rows have one key and different values.
	Changed
	// Equal rows agree.
	Equal
	// SchemaDrift is a column or table on one side only.
	SchemaDrift
)

// String names a single kind.
func (d Drift) String() string {
	switch d {
	case Missing:
		return "missing"
	case Extra:
		return "extra"
	case Changed:
		return "changed"
	case Equal:
		return "equal"
	case SchemaDrift:
		return "schema"
	}
	return "drift"
}

// Strategy is a way of reading a pair. It never changes a result.
type Strategy string

// The strategies. The zero value picks the fastest that is safe.
const (
	Auto    Strategy = ""
	Ranges  Strategy = "ranges"
	Scan    Strategy = "scan"
	Cluster Strategy = "cluster"
)

// Tuning is the resources that all the pairs of a run share. Zero values are the defaults.
type Tuning struct {
	// Workers is the number of pairs or ranges read at once.
	Workers int
	// Memory is the budget for rows, in bytes. Past it they spill to TempDir.
	Memory  int64
	TempDir string
	// MaxRowsPerSecond limits the rows read from each side.
	MaxRowsPerSecond int
	// Meter, if set, follows the run's progress.
	Meter *Meter
}

// DefaultMemory is the budget for rows when [Tuning] gives none.
const DefaultMemory = 256 << 20
