package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// layout is the columns in which the rows of several datasets are read and compared.
type layout struct {
	sides   []*side
	columns []column
	// key holds positions in columns. It is empty when whole rows are matched.
	key []int
	// bytesMislead is set when rows with the same bytes may differ once their text is typed.
	bytesMislead bool
	// secret is set if there is any mask, even on a column that is not read: a server's message can quote any column.
	secret bool
	// warnings come from settling the types.
	warnings []string
}

// column is one column across the sides.
type column struct {
	name string
	// at holds its position in each side's schema, or -1 where that side lacks it.
	at        []int
	domain    value.Domain
	tolerance *value.Tolerance
	masked    bool
}

// matchColumns pairs the sides' columns by name: exactly first, then without
// regard to letter case. They come in the order in which they first appear.
func matchColumns(sides []*side) []column {
	var columns []column
	for n, s := range sides {
		matched := make([]bool, len(s.names))
		for _, alike := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
			for i, name := range s.names {
				free := slices.IndexFunc(columns, func(c column) bool { return !matched[i] && c.at[n] < 0 && alike(c.name, name) })
				if free >= 0 {
					columns[free].at[n], matched[i] = i, true
				}
			}
		}
		for i, name := range s.names {
			if !matched[i] {
				columns = append(columns, column{name: name, at: slices.Repeat([]int{-1}, len(sides))})
				columns[len(columns)-1].at[n] = i
			}
		}
	}
	return columns
}

func (l *layout) names() []string {
	names := make([]string, len(l.columns))
	for i, c := range l.columns {
		names[i] = c.name
	}
	return names
}

func (l *layout) keyNames() []string {
	names := make([]string, len(l.key))
	for i, position := range l.key {
		names[i] = l.columns[position].name
	}
	return names
}

// lacking returns the first side that has columns but not this one, or -1.
func (l *layout) lacking(c column) int {
	for n, s := range l.sides {
		if c.at[n] < 0 && !s.hollow() {
			return n
		}
	}
	return -1
}

// setDomains gives each column the terms on which it is compared, by its sides' types and the rules.
// It needs the key to be set.
func (l *layout) setDomains(rules []Rule, lenient bool) error {
	for i := range l.columns {
		c := &l.columns[i]
		for n, s := range l.sides {
			if c.at[n] >= 0 {
				c.domain = value.Common(c.domain, s.schema.Columns[c.at[n]].Type.Domain())
			}
		}
	}
	if err := l.applyRules(rules, lenient); err != nil {
		return err
	}
	for i, c := range l.columns {
		if l.sameStrings(c) {
			// Nothing needs converting, and SQLite keeps text and blobs apart within one column.
			l.columns[i].domain.Kind = value.Mixed
		}
	}
	return nil
}

// sameStrings reports whether several sides have a column, all as text or all as binary, and in one engine.
func (l *layout) sameStrings(c column) bool {
	var types []value.Type
	for n, s := range l.sides {
		if c.at[n] >= 0 {
			types = append(types, s.schema.Columns[c.at[n]].Type)
		}
	}
	unlike := func(t value.Type) bool { return t.Kind != types[0].Kind || t.Engine != types[0].Engine }
	return len(types) > 1 && !slices.ContainsFunc(types, unlike) &&
		(types[0].Kind == value.Text || types[0].Kind == value.Binary)
}

// bind gives each side its selection, once the columns and the key are settled.
// A side that lacks a column takes it to be untyped.
func (l *layout) bind() {
	for n, s := range l.sides {
		s.columns = make([]Column, len(l.columns))
		for i, c := range l.columns {
			s.columns[i] = Column{Name: c.name, Type: value.Type{Kind: value.Untyped}, Nullable: true}
			if c.at[n] >= 0 {
				s.columns[i] = s.schema.Columns[c.at[n]]
			}
		}
		s.selection = Selection{Columns: columnNames(s.columns), Key: l.key, Where: s.Where, Secret: l.secret}
	}
}

// describeColumns returns the columns as results show them: each with the type of the first side that has it.
func (l *layout) describeColumns() []Column {
	described := make([]Column, len(l.columns))
	for i, c := range l.columns {
		described[i] = l.sides[slices.IndexFunc(c.at, func(at int) bool { return at >= 0 })].columns[i]
		described[i].Name = c.name
	}
	return described
}

// appendKey appends the key that a row is joined by.
func (l *layout) appendKey(dst []byte, cells value.Cells) []byte {
	if len(l.key) == 0 {
		return l.appendContent(dst, cells)
	}
	for _, position := range l.key {
		dst = l.columns[position].domain.AppendKey(dst, cells.At(position))
	}
	return dst
}

// appendContent appends a key that is made of every column.
func (l *layout) appendContent(dst []byte, cells value.Cells) []byte {
	for i, v := range cells.All() {
		dst = l.columns[i].domain.AppendKey(dst, v)
	}
	return dst
}

// looseKey reports whether keys that the servers tell apart may count as one.
func (l *layout) looseKey() bool {
	return slices.ContainsFunc(l.key, func(position int) bool { return l.columns[position].domain.IgnoresSpaceOrCase() })
}

// looseRows is looseKey for rows that are matched whole.
func (l *layout) looseRows() bool {
	return len(l.key) == 0 && slices.ContainsFunc(l.columns, func(c column) bool { return c.domain.IgnoresSpaceOrCase() })
}

// findKey returns the positions of the named key columns, which every side must have.
func (l *layout) findKey(names []string) ([]int, error) {
	var key []int
	for _, name := range names {
		positions, glob, _ := l.find("key", name, true) // A lenient search does not fail.
		if glob {
			return nil, unknownColumn("key", name, l.names())
		}
		i := positions[len(positions)-1]
		if n := l.lacking(l.columns[i]); n >= 0 {
			return nil, unknownColumn(fmt.Sprintf("key in %s", l.sides[n].Dataset), name, l.sides[n].names)
		}
		if !slices.Contains(key, i) {
			key = append(key, i)
		}
	}
	return key, nil
}

// keep narrows the layout to the wanted columns and those of the key.
func (l *layout) keep(wanted []bool) {
	var kept []column
	key := slices.Clone(l.key)
	for i, c := range l.columns {
		k := slices.Index(l.key, i)
		if k >= 0 {
			key[k] = len(kept)
		}
		if k >= 0 || wanted[i] {
			kept = append(kept, c)
		}
	}
	l.columns, l.key = kept, key
}
