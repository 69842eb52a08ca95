package reconcile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

var (
	errRepeatedKey = errors.New("the key is repeated, so it does not name one row")
	errNotStored   = errors.New("the target would store another value, or no row: a trigger or a column's type alters it")
	errNotDeleted  = errors.New("the target would keep the row")
)

// checker judges a step's rows before and after they are written. Each goroutine has its own.
type checker struct {
	*step
	loose, strict comparer
	// alike is set for a column that holds whatever the source's does.
	alike []bool
}

func (s *step) newChecker() *checker {
	c := &checker{step: s, loose: comparer{layout: s.layout}, strict: comparer{layout: s.exact}}
	for i, from := range s.layout.sides[source].columns {
		// A type does not tell its character set, its labels or its time zone.
		kind := from.Type.Kind
		c.alike = append(c.alike, from.Type == s.traits.Columns[i].Type && (kind.Numeric() || kind == value.Date || kind == value.Timestamp))
	}
	return c
}

// fit returns the columns that a change sets. It returns the new row too, in the arena, unless that is the source's as it is.
func (s *checker) fit(arena *value.Cells, f *finding) (change Change, err error) {
	if f.repeated && len(s.layout.key) > 0 {
		return change, errRepeatedKey
	}
	if s.kind == Changed {
		change.Columns = s.loose.changed(nil, f.rows[source], f.rows[target])
		first := change.Columns[0]
		if change.Columns = slices.DeleteFunc(change.Columns, func(i int) bool { return s.traits.Columns[i].Generated }); len(change.Columns) == 0 {
			return change, fmt.Errorf("column %q: the target computes it", s.traits.Columns[first].Name)
		}
	}
	var v value.Value
	start, respelt := len(*arena), false
	for i, rest := 0, f.rows[source]; len(rest) > 0; i++ {
		at := len(f.rows[source]) - len(rest)
		v, rest = rest.Next()
		held, column := v, &s.traits.Columns[i]
		if (!s.alike[i] || v.Kind == value.Null) && !column.Generated && (s.kind == Missing || slices.Contains(change.Columns, i)) {
			if held, err = s.writer.Fit(i, v); err != nil {
				return change, fmt.Errorf("column %q: %w", column.Name, err)
			}
			switch {
			case held.Kind == v.Kind && bytes.Equal(held.Bytes, v.Bytes):
			case !s.strict.equal(i, v, held):
				return change, s.alteration(i, v, held)
			case !respelt:
				*arena, respelt = append(*arena, f.rows[source][:at]...), true
			}
		}
		if respelt {
			*arena = arena.Append(held.Kind, held.Bytes)
			change.New = (*arena)[start:]
		}
	}
	return change, nil
}

// fault says why the rows now stored under a key are not what a write should have left.
func (s *checker) fault(f finding, stored *group) error {
	switch {
	case s.kind == Extra && stored.present:
		return errNotDeleted
	case s.kind == Extra:
		return nil
	case !stored.present:
		return errNotStored
	case stored.several():
		return errRepeatedKey
	}
	for _, i := range s.strict.changed(nil, f.rows[source], stored.first()) {
		sent, held := f.rows[source].At(i), stored.first().At(i)
		// An update leaves alone what only a loose rule makes equal.
		if s.kind == Missing || !s.loose.equal(i, sent, held) || !bytes.Equal(held.Bytes, f.rows[target].At(i).Bytes) {
			return s.alteration(i, sent, held)
		}
	}
	return nil
}

// alteration explains that the target holds, or would hold, a value other than the one sent.
func (s *step) alteration(position int, sent, held value.Value) error {
	column := s.traits.Columns[position]
	// A trigger can copy a masked value into any column.
	if s.layout.sides[target].selection.Secret {
		return fmt.Errorf("column %q: the target's %s would store another value", column.Name, column.Type)
	}
	return fmt.Errorf("column %q: the target's %s would store another value: %.60q for %.60q", column.Name, column.Type, held, sent)
}

// narrow cuts a whole row of the target down to the columns that are compared.
func (s *step) narrow(row value.Cells) value.Cells {
	rest := row
	for range s.layout.columns {
		_, rest = rest.Next()
	}
	return row[:len(row)-len(rest)]
}
