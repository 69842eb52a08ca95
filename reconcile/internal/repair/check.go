package repair

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

var (
	errRepeatedKey = errors.New("the key is repeated, so it does not name one row")
	errNotStored   = errors.New(
		"the target would store another value, or no row: a trigger or a column's type alters it",
	)
	errOutside    = errors.New("the new row would fall outside the target's filter")
	errNotDeleted = errors.New("the target would keep the row")
)

// refusalFor returns the refusal of a row that was found at fault when it was read back.
func refusalFor(fault error) dataset.Refusal {
	return dataset.Refusal{Reason: fault.Error(), OutsideFilter: errors.Is(fault, errOutside)}
}

// checker judges a step's rows before and after they are written. Each goroutine has its own.
type checker struct {
	pass             *writePass
	withRules, exact mapping.Comparer
	// sameType is set for a column that holds whatever the source's does.
	sameType []bool
	// spellings holds the contents of the stored copies of one row, and content is a buffer for one.
	spellings map[string]bool
	content   []byte
}

func (s *writePass) newChecker() *checker {
	c := &checker{
		pass:      s,
		withRules: mapping.NewComparer(s.table.columns),
		exact:     mapping.NewComparer(s.table.exact),
		spellings: map[string]bool{},
	}
	for i, from := range s.table.columns.Sides[mapping.Source].Columns {
		// A type does not tell its character set, its labels or its time zone.
		kind := from.Type.Kind
		c.sameType = append(
			c.sameType,
			from.Type == s.table.info.Columns[i].Type &&
				(kind.Numeric() || kind == value.Date || kind == value.Timestamp),
		)
	}
	return c
}

// coerce returns the columns that a change sets. It returns the new row too, in the arena, unless that is the source's
// as it is.
func (s *checker) coerce(arena *value.Cells, f *diff.Row) (change dataset.Change, err error) {
	if f.Repeated && len(s.pass.table.columns.Key) > 0 {
		return change, errRepeatedKey
	}
	if s.pass.operation == dataset.Update {
		change.Columns = s.withRules.Changed(nil, f.Rows[mapping.Source], f.Rows[mapping.Target])
		first := change.Columns[0]
		change.Columns = slices.DeleteFunc(
			change.Columns,
			func(i int) bool { return s.pass.table.info.Columns[i].Generated },
		)
		if len(change.Columns) == 0 {
			return change, fmt.Errorf("column %q: the target computes it", s.pass.table.info.Columns[first].Name)
		}
	}
	var v value.Value
	start, respelt := len(*arena), false
	for i, rest := 0, f.Rows[mapping.Source]; len(rest) > 0; i++ {
		at := len(f.Rows[mapping.Source]) - len(rest)
		v, rest = rest.Next()
		held, column := v, &s.pass.table.info.Columns[i]
		if (!s.sameType[i] || v.Kind == value.Null) && !column.Generated &&
			(s.pass.operation == dataset.Insert || slices.Contains(change.Columns, i)) {
			held, err = s.pass.table.writer.Coerce(i, v)
			if err != nil {
				return change, fmt.Errorf("column %q: %w", column.Name, err)
			}
			switch {
			case held.Kind == v.Kind && bytes.Equal(held.Bytes, v.Bytes):
			case !s.exact.Equal(i, v, held):
				return change, s.pass.alteration(i, v, held)
			case !respelt:
				*arena, respelt = append(*arena, f.Rows[mapping.Source][:at]...), true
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
func (s *checker) fault(f diff.Row, stored *extsort.Group) error {
	switch {
	case s.pass.operation == dataset.Delete && stored.Present():
		return errNotDeleted
	case s.pass.operation == dataset.Delete:
		return nil
	case !stored.Present():
		return s.notFound()
	case stored.Repeats():
		return errRepeatedKey
	}
	return s.alteredValue(f, stored.First())
}

// notFound is the fault of a row that is not there after it was written.
func (s *checker) notFound() error {
	if s.pass.operation == dataset.Insert && s.pass.table.columns.Sides[mapping.Target].Selection.Where != "" {
		return errOutside
	}
	return errNotStored
}

// findUpdated picks an updated row from among all those of its key: of the rows
// that hold the new values, the one that has the most in common with the old row.
func (s *checker) findUpdated(f diff.Row, rows *extsort.Group) (updated value.Cells, fault error) {
	mostKept := -1
	fault = errNotStored
	for row := range rows.Rows() {
		if kept := len(
			s.pass.table.info.Columns,
		) - len(
			s.pass.overwritten(row, f.Rows[mapping.Target]),
		); kept > mostKept &&
			s.alteredValue(f, row) == nil {
			updated, mostKept, fault = bytes.Clone(row), kept, nil
		}
	}
	return updated, fault
}

// checkCopies proves the inserts of a row that has no key, by counting its copies.
// So many of the first that were to be sent were not. Under a loose rule, copies can be spelt in several ways.
func (s *checker) checkCopies(
	key []byte,
	sent, stored *extsort.Group,
	unsent int64,
	visit func(diff.Row, []byte, error) error,
) error {
	var copies int64
	clear(s.spellings)
	for row := range stored.Rows() {
		copies++
		s.content = s.pass.table.exact.AppendContent(s.content[:0], row)
		s.spellings[string(s.content)] = true
	}
	for ; sent.Present(); sent.Skip() {
		f, fault := diff.DecodeRow(key, sent.First()), s.notFound()
		s.content = s.pass.table.exact.AppendContent(s.content[:0], f.Rows[mapping.Source])
		if copies > f.Earlier-unsent && s.spellings[string(s.content)] {
			fault = nil
		}
		if err := visit(f, nil, fault); err != nil {
			return err
		}
	}
	return nil
}

// alteredValue returns an error for the first value of a stored row that is not the one sent.
func (s *checker) alteredValue(f diff.Row, stored value.Cells) error {
	for _, i := range s.exact.Changed(nil, f.Rows[mapping.Source], stored) {
		sent, held := f.Rows[mapping.Source].At(i), stored.At(i)
		// An update leaves alone what only a loose rule makes equal.
		if s.pass.operation == dataset.Insert || !s.withRules.Equal(i, sent, held) ||
			!bytes.Equal(held.Bytes, f.Rows[mapping.Target].At(i).Bytes) {
			return s.pass.alteration(i, sent, held)
		}
	}
	return nil
}

// alteration explains that the target holds, or would hold, a value other than the one sent.
func (s *writePass) alteration(position int, sent, held value.Value) error {
	column := s.table.info.Columns[position]
	// A trigger can copy a masked value into any column.
	if s.table.columns.Sides[mapping.Target].Selection.Secret {
		return fmt.Errorf("column %q: the target's %s would store another value", column.Name, column.Type)
	}
	return fmt.Errorf(
		"column %q: the target's %s would store another value: %.60q for %.60q",
		column.Name,
		column.Type,
		held,
		sent,
	)
}

// comparedCells cuts a whole row of the target down to the columns that are compared.
func (s *writePass) comparedCells(row value.Cells) value.Cells {
	rest := row
	for range s.table.columns.Columns {
		_, rest = rest.Next()
	}
	return row[:len(row)-len(rest)]
}
