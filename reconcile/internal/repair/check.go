package repair

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

var (
	errRepeatedKey = errors.New("the key is repeated, so it does not name one row")
	errNotStored   = errors.New(
		"the target would store another value, or no row: a trigger or a column's type alters it")
	errOutside    = errors.New("the new row would fall outside the target's filter")
	errNotDeleted = errors.New("the target would keep the row")
)

// checker tests a pass's rows before and after they are written. Each goroutine has its own.
type checker struct {
	pass             *writePass
	withRules, exact mapping.Comparer
	// sameType is set for a column that holds whatever the source's does.
	sameType []bool
	// spellings holds the contents of the stored copies of one row, and content is a buffer for one.
	spellings map[string]bool
	content   []byte
}

func (p *writePass) newChecker() *checker {
	c := &checker{
		pass:      p,
		withRules: mapping.NewComparer(p.table.columns),
		exact:     mapping.NewComparer(p.table.exact),
		spellings: map[string]bool{},
	}
	for i, from := range p.table.columns.Sides[mapping.Source].Columns {
		// A type does not tell its character set, its labels or its time zone.
		kind := from.Type.Kind
		c.sameType = append(c.sameType, from.Type == p.table.info.Columns[i].Type &&
			(kind.Numeric() || kind == value.Date || kind == value.Timestamp))
	}
	return c
}

// coerce returns the columns that a change sets. It returns the new row too, in the arena, unless that is the source's
// as it is.
func (c *checker) coerce(arena *value.Cells, f *diff.Row) (change dataset.Change, err error) {
	if f.Repeated && len(c.pass.table.columns.Key) > 0 {
		return change, errRepeatedKey
	}
	if c.pass.operation == dataset.Update {
		change.Columns = c.withRules.Changed(nil, f.Rows[mapping.Source], f.Rows[mapping.Target])
		first := change.Columns[0]
		change.Columns = slices.DeleteFunc(change.Columns, func(i int) bool {
			return c.pass.table.info.Columns[i].Generated
		})
		if len(change.Columns) == 0 {
			return change, fmt.Errorf("column %q: the target computes it", c.pass.table.info.Columns[first].Name)
		}
	}
	var v value.Value
	start, respelt := len(*arena), false
	for i, rest := 0, f.Rows[mapping.Source]; len(rest) > 0; i++ {
		at := len(f.Rows[mapping.Source]) - len(rest)
		v, rest = rest.Next()
		held, column := v, &c.pass.table.info.Columns[i]
		if (!c.sameType[i] || v.Kind == value.Null) && !column.Generated &&
			(c.pass.operation == dataset.Insert || slices.Contains(change.Columns, i)) {
			held, err = c.store(i, v)
			if err != nil {
				return change, fmt.Errorf("column %q: %w", column.Name, err)
			}
			switch {
			case held.Kind == v.Kind && bytes.Equal(held.Bytes, v.Bytes):
			case !c.exact.Equal(i, v, held):
				return change, c.pass.alteration(i, v, held)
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

// store returns a value as column i would hold it. It refuses a file's text that could not be read as the column's
// type, although SQLite would take it.
func (c *checker) store(i int, v value.Value) (value.Value, error) {
	t := c.pass.table
	held, err := t.writer.Coerce(i, v)
	declared := t.info.Columns[i].Type
	if err == nil && declared.Kind != value.Text && declared.Kind != value.Mixed &&
		t.columns.Sides[mapping.Source].Unparsed(i, v) {
		err = fmt.Errorf("the %s is no value of type %s", v.Kind, declared)
	}
	return held, err
}

// alteration explains that the target holds, or would hold, a value other than the one sent.
func (p *writePass) alteration(position int, sent, held value.Value) error {
	column := p.table.info.Columns[position]
	// A trigger can copy a masked value into any column.
	if p.table.columns.Sides[mapping.Target].Selection.Secret {
		return fmt.Errorf("column %q: the target's %s would store another value", column.Name, column.Type)
	}
	return fmt.Errorf("column %q: the target's %s would store another value: %.60q for %.60q", column.Name,
		column.Type, held, sent)
}
