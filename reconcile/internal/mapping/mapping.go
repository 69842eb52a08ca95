package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Mapping is the columns in which the rows of several datasets are read and compared.
type Mapping struct {
	Sides   []*Side
	Columns []Column
	// Key holds positions in columns. It is empty when whole rows are matched.
	Key []int
	// FormatsDiffer is set when rows with the same bytes may differ once their text is typed.
	FormatsDiffer bool
	// secret is set if there is any mask, even on a column that is not read: a server's message can quote any column.
	secret bool
	// Warnings come from settling the types.
	Warnings []string
	spelling option.Spelling
}

// New pairs the columns of some sides by name. applyOptions and Narrow complete it.
func New(sides []*Side, spelling option.Spelling) *Mapping {
	return &Mapping{Sides: sides, Columns: matchColumns(sides), spelling: spelling}
}

// Column is one column across the sides.
type Column struct {
	Name string
	// Positions holds its position in each side's schema, or -1 where that side lacks it.
	Positions []int
	domain    value.Domain
	tolerance *value.Tolerance
	Masked    bool
}

// matchColumns pairs the sides' columns by name: exactly first, then without
// regard to letter case. They come in the order in which they first appear.
func matchColumns(sides []*Side) []Column {
	var columns []Column
	for n, s := range sides {
		matched := make([]bool, len(s.names))
		for _, alike := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
			for i, name := range s.names {
				free := slices.IndexFunc(
					columns,
					func(c Column) bool { return !matched[i] && c.Positions[n] < 0 && alike(c.Name, name) },
				)
				if free >= 0 {
					columns[free].Positions[n], matched[i] = i, true
				}
			}
		}
		for i, name := range s.names {
			if !matched[i] {
				columns = append(columns, Column{Name: name, Positions: slices.Repeat([]int{-1}, len(sides))})
				columns[len(columns)-1].Positions[n] = i
			}
		}
	}
	return columns
}

func (l *Mapping) Names() []string {
	names := make([]string, len(l.Columns))
	for i, c := range l.Columns {
		names[i] = c.Name
	}
	return names
}

func (l *Mapping) KeyNames() []string {
	names := make([]string, len(l.Key))
	for i, position := range l.Key {
		names[i] = l.Columns[position].Name
	}
	return names
}

// SideLacking returns the first side that has columns but not this one, or -1.
func (l *Mapping) SideLacking(c Column) int {
	for n, s := range l.Sides {
		if c.Positions[n] < 0 && !s.HasNoColumns() {
			return n
		}
	}
	return -1
}

// bind gives each side its selection, once the columns and the key are settled.
// A side that lacks a column takes it to be untyped.
func (l *Mapping) bind() {
	for n, s := range l.Sides {
		s.Columns = make([]dataset.Column, len(l.Columns))
		for i, c := range l.Columns {
			s.Columns[i] = dataset.Column{Name: c.Name, Type: value.Type{Kind: value.Untyped}, Nullable: true}
			if c.Positions[n] >= 0 {
				s.Columns[i] = s.Schema.Columns[c.Positions[n]]
			}
		}
		s.Selection = dataset.Selection{
			Columns: dataset.ColumnNames(s.Columns),
			Key:     l.Key,
			Where:   s.Where,
			Secret:  l.secret,
		}
	}
}

// DescribeColumns returns the columns as results show them: each with the type of the first side that has it.
func (l *Mapping) DescribeColumns() []dataset.Column {
	described := make([]dataset.Column, len(l.Columns))
	for i, c := range l.Columns {
		described[i] = l.Sides[slices.IndexFunc(c.Positions, func(at int) bool { return at >= 0 })].Columns[i]
		described[i].Name = c.Name
	}
	return described
}

// AppendKey appends the key that a row is joined by.
func (l *Mapping) AppendKey(dst []byte, cells value.Cells) []byte {
	if len(l.Key) == 0 {
		return l.AppendContent(dst, cells)
	}
	for _, position := range l.Key {
		dst = l.Columns[position].domain.AppendKey(dst, cells.At(position))
	}
	return dst
}

// AppendContent appends a key that is made of every column.
func (l *Mapping) AppendContent(dst []byte, cells value.Cells) []byte {
	for i, v := range cells.All() {
		dst = l.Columns[i].domain.AppendKey(dst, v)
	}
	return dst
}

// FoldsKey reports whether keys that the servers tell apart may count as one.
func (l *Mapping) FoldsKey() bool {
	return slices.ContainsFunc(
		l.Key,
		func(position int) bool { return l.Columns[position].domain.IgnoresSpaceOrCase() },
	)
}

// FoldsRows is looseKey for rows that are matched whole.
func (l *Mapping) FoldsRows() bool {
	return len(l.Key) == 0 &&
		slices.ContainsFunc(l.Columns, func(c Column) bool { return c.domain.IgnoresSpaceOrCase() })
}

// findKey returns the positions of the named key columns, which every side must have.
func (l *Mapping) findKey(names []string) ([]int, error) {
	var key []int
	for _, name := range names {
		positions, glob, _ := l.Find("key", name, true) // A lenient search does not fail.
		if glob {
			return nil, unknownColumn("key", name, l.Names())
		}
		i := positions[len(positions)-1]
		if n := l.SideLacking(l.Columns[i]); n >= 0 {
			return nil, unknownColumn(fmt.Sprintf("key in %s", l.Sides[n].Dataset), name, l.Sides[n].names)
		}
		if !slices.Contains(key, i) {
			key = append(key, i)
		}
	}
	return key, nil
}

// keep narrows the layout to the wanted columns and those of the key.
func (l *Mapping) keep(wanted []bool) {
	var kept []Column
	key := slices.Clone(l.Key)
	for i, c := range l.Columns {
		k := slices.Index(l.Key, i)
		if k >= 0 {
			key[k] = len(kept)
		}
		if k >= 0 || wanted[i] {
			kept = append(kept, c)
		}
	}
	l.Columns, l.Key = kept, key
}
