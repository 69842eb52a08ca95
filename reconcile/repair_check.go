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
	errOutside     = errors.New(OutsideFilter)
	errNotDeleted  = errors.New("the target would keep the row")
)

// checker judges a step's rows before and after they are written. Each goroutine has its own.
type checker struct {
	*step
	loose, strict comparer
	// alike is set for a column that holds whatever the source's does.
	alike []bool
	// spellings holds the contents of the stored copies of one row, and content is a buffer for one.
	spellings map[string]bool
	content   []byte
}

func (s *step) newChecker() *checker {
	c := &checker{step: s, loose: comparer{layout: s.layout}, strict: comparer{layout: s.exact}, spellings: map[string]bool{}}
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
		return s.notFound()
	case stored.several():
		return errRepeatedKey
	}
	return s.alteredValue(f, stored.first())
}

// notFound is the fault of a row that is not there after it was written.
func (s *checker) notFound() error {
	if s.kind == Missing && s.layout.sides[target].selection.Where != "" {
		return errOutside
	}
	return errNotStored
}

// findUpdated picks an updated row from among all those of its key: of the rows
// that hold the new values, the one that has the most in common with the old row.
func (s *checker) findUpdated(f finding, rows *group) (updated value.Cells, fault error) {
	mostKept := -1
	fault = errNotStored
	for row := range rows.rows() {
		if kept := len(s.traits.Columns) - len(s.overwritten(row, f.rows[target])); kept > mostKept && s.alteredValue(f, row) == nil {
			updated, mostKept, fault = bytes.Clone(row), kept, nil
		}
	}
	return updated, fault
}

// checkCopies proves the inserts of a row that has no key, by counting its copies.
// So many of the first that were to be sent were not. Under a loose rule, copies can be spelt in several ways.
func (s *checker) checkCopies(key []byte, sent, stored *group, unsent int64, visit func(finding, []byte, error) error) error {
	var copies int64
	clear(s.spellings)
	for row := range stored.rows() {
		copies++
		s.content = s.exact.appendContent(s.content[:0], row)
		s.spellings[string(s.content)] = true
	}
	for ; sent.present; sent.skip() {
		f, fault := decodeFinding(key, sent.first()), s.notFound()
		s.content = s.exact.appendContent(s.content[:0], f.rows[source])
		if copies > f.earlier-unsent && s.spellings[string(s.content)] {
			fault = nil
		}
		if err := visit(f, nil, fault); err != nil {
			return err
		}
	}
	return nil
}

// alteredValue returns an error for the first value of a stored row that is not the one sent.
func (s *checker) alteredValue(f finding, stored value.Cells) error {
	for _, i := range s.strict.changed(nil, f.rows[source], stored) {
		sent, held := f.rows[source].At(i), stored.At(i)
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
