package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// matchColumns pairs the sides' columns by name: exactly first, then without regard to letter case, and then, if loose
// is set, by [naming.Loose]. They come in the order in which they first appear.
func matchColumns(sides []*Side, loose bool) []Column {
	var columns []Column
	for n, s := range sides {
		unpaired := slices.Clone(s.names)
		// take gives each unpaired name of the side to the first column without one that is alike.
		take := func(alike func(column, name string) bool) {
			unpaired = slices.DeleteFunc(unpaired, func(name string) bool {
				free := slices.IndexFunc(columns, func(c Column) bool {
					return c.Positions[n] < 0 && alike(c.Name, name)
				})
				if free >= 0 {
					columns[free].Positions[n] = slices.Index(s.names, name)
				}
				return free >= 0
			})
		}
		take(func(a, b string) bool { return a == b })
		take(strings.EqualFold)
		if loose && len(unpaired) > 0 {
			partner := naming.PairBy(unpaired, lackedBy(n, columns), naming.Loose, naming.Loose)
			take(func(column, name string) bool { return column != "" && partner[name] == column })
		}
		for _, name := range unpaired {
			columns = append(columns, Column{Name: name, Positions: slices.Repeat([]int{-1}, len(sides))})
			columns[len(columns)-1].Positions[n] = slices.Index(s.names, name)
		}
	}
	return columns
}

// checkAssumedHeaders fails if a column is paired by headings that are spelt differently, and nothing shows them to be
// headings. In files without a header, they are values that differ.
func (m *Mapping) checkAssumedHeaders() error {
	if slices.ContainsFunc(m.Sides, func(s *Side) bool { return s.Schema.AssumedHeader == nil || len(s.Rename) > 0 }) {
		return nil
	}
	for i, c := range m.Columns {
		var headings []string
		for n, s := range m.Sides {
			if at := c.Positions[n]; at >= 0 && at < len(s.Schema.AssumedHeader) {
				headings = append(headings, s.Schema.AssumedHeader[at])
			}
		}
		if len(slices.Compact(headings)) > 1 {
			return m.spelling.Errorf("it is ambiguous whether the first rows are headers, or data that differs in "+
				"column %d: use --header none if the files have none, or else --header 1", i+1)
		}
	}
	return nil
}

// lackedBy returns the names of the columns that side n does not have.
func lackedBy(n int, columns []Column) (names []string) {
	for _, c := range columns {
		if c.Positions[n] < 0 {
			names = append(names, c.Name)
		}
	}
	return names
}

// LoosePairs returns the source's and the target's name of each column that was paired by its loose name.
func (m *Mapping) LoosePairs() (pairs [][2]string) {
	source, target := m.Sides[Source], m.Sides[Target]
	for _, c := range m.Columns {
		a, b := c.Positions[Source], c.Positions[Target]
		if a >= 0 && b >= 0 && naming.IsLoose(source.names[a], target.names[b]) {
			pairs = append(pairs, [2]string{source.Schema.Columns[a].Name, target.Schema.Columns[b].Name})
		}
	}
	return pairs
}

// SuggestRenames returns advice on pairing columns that only the source has with those that only the target has, or ""
// if none of their names are similar.
func (m *Mapping) SuggestRenames(sourceOnly, targetOnly []string) string {
	var options []string
	partner, source := naming.Similar(sourceOnly, targetOnly), m.Sides[Source]
	for i, name := range source.names {
		if other, similar := partner[name]; similar {
			options = append(options, fmt.Sprintf(m.spelling.Text("--map %s=%s"), source.Schema.Columns[i].Name, other))
		}
	}
	if options == nil {
		return ""
	}
	return "if columns were renamed, pair them with " + strings.Join(options, " ")
}

// namePositions gives the columns of a file without a header the names that the first side with a header has at the
// same positions, if it has as many. A column that the user has renamed keeps that name.
func namePositions(sides []*Side) {
	model := slices.IndexFunc(sides, func(s *Side) bool { return s.Schema.Positional == 0 && !s.HasNoColumns() })
	for _, s := range sides {
		if model < 0 || s.Schema.Positional == 0 {
			continue
		}
		if names := s.namesByPosition(sides[model]); len(names) == s.Schema.Positional {
			for i, name := range names {
				if s.names[i] == s.Schema.Columns[i].Name && naming.Find(s.names, name) < 0 {
					s.names[i] = name
				}
			}
		}
	}
}

// namesByPosition returns the names of another side that a file without a header can only have by position. Its folders
// may name the others.
func (s *Side) namesByPosition(other *Side) []string {
	named := s.names[s.Schema.Positional:]
	return slices.DeleteFunc(slices.Clone(other.names), func(name string) bool { return naming.Find(named, name) >= 0 })
}

// checkPositions fails for a file without a header whose columns could not be paired by position, and were not renamed.
func (m *Mapping) checkPositions() error {
	for _, s := range m.Sides {
		for _, other := range m.Sides {
			if s.Schema.Positional > 0 && len(s.Rename) == 0 && other.Schema.Positional == 0 &&
				!other.HasNoColumns() && len(s.namesByPosition(other)) != s.Schema.Positional {
				return m.spelling.Errorf("%s has %d columns and %s has %d, so they cannot be paired by position: "+
					"name each, as with --map column_1=%s", s.Dataset, s.Schema.Positional, other.Dataset,
					len(s.namesByPosition(other)), other.names[0])
			}
		}
	}
	return nil
}
