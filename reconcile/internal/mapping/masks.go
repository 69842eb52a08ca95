package mapping

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// applyMasks marks every column that a mask matches, by the name it is paired by or by its name in any dataset.
// Unlike another rule, a mask does not stop at an exact match. Matching nothing is an error, unless lenient is set.
func (m *Mapping) applyMasks(rules []option.Rule, lenient bool) error {
	for _, rule := range rules {
		if !rule.Mask {
			continue
		}
		m.secret = true
		found := false
		for i, c := range m.Columns {
			// A column without a partner is masked under the spelling that its partner would have had, too.
			alike := slices.Contains(c.Positions, -1) && naming.Loose(c.Name) == naming.Loose(rule.Column)
			matches := func(name string) bool { return naming.Matches(rule.Column, name) }
			if alike || slices.ContainsFunc(m.namesOf(c), matches) {
				m.Columns[i].Masked, found = true, true
			}
		}
		if !found && !lenient && len(m.Columns) > 0 {
			// The columns are not listed: in a file that lacks its header, their names are a row's values.
			return fmt.Errorf("mask: no column %q%s", rule.Column, naming.DidYouMean(rule.Column, m.Names()))
		}
	}
	m.maskDerived(rules)
	return nil
}

// maskDerived marks the columns whose values may come from a masked one, until no more follow.
func (m *Mapping) maskDerived(rules []option.Rule) {
	isMasked := func(input string) bool {
		byRule := func(rule option.Rule) bool {
			return rule.Mask && (input == "*" || naming.Matches(rule.Column, input))
		}
		return slices.ContainsFunc(rules, byRule) || slices.ContainsFunc(m.Columns, func(c Column) bool {
			return c.Masked && slices.Contains(m.namesOf(c), input)
		})
	}
	for again := m.secret; again; {
		again = false
		for i, c := range m.Columns {
			if !c.Masked && slices.ContainsFunc(m.inputsOf(c), isMasked) {
				m.Columns[i].Masked, again = true, true
			}
		}
	}
}

// inputsOf returns the names that any side gives as [dataset.Schema.Inputs] of a column.
func (m *Mapping) inputsOf(c Column) (inputs []string) {
	for n, s := range m.Sides {
		if at := c.Positions[n]; at >= 0 {
			inputs = append(inputs, s.Schema.Inputs[s.Schema.Columns[at].Name]...)
		}
	}
	return inputs
}

// MaskedNames returns every name of every masked column, even of those that are not compared.
func (m *Mapping) MaskedNames() (names Masks) {
	for _, c := range m.all {
		if c.Masked {
			names = append(names, m.namesOf(c)...)
		}
	}
	return names
}

// namesOf returns the name that a column is paired by, and its name and heading in each dataset that has it.
func (m *Mapping) namesOf(c Column) []string {
	names := []string{c.Name}
	for n, s := range m.Sides {
		if c.Positions[n] >= 0 {
			own := s.Schema.Columns[c.Positions[n]].Name
			names = append(names, own, cmp.Or(s.Schema.Repeats[own], own))
		}
	}
	return names
}

// HasMasks reports whether one of the mapping's columns is masked.
func (m *Mapping) HasMasks() bool {
	return m.secret && slices.ContainsFunc(m.Columns, func(c Column) bool { return c.Masked })
}

// MasksAny reports whether a rule masks a column of the sides, even one that is not compared.
func (m *Mapping) MasksAny(name string) bool {
	all := m.unnarrowed()
	positions, _ := all.Match(name)
	return slices.ContainsFunc(positions, func(i int) bool { return all.Columns[i].Masked })
}

// MasksKey reports whether a column of the key is masked.
func (m *Mapping) MasksKey() bool {
	return slices.ContainsFunc(m.Key, func(i int) bool { return m.Columns[i].Masked })
}

// Mask returns a row with its masked values hidden. It builds the row in *buffer if any column is masked, and
// otherwise returns cells itself.
func (m *Mapping) Mask(buffer *value.Cells, cells value.Cells) value.Cells {
	if cells == nil || !m.HasMasks() {
		return cells
	}
	*buffer = (*buffer)[:0]
	for i, v := range cells.All() {
		if m.Columns[i].Masked {
			v = value.Value{Kind: value.Masked}
		}
		*buffer = buffer.Append(v.Kind, v.Bytes)
	}
	return *buffer
}
