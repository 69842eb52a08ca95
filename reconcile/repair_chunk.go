package reconcile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// chunkBytes bounds the rows that a [Writer] is given at once.
const chunkBytes = 4 << 20

// chunk is changes that have passed the fit check, beside the findings that they repair.
type chunk struct {
	changes  []Change
	findings []finding
	refusals map[int]Refusal
	// arena holds the bytes of both.
	arena value.Cells
}

func (c *chunk) refuse(position int, why Refusal) { c.refusals[position] = why }

// taken returns the changes that have not been refused.
func (c *chunk) taken() (changes []Change) {
	for i, change := range c.changes {
		if _, refused := c.refusals[i]; !refused {
			changes = append(changes, change)
		}
	}
	return changes
}

func (c *chunk) hold(b []byte) []byte {
	if b == nil {
		return nil
	}
	c.arena = append(c.arena, b...)
	return c.arena[len(c.arena)-len(b):]
}

// inChunks checks that each finding fits, passes those that do to apply, and notes in o what became of them all.
func (s *step) inChunks(findings *sorter, o *outcome, apply func(*chunk) error) error {
	c := &chunk{refusals: map[int]Refusal{}}
	flush := func() error {
		if len(c.changes) == 0 {
			return nil
		}
		if err := apply(c); err != nil {
			return err
		}
		o.written += int64(len(c.changes) - len(c.refusals))
		for i := 0; len(c.refusals) > 0; i++ {
			if why, refused := c.refusals[i]; refused {
				delete(c.refusals, i)
				if err := s.reject(o, c.findings[i], why); err != nil {
					return err
				}
			}
		}
		c.changes, c.findings, c.arena = c.changes[:0], c.findings[:0], c.arena[:0]
		return nil
	}
	judge, exact, last := comparer{layout: s.layout}, comparer{layout: s.exact}, uint32(0)
	err := s.inOrder(findings, func(f finding, level uint32) error {
		// A row can be seen to have no children only once they are gone.
		if len(c.arena) >= chunkBytes || s.kind == Extra && level != last {
			if err := flush(); err != nil {
				return err
			}
		}
		last = level
		change, err := s.fit(c, &judge, &exact, f)
		if err != nil {
			return s.reject(o, f, Refusal{Reason: err.Error()})
		}
		f.key, f.rows[source], f.rows[target] = c.hold(f.key), c.hold(f.rows[source]), c.hold(f.rows[target])
		if change.Old = f.rows[target]; change.New == nil {
			change.New = f.rows[source]
		}
		c.changes, c.findings = append(c.changes, change), append(c.findings, f)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

var errRepeatedKey = errors.New("the key is repeated, so it does not name one row")

// fit returns the columns that a change sets. It returns the new row too, unless that is the source's as it is.
func (s *step) fit(c *chunk, judge, exact *comparer, f finding) (change Change, err error) {
	if f.repeated && len(s.layout.key) > 0 {
		return change, errRepeatedKey
	}
	if s.kind == Changed {
		change.Columns = judge.changed(nil, f.rows[source], f.rows[target])
		first := change.Columns[0]
		if change.Columns = slices.DeleteFunc(change.Columns, func(i int) bool { return s.traits.Columns[i].Generated }); len(change.Columns) == 0 {
			return change, fmt.Errorf("column %q: the target computes it", s.traits.Columns[first].Name)
		}
	}
	var v value.Value
	start, respelt := len(c.arena), false
	for i, rest := 0, f.rows[source]; len(rest) > 0; i++ {
		before := f.rows[source][:len(f.rows[source])-len(rest)]
		v, rest = rest.Next()
		held, column := v, &s.traits.Columns[i]
		if !column.Generated && (s.kind == Missing || slices.Contains(change.Columns, i)) {
			if held, err = s.writer.Fit(i, v); err != nil {
				return change, fmt.Errorf("column %q: %w", column.Name, err)
			}
		}
		if held.Kind != v.Kind || !bytes.Equal(held.Bytes, v.Bytes) {
			if !exact.equal(i, v, held) {
				return change, s.alteration(i, v, held)
			}
			if !respelt {
				c.arena, respelt = append(c.arena, before...), true
			}
		}
		if respelt {
			c.arena = c.arena.Append(held.Kind, held.Bytes)
			change.New = c.arena[start:]
		}
	}
	return change, nil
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
