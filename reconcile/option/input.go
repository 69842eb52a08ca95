package option

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Input is a dataset with the options that apply to it alone.
type Input struct {
	Dataset dataset.Dataset
	// Name labels the dataset in results. The default is its schema's name.
	Name string
	// Where is an SQL condition that defines the dataset: no row outside it is paired, shown or written.
	Where string
	// Rename maps the dataset's column names to the names they are matched by.
	Rename map[string]string
	// Types gives columns of a file a type, by name or glob: text, number, date and so on.
	Types map[string]string
	// DateFormat is how a file writes its dates, such as DD/MM/YYYY.
	DateFormat string
}

// Rule loosens the comparison of some columns, or hides their values.
type Rule struct {
	// Column is a name or a glob.
	Column string
	// Tolerance comes from [value.ParseTolerance]. Nil is none.
	Tolerance *value.Tolerance
	// Trim ignores white space around text, and IgnoreCase its letter case.
	Trim, IgnoreCase bool
	// Mask hides the values in results and errors. They are still compared.
	Mask bool
}

// Since selects the keys that have, on either side, a row whose time in a column is at or after a cutoff.
// All the rows of such a key are compared, however old, provided that they pass their side's filters. A recent row of
// the source selects its key even if it does not.
type Since struct {
	Column string
	Cutoff time.Time
	// Local is set for a cutoff that was given without a zone, and is held as UTC.
	// It then means that time on the clocks of the zone in which the source's filters run.
	Local bool
}
