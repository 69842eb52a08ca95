package mapping

import (
	"maps"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/option"
)

// Options is what the user has said about the columns.
type Options struct {
	// Key names the key columns. Where it is empty, a key that the sides declare is taken, if there is one.
	Key []string
	// Columns and Ignore are names or globs. The default is every column.
	Columns, Ignore []string
	Rules           []option.Rule
	// Lenient lets an option name a column that no side has, and LenientTypes does so for [Input.Types].
	Lenient, LenientTypes bool
	// Secret keeps values out of errors, as a mask among the Rules does.
	Secret bool
}

// Apply sets the key, the masks, the types of files and the terms on which each column is compared.
// It returns, for each column, whether the options select it. Narrow comes next.
func (l *Mapping) Apply(options Options) (selected []bool, err error) {
	l.secret = options.Secret
	if err := l.applyMasks(options.Rules, options.Lenient); err != nil {
		return nil, err
	}
	selected, err = l.matchAll("columns", options.Columns, options.Lenient)
	if err != nil {
		return nil, err
	}
	ignored, err := l.matchAll("ignore", options.Ignore, options.Lenient)
	if err != nil {
		return nil, err
	}
	for i := range selected {
		selected[i] = (selected[i] || len(options.Columns) == 0) && !ignored[i]
	}
	if len(options.Key) == 0 {
		l.Key, err = l.defaultKey(ignored)
	} else if len(l.Columns) > 0 {
		l.Key, err = l.findKey(options.Key)
	}
	if err != nil {
		return nil, err
	}
	if err := l.applyTypes(options.LenientTypes); err != nil {
		return nil, err
	}
	return selected, l.setDomains(options.Rules, options.Lenient)
}

// Narrow drops all columns but the wanted ones and those of the key, and readies the sides to be read.
func (l *Mapping) Narrow(wanted []bool) error {
	l.keep(wanted)
	l.bind()
	return l.prepareTyping()
}

// AddColumns gives a mapping whose sides are all empty files the columns of these names.
func (l *Mapping) AddColumns(names []string) {
	for _, name := range names {
		l.Columns = append(l.Columns, Column{Name: name, Positions: slices.Repeat([]int{-1}, len(l.Sides))})
	}
}

// FindAny returns the name under which rows are matched of the column that a name stands for, among all the
// columns of the sides and not only the compared ones, and its position in each side's schema, or -1.
func (l *Mapping) FindAny(option, name string) (string, []int, error) {
	all := New(l.Sides, l.spelling)
	positions, glob, _ := all.Find(option, name, true) // A lenient search does not fail.
	if glob {
		return "", nil, unknownColumn(option, name, all.Names())
	}
	found := all.Columns[positions[len(positions)-1]]
	return found.Name, found.Positions, nil
}

// CheckRenames refuses a rename that finds its column in none of the datasets that it is given for.
func (l *Mapping) CheckRenames() error {
	for _, s := range l.Sides {
		for _, from := range slices.Sorted(maps.Keys(s.Rename)) {
			if !slices.ContainsFunc(l.Sides, func(other *Side) bool {
				_, given := other.Rename[from]
				return given &&
					(other.HasNoColumns() || naming.Find(dataset.ColumnNames(other.Schema.Columns), from) >= 0)
			}) {
				return unknownColumn("map", from, dataset.ColumnNames(s.Schema.Columns))
			}
		}
	}
	return nil
}
