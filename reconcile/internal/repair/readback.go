package repair

import (
	"bytes"
	"context"
	"errors"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// readBack verifies what the transaction has stored. It visits each change that was sent, with the stored row,
// and with the fault if that is not as it should be. It counts the updated rows that have left the target's filter.
func (p *writePass) readBack(
	ctx context.Context,
	tx dataset.Transaction,
	changes, unsent *extsort.Sorter,
	visit func(f diff.Row, stored []byte, fault error) error,
) (leftFilter int64, err error) {
	if err := unsent.Finish(); err != nil {
		return 0, err
	}
	within := p.lookup(mapping.Target, tx.Reader(false))
	inside, err := p.readAgain(ctx, within, changes)
	if err != nil {
		return 0, err
	}
	defer inside.Reset()
	anywhere := p.table.env.Memory.NewSorter()
	if p.operation == dataset.Update && within.sel.Where != "" {
		anywhere, err = p.readAgain(ctx, within.where(""), changes)
		if err != nil {
			return 0, err
		}
	}
	defer anywhere.Reset()

	checker := p.newChecker()
	streams := []extsort.Stream{changes.Stream(), unsent.Stream(), inside.Stream(), anywhere.Stream()}
	err = extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		sent, unsent, stored, outside := &groups[0], groups[1].Count(), &groups[2], &groups[3]
		for range unsent {
			sent.Skip()
		}
		switch {
		case !sent.Present():
			return nil
		case len(p.table.columns.Key) == 0:
			return checker.checkCopies(key, sent, stored, unsent, visit)
		}
		f := diff.DecodeRow(key, sent.First())
		if stored.Present() || !outside.Present() {
			return visit(f, stored.First(), checker.fault(f, stored))
		}
		leftFilter++
		row, fault := checker.findUpdated(f, outside)
		return visit(f, row, fault)
	})
	return leftFilter, err
}

// refusalFor returns the refusal of a row that was found at fault when it was read back.
func refusalFor(fault error) dataset.Refusal {
	return dataset.Refusal{Reason: fault.Error(), OutsideFilter: errors.Is(fault, errOutside)}
}

// fault says why the rows now stored under a key are not what a write should have left.
func (c *checker) fault(f diff.Row, stored *extsort.Group) error {
	switch {
	case c.pass.operation == dataset.Delete && stored.Present():
		return errNotDeleted
	case c.pass.operation == dataset.Delete:
		return nil
	case !stored.Present():
		return c.notFound()
	case stored.Repeats():
		return errRepeatedKey
	}
	return c.alteredValue(f, stored.First())
}

// notFound is the fault of a row that is not there after it was written.
func (c *checker) notFound() error {
	if c.pass.operation == dataset.Insert && c.pass.table.columns.Sides[mapping.Target].Selection.Where != "" {
		return errOutside
	}
	return errNotStored
}

// findUpdated picks an updated row from among all those of its key: of the rows
// that hold the new values, the one that has the most in common with the old row.
func (c *checker) findUpdated(f diff.Row, rows *extsort.Group) (updated value.Cells, fault error) {
	maxKept := -1
	fault = errNotStored
	for row := range rows.Rows() {
		kept := len(c.pass.table.info.Columns) - len(c.pass.overwritten(row, f.Rows[mapping.Target]))
		if kept > maxKept && c.alteredValue(f, row) == nil {
			updated, maxKept, fault = bytes.Clone(row), kept, nil
		}
	}
	return updated, fault
}

// checkCopies verifies the inserts of a row that has no key, by counting its copies. unsent is the number of copies
// that were rejected. Under a loose rule, copies can be spelt in several ways.
func (c *checker) checkCopies(
	key []byte,
	sent, stored *extsort.Group,
	unsent int64,
	visit func(diff.Row, []byte, error) error,
) error {
	var copies int64
	clear(c.spellings)
	for row := range stored.Rows() {
		copies++
		c.content = c.pass.table.exact.AppendContent(c.content[:0], row)
		c.spellings[string(c.content)] = true
	}
	for ; sent.Present(); sent.Skip() {
		f, fault := diff.DecodeRow(key, sent.First()), c.notFound()
		c.content = c.pass.table.exact.AppendContent(c.content[:0], f.Rows[mapping.Source])
		if copies > f.Earlier-unsent && c.spellings[string(c.content)] {
			fault = nil
		}
		if err := visit(f, nil, fault); err != nil {
			return err
		}
	}
	return nil
}

// alteredValue returns an error for the first value of a stored row that is not the one sent.
func (c *checker) alteredValue(f diff.Row, stored value.Cells) error {
	for _, i := range c.exact.Changed(nil, f.Rows[mapping.Source], stored) {
		sent, held := f.Rows[mapping.Source].At(i), stored.At(i)
		// An update leaves alone what only a loose rule makes equal.
		if c.pass.operation == dataset.Insert || !c.withRules.Equal(i, sent, held) ||
			!bytes.Equal(held.Bytes, f.Rows[mapping.Target].At(i).Bytes) {
			return c.pass.alteration(i, sent, held)
		}
	}
	return nil
}
