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

// shareUndoScripts gives an undo script to every pair of a database in which rows are
// to be updated or deleted, and returns the function that closes them.
func shareUndoScripts(tables []*Table) (closeAll func()) {
	scripts := map[string]*undo.Script{}
	for _, t := range tables {
		if !t.plansOnly() && (t.passes[dataset.Update] != nil || t.passes[dataset.Delete] != nil) {
			scripts[t.info.Database] = undo.NewScript(t.options.UndoDir)
		}
	}
	for _, t := range tables {
		switch {
		case t.plansOnly():
		case len(t.columns.Key) > 0:
			t.undo = scripts[t.info.Database]
		case scripts[t.info.Database] != nil && t.passes[dataset.Insert] != nil:
			// No statement could tell an appended row from its older copies.
			t.warnings = append(t.warnings,
				"the undo script does not remove the rows appended here, since the table has no key")
		}
	}
	return func() {
		for _, t := range tables {
			if t.undoPath == "" {
				continue
			}
			if err := t.undo.Close(); err != nil {
				t.warnings = append(t.warnings,
					fmt.Sprintf("the undo script is complete, but could not be tidied: %v", err))
			}
		}
	}
}

// saveUndo puts on disk the statements that take back some writes. Each finding
// has the row that the target had, and as its source row the one that it has now.
func (p *writePass) saveUndo(written *extsort.Sorter) error {
	if p.table.undo == nil || written.Len() == 0 {
		return nil
	}
	var c changeGroup
	var last uint32
	flush := func() error {
		if len(c.changes) == 0 {
			return nil
		}
		slices.Reverse(c.changes)
		path, err := p.table.undo.Prepend(p.table.writer.AppendScript(nil, c.changes, true))
		c.empty()
		if err != nil {
			return fmt.Errorf("save the undo script: %w", err)
		}
		p.table.undoPath = path
		return nil
	}
	err := p.inOrder(written, func(f *diff.Row, level uint32) error {
		if level != last && p.operation == dataset.Insert {
			if err := flush(); err != nil {
				return err
			}
		}
		last = level
		now, was := f.Rows[mapping.Source], f.Rows[mapping.Target]
		var columns []int
		if p.operation == dataset.Update {
			columns = p.overwritten(now, was)
			if p.table.info.NonTransactional {
				now = withValues(was, now, columns) // It is not yet stored, and lacks the ignored columns.
			}
		}
		c.changes = append(c.changes, dataset.Change{Old: c.hold(now), New: c.hold(was), Columns: columns})
		if c.full() {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// overwritten returns the columns, compared or not, in which a row is no longer as it was.
func (p *writePass) overwritten(now, was value.Cells) (positions []int) {
	var old value.Value
	for i, v := range now.All() {
		old, was = was.Next()
		if !p.table.info.Columns[i].Generated && (v.Kind != old.Kind || !bytes.Equal(v.Bytes, old.Bytes)) {
			positions = append(positions, i)
		}
	}
	return positions
}

// withValues returns a row with the values of another at some positions, which ascend.
func withValues(row, other value.Cells, positions []int) value.Cells {
	mixed := make(value.Cells, 0, len(row))
	var replacement value.Value
	for i, v := range row.All() {
		if len(positions) > 0 {
			replacement, other = other.Next()
			if positions[0] == i {
				v, positions = replacement, positions[1:]
			}
		}
		mixed = mixed.Append(v.Kind, v.Bytes)
	}
	return mixed
}
