package mapping

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Mapping is the columns in which the rows of several datasets are read and compared. Build one with [New],
// [Mapping.Apply] and [Mapping.Narrow], in that order. Every side's rows then have a cell for each of Columns.
type Mapping struct {
	Sides   []*Side
	Columns []Column
	// Key holds positions in Columns. It is empty when whole rows are matched.
	Key []int
	// FormatsDiffer is set by [Mapping.ResolveTypes] when the sides parse their text differently, so that the same
	// bytes may be different values: 01/02/2024 in a day-first file and in a month-first one.
	FormatsDiffer bool
	// secret is set if there is any mask, even on a column that is not read: a server's message can quote any column.
	secret bool
	// Warnings come from [Mapping.ResolveTypes].
	Warnings []string
	spelling option.Spelling
	// all is the columns as they were before [Mapping.Narrow].
	all []Column
}

// New pairs the columns of some sides by name. [Mapping.Apply] and [Mapping.Narrow] complete it.
func New(sides []*Side, names option.NameMatch, spelling option.Spelling) *Mapping {
	namePositions(sides)
	columns := matchColumns(sides, names != option.MatchStrict)
	return &Mapping{Sides: sides, Columns: columns, all: columns, spelling: spelling}
}

// AllColumns returns the columns of all the sides, even those that are not compared.
func (m *Mapping) AllColumns() []Column { return m.all }

// unnarrowed returns a mapping in which to look up any column of the sides.
func (m *Mapping) unnarrowed() *Mapping { return &Mapping{Sides: m.Sides, Columns: m.all} }

// Column is one column across the sides.
type Column struct {
	Name string
	// Positions holds its position in each side's schema, or -1 where that side lacks it.
	Positions []int
	domain    value.Domain
	tolerance *value.Tolerance
	// Masked is set if the column's values must not be shown.
	Masked bool
	// Ignored is set if the options leave the column out, and it is not in the key.
	Ignored bool
}

// Names returns the names of the columns, in order.
func (m *Mapping) Names() []string {
	names := make([]string, len(m.Columns))
	for i, c := range m.Columns {
		names[i] = c.Name
	}
	return names
}

// KeyNames returns the names of the key's columns, in the key's order.
func (m *Mapping) KeyNames() []string {
	names := make([]string, len(m.Key))
	for i, position := range m.Key {
		names[i] = m.Columns[position].Name
	}
	return names
}

// SideLacking returns the first side that has columns but not this one, or -1.
func (m *Mapping) SideLacking(c Column) int {
	for n, s := range m.Sides {
		if c.Positions[n] < 0 && !s.HasNoColumns() {
			return n
		}
	}
	return -1
}

// bind gives each side its selection, once the columns and the key are final.
// A side that lacks a column takes it to be untyped.
func (m *Mapping) bind() {
	for n, s := range m.Sides {
		s.Columns = make([]dataset.Column, len(m.Columns))
		for i, c := range m.Columns {
			s.Columns[i] = dataset.Column{Name: c.Name, Type: value.Type{Kind: value.Untyped}, Nullable: true}
			if c.Positions[n] >= 0 {
				s.Columns[i] = s.Schema.Columns[c.Positions[n]]
			}
		}
		s.Selection = dataset.Selection{
			Columns: dataset.ColumnNames(s.Columns),
			Key:     m.Key,
			Where:   s.Where,
			Secret:  m.secret,
		}
	}
}

// DescribeColumns returns the columns as results show them: each with the type of the first side that has it.
func (m *Mapping) DescribeColumns() []dataset.Column {
	described := make([]dataset.Column, len(m.Columns))
	for i, c := range m.Columns {
		described[i] = m.Sides[slices.IndexFunc(c.Positions, func(at int) bool { return at >= 0 })].Columns[i]
		described[i].Name = c.Name
	}
	return described
}

// AppendKey appends the sort key that a typed row is joined by: that of its key columns, or of every column where
// there is no key.
func (m *Mapping) AppendKey(dst []byte, cells value.Cells) []byte {
	if len(m.Key) == 0 {
		return m.AppendContent(dst, cells)
	}
	for _, position := range m.Key {
		dst = m.Columns[position].domain.AppendKey(dst, cells.At(position))
	}
	return dst
}

// AppendContent appends a key that is made of every column.
func (m *Mapping) AppendContent(dst []byte, cells value.Cells) []byte {
	for i, v := range cells.All() {
		dst = m.Columns[i].domain.AppendKey(dst, v)
	}
	return dst
}

// FoldsKey reports whether a rule trims a key column or ignores its case, so that keys which a server tells apart
// may count as one.
func (m *Mapping) FoldsKey() bool {
	return slices.ContainsFunc(m.Key, func(i int) bool { return m.Columns[i].domain.IgnoresSpaceOrCase() })
}

// FoldsRows reports whether whole rows are matched, and a rule trims one of their columns or ignores its case.
func (m *Mapping) FoldsRows() bool {
	return len(m.Key) == 0 &&
		slices.ContainsFunc(m.Columns, func(c Column) bool { return c.domain.IgnoresSpaceOrCase() })
}

// keep narrows the mapping to the wanted columns and those of the key.
func (m *Mapping) keep(wanted []bool) {
	var kept []Column
	key := slices.Clone(m.Key)
	for i, c := range m.Columns {
		k := slices.Index(m.Key, i)
		if k >= 0 {
			key[k] = len(kept)
		}
		if k >= 0 || wanted[i] {
			kept = append(kept, c)
		}
	}
	m.Columns, m.Key = kept, key
}
