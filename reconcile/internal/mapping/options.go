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
	// Lenient lets Columns, Ignore and Rules name a column that no side has. LenientTypes does the same for
	// [option.Input.Types].
	Lenient, LenientTypes bool
	// Secret keeps values out of errors, as a mask among the Rules does.
	Secret bool
}

// Apply sets the key, the masks, the types of files and the terms on which each column is compared.
// It returns, for each column, whether the options select it. Narrow comes next.
func (m *Mapping) Apply(options Options) (selected []bool, err error) {
	m.secret = options.Secret
	if err := m.checkPositions(); err != nil {
		return nil, err
	}
	if len(options.Key) == 0 { // Whoever names a key knows that the files have a header.
		if err := m.checkAssumedHeaders(); err != nil {
			return nil, err
		}
	}
	if err := m.applyMasks(options.Rules, options.Lenient); err != nil {
		return nil, err
	}
	selected, err = m.matchAll("columns", options.Columns, options.Lenient)
	if err != nil {
		return nil, err
	}
	ignored, err := m.matchAll("ignore", options.Ignore, options.Lenient)
	if err != nil {
		return nil, err
	}
	for i, c := range m.Columns {
		ignored[i] = ignored[i] || m.repeatsAny(c, options.Ignore)
		selected[i] = (selected[i] || len(options.Columns) == 0) && !ignored[i]
	}
	if len(options.Key) == 0 {
		m.Key, err = m.defaultKey(ignored)
	} else if len(m.Columns) > 0 {
		m.Key, err = m.findKey(options.Key)
	}
	if err != nil {
		return nil, err
	}
	for i := range m.Columns {
		m.Columns[i].Ignored = !selected[i] && !slices.Contains(m.Key, i)
	}
	if err := m.applyTypes(options.LenientTypes); err != nil {
		return nil, err
	}
	return selected, m.setDomains(options.Rules, options.Lenient)
}

// Narrow drops all columns but the wanted ones and those of the key, and readies the sides to be read.
func (m *Mapping) Narrow(wanted []bool) error {
	m.keep(wanted)
	m.bind()
	return m.prepareTyping()
}

// AddColumns gives a mapping whose sides are all empty files the columns of these names.
func (m *Mapping) AddColumns(names []string) {
	for _, name := range names {
		m.Columns = append(m.Columns, Column{Name: name, Positions: slices.Repeat([]int{-1}, len(m.Sides))})
	}
}

// FindAny looks a name up among all the columns of the sides, even those that are not compared. It returns the name
// that the column is paired by, and its position in each side's schema, or -1 where a side lacks it.
func (m *Mapping) FindAny(option, name string) (string, []int, error) {
	all := m.unnarrowed()
	positions, glob := all.Match(name)
	if glob {
		return "", nil, unknownColumn(option, name, all.Names())
	}
	found := all.Columns[positions[len(positions)-1]]
	return found.Name, found.Positions, nil
}

// CheckRenames refuses a rename that finds its column in none of the datasets that it is given for.
func (m *Mapping) CheckRenames() error {
	for _, s := range m.Sides {
		for _, from := range slices.Sorted(maps.Keys(s.Rename)) {
			applies := func(other *Side) bool {
				_, renames := other.Rename[from]
				names := dataset.ColumnNames(other.Schema.Columns)
				return renames && (other.HasNoColumns() || naming.Find(names, from) >= 0)
			}
			if !slices.ContainsFunc(m.Sides, applies) {
				return unknownColumn("map", from, dataset.ColumnNames(s.Schema.Columns))
			}
		}
	}
	return nil
}
