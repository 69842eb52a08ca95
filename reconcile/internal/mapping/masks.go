package mapping

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// applyMasks marks every column that a mask matches, by the name it is paired by or by its name in any dataset.
// Unlike another rule, a mask does not stop at an exact match. Matching nothing is an error, unless lenient is set.
func (l *Mapping) applyMasks(rules []option.Rule, lenient bool) error {
	for _, rule := range rules {
		if !rule.Mask {
			continue
		}
		l.secret = true
		found := false
		for i, c := range l.Columns {
			if slices.ContainsFunc(l.namesOf(c), func(name string) bool { return naming.Matches(rule.Column, name) }) {
				l.Columns[i].Masked, found = true, true
			}
		}
		if !found && !lenient && len(l.Columns) > 0 {
			// The columns are not listed: in a file that lacks its header, their names are a row's values.
			return fmt.Errorf("mask: no column %q%s", rule.Column, naming.DidYouMean(rule.Column, l.Names()))
		}
	}
	return nil
}

func (l *Mapping) namesOf(c Column) []string {
	names := []string{c.Name}
	for n, s := range l.Sides {
		if c.Positions[n] >= 0 {
			names = append(names, s.Schema.Columns[c.Positions[n]].Name)
		}
	}
	return names
}

// HasMasks reports whether one of the layout's columns is masked.
func (l *Mapping) HasMasks() bool {
	return l.secret && slices.ContainsFunc(l.Columns, func(c Column) bool { return c.Masked })
}

// Mask returns cells with the masked values replaced, in *buffer if there are any.
func (l *Mapping) Mask(buffer *value.Cells, cells value.Cells) value.Cells {
	if cells == nil || !l.HasMasks() {
		return cells
	}
	*buffer = (*buffer)[:0]
	for i, v := range cells.All() {
		if l.Columns[i].Masked {
			v = value.Value{Kind: value.Masked}
		}
		*buffer = buffer.Append(v.Kind, v.Bytes)
	}
	return *buffer
}
