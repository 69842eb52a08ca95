package reconcile

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// shareJournals gives a journal to every pair of a database in which rows are
// to be updated or deleted, and returns the function that closes them.
func shareJournals(comparisons []*comparison) (closeAll func()) {
	journals := map[string]*journal{}
	for _, c := range comparisons {
		if r := c.repair; !r.plans() && (r.steps[Changed] != nil || r.steps[Extra] != nil) {
			journals[r.traits.Database] = &journal{dir: r.options.UndoDir}
		}
	}
	for _, c := range comparisons {
		// Without a key, no statement could tell an appended row from its older copies.
		switch r := c.repair; {
		case r.plans():
		case len(r.layout.key) > 0:
			r.undo = journals[r.traits.Database]
		case journals[r.traits.Database] != nil && r.steps[Missing] != nil:
			c.result.Warnings = append(c.result.Warnings, "the undo script does not remove the rows appended here, since the table has no key")
		}
	}
	return func() {
		for _, c := range comparisons {
			if c.result.Undo == "" {
				continue
			}
			if err := c.repair.undo.close(); err != nil {
				c.result.Warnings = append(c.result.Warnings, fmt.Sprintf("the undo script is complete, but could not be tidied: %v", err))
			}
		}
	}
}

// saveUndo puts on disk the statements that take back some writes. Each finding
// has the row that the target had, and as its source row the one that it has now.
func (s *step) saveUndo(written *sorter) error {
	if s.undo == nil || written.count == 0 {
		return nil
	}
	var c chunk
	var last uint32
	flush := func() error {
		slices.Reverse(c.changes)
		path, err := s.undo.prepend(s.writer.AppendScript(nil, c.changes, true))
		if c.changes, c.arena = c.changes[:0], c.arena[:0]; err != nil {
			return fmt.Errorf("save the undo script: %w", err)
		}
		s.result.Undo = path
		return nil
	}
	err := s.inOrder(written, func(f *finding, level uint32) error {
		if c.full() || len(c.changes) > 0 && level != last && s.kind == Missing {
			if err := flush(); err != nil {
				return err
			}
		}
		last = level
		change := Change{Old: c.hold(f.rows[source]), New: c.hold(f.rows[target])}
		if s.kind == Changed {
			change.Columns = s.overwritten(f.rows[source], f.rows[target])
			change.Old = c.hold(withValues(change.New, change.Old, change.Columns))
		}
		c.changes = append(c.changes, change)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// overwritten returns the columns, compared or not, in which a row is no longer as it was.
func (s *step) overwritten(now, was value.Cells) (positions []int) {
	var old value.Value
	for i, v := range now.All() {
		if old, was = was.Next(); !s.traits.Columns[i].Generated && (v.Kind != old.Kind || !bytes.Equal(v.Bytes, old.Bytes)) {
			positions = append(positions, i)
		}
	}
	return positions
}

// withValues returns a row with the values of another at some positions.
func withValues(row, other value.Cells, positions []int) (mixed value.Cells) {
	for i, v := range row.All() {
		if slices.Contains(positions, i) {
			v = other.At(i)
		}
		mixed = mixed.Append(v.Kind, v.Bytes)
	}
	return mixed
}
