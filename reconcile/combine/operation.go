package combine

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/option"
)

// Mode is a way to combine datasets into one result.
type Mode string

// The modes. The first four take two datasets, and the others two or more.
const (
	// ModeAdded gives the records whose key is only in the second dataset.
	ModeAdded Mode = "added"
	// ModeRemoved gives the records whose key is only in the first dataset.
	ModeRemoved Mode = "removed"
	// ModeDiff gives the added, removed and changed records, with a _merge column as pandas has it.
	ModeDiff Mode = "diff"
	// ModeAnalyze gives a line for each changed field, and one for each added or removed record.
	ModeAnalyze Mode = "analyze"
	// ModeIntersect gives the first dataset's records whose key is in all.
	ModeIntersect Mode = "intersect"
	// ModeUnion gives one record for each key, from the earliest dataset that has it.
	ModeUnion Mode = "union"
	// ModeMerge gives one record for each key, in which each field has the first value that is not NULL.
	ModeMerge Mode = "merge"
)

var modes = []Mode{ModeAdded, ModeRemoved, ModeDiff, ModeAnalyze, ModeIntersect, ModeUnion, ModeMerge}

// pairwise reports whether the mode takes exactly two datasets.
func (m Mode) pairwise() bool { return slices.Index(modes, m) <= slices.Index(modes, ModeAnalyze) }

// Operation names some datasets and says how to combine them. [Read] runs it.
type Operation struct {
	Mode   Mode
	Inputs []option.Input
	// Key names the key columns.
	Key []string
	// Columns and Ignore are names or globs. The default is every column.
	Columns, Ignore []string
	// Fields narrows what [ModeDiff] and [ModeAnalyze] compare, and what [ModeMerge]
	// merges. Unlike in Columns, a name that no dataset has is only a warning.
	Fields []string
	Rules  []option.Rule
	// Where is an SQL condition on every dataset that is not a file, beside its own.
	Where string
	// SkipMissingKeys leaves out the records that have no key, which are otherwise an error.
	SkipMissingKeys bool
	// Stored says that the result will be written to a table. An ambiguous format of dates or numbers is then an
	// error, even if every file uses it.
	Stored bool

	// PreferLast makes a merge rank the last dataset highest.
	PreferLast bool
	// Newest names a column by which a merge ranks the records of a key, the greatest first and NULL last.
	Newest string
	// RequireAll makes a merge keep only the keys that every dataset has.
	RequireAll bool
}

// Validate reports an error in the operation itself, without looking at any dataset.
func (op *Operation) Validate(spelling option.Spelling) error {
	switch {
	case !slices.Contains(modes, op.Mode):
		return fmt.Errorf("mode %q is not one of %v", op.Mode, modes)
	case op.Mode.pairwise() && len(op.Inputs) != 2:
		return fmt.Errorf("mode %s takes 2 datasets, not %d; intersect, union and merge take more",
			op.Mode, len(op.Inputs))
	case len(op.Inputs) < 2:
		return fmt.Errorf("mode %s takes 2 datasets or more", op.Mode)
	case len(op.Key) == 0:
		return spelling.Errorf("name the key field with --on")
	case op.Mode != ModeMerge && (op.PreferLast || op.Newest != "" || op.RequireAll):
		return spelling.Errorf("--prefer, --newest and --require-all are for mode merge, not %s", op.Mode)
	}
	return nil
}
