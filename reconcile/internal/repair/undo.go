package repair

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/undo"
	"github.com/reconcile/reconcile/reconcile/value"
)

// shareUndoScripts gives a journal to every pair of a database in which rows are
// to be updated or deleted, and returns the function that closes them.
func shareUndoScripts(tables []*Table) (closeAll func()) {
	journals := map[string]*undo.Script{}
	for _, r := range tables {
		if !r.plansOnly() && (r.passes[dataset.Update] != nil || r.passes[dataset.Delete] != nil) {
			journals[r.info.Database] = undo.NewScript(r.options.UndoDir)
		}
	}
	for _, r := range tables {
		switch {
		case r.plansOnly():
		case len(r.columns.Key) > 0:
			r.undo = journals[r.info.Database]
		case journals[r.info.Database] != nil && r.passes[dataset.Insert] != nil:
			// No statement could tell an appended row from its older copies.
			r.warnings = append(
				r.warnings,
				"the undo script does not remove the rows appended here, since the table has no key",
			)
		}
	}
	return func() {
		for _, r := range tables {
			if r.undoPath == "" {
				continue
			}
			if err := r.undo.Close(); err != nil {
				r.warnings = append(
					r.warnings,
					fmt.Sprintf("the undo script is complete, but could not be tidied: %v", err),
				)
			}
		}
	}
}

// saveUndo puts on disk the statements that take back some writes. Each finding
// has the row that the target had, and as its source row the one that it has now.
func (s *writePass) saveUndo(written *extsort.Sorter) error {
	if s.table.undo == nil || written.Len() == 0 {
		return nil
	}
	var c changeGroup
	var last uint32
	flush := func() error {
		slices.Reverse(c.changes)
		path, err := s.table.undo.Prepend(s.table.writer.AppendScript(nil, c.changes, true))
		c.changes, c.arena = c.changes[:0], c.arena[:0]
		if err != nil {
			return fmt.Errorf("save the undo script: %w", err)
		}
		s.table.undoPath = path
		return nil
	}
	err := s.inOrder(written, func(f *diff.Row, level uint32) error {
		if c.full() || len(c.changes) > 0 && level != last && s.operation == dataset.Insert {
			if err := flush(); err != nil {
				return err
			}
		}
		last = level
		change := dataset.Change{Old: c.copy(f.Rows[mapping.Source]), New: c.copy(f.Rows[mapping.Target])}
		if s.operation == dataset.Update {
			change.Columns = s.overwritten(f.Rows[mapping.Source], f.Rows[mapping.Target])
			change.Old = c.copy(withValues(change.New, change.Old, change.Columns))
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
func (s *writePass) overwritten(now, was value.Cells) (positions []int) {
	var old value.Value
	for i, v := range now.All() {
		old, was = was.Next()
		if !s.table.info.Columns[i].Generated && (v.Kind != old.Kind || !bytes.Equal(v.Bytes, old.Bytes)) {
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
