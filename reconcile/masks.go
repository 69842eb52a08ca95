package reconcile

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// applyMasks marks every column that a mask matches, by the name it is paired by or by its name in any dataset.
// Unlike another rule, a mask does not stop at an exact match. Matching nothing is an error, unless lenient is set.
func (l *layout) applyMasks(rules []Rule, lenient bool) error {
	for _, rule := range rules {
		if !rule.Mask {
			continue
		}
		l.secret = true
		found := false
		for i, c := range l.columns {
			if slices.ContainsFunc(l.namesOf(c), func(name string) bool { return Matches(rule.Column, name) }) {
				l.columns[i].masked, found = true, true
			}
		}
		if !found && !lenient && len(l.columns) > 0 {
			// The columns are not listed: in a file that lacks its header, their names are a row's values.
			return fmt.Errorf("mask: no column %q%s", rule.Column, DidYouMean(rule.Column, l.names()))
		}
	}
	return nil
}

func (l *layout) namesOf(c column) []string {
	names := []string{c.name}
	for n, s := range l.sides {
		if c.at[n] >= 0 {
			names = append(names, s.schema.Columns[c.at[n]].Name)
		}
	}
	return names
}

// masks reports whether one of the layout's columns is masked.
func (l *layout) masks() bool {
	return l.secret && slices.ContainsFunc(l.columns, func(c column) bool { return c.masked })
}

// hide returns cells with the masked values replaced, in *buffer if there are any.
func (l *layout) hide(buffer *value.Cells, cells value.Cells) value.Cells {
	if cells == nil || !l.masks() {
		return cells
	}
	*buffer = (*buffer)[:0]
	for i, v := range cells.All() {
		if l.columns[i].masked {
			v = value.Value{Kind: value.Masked}
		}
		*buffer = buffer.Append(v.Kind, v.Bytes)
	}
	return *buffer
}
