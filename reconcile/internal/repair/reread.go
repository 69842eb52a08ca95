package repair

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// lookup is a way to read a side's rows again.
type lookup struct {
	side int
	// from is the side's dataset, or that as a transaction sees it.
	from dataset.Dataset
	sel  dataset.Selection
}

func (p *writePass) lookup(n int, from dataset.Dataset) lookup {
	return lookup{n, from, p.selection(n)}
}

// where returns the lookup under another filter.
func (l lookup) where(condition string) lookup {
	l.sel.Where = condition
	return l
}

// readAgain returns the rows that a lookup finds for some findings' keys, and perhaps others. The caller resets them.
func (p *writePass) readAgain(ctx context.Context, l lookup, findings *extsort.Sorter) (*extsort.Sorter, error) {
	side, rows := *p.table.columns.Sides[l.side], p.table.env.Memory.NewSorter()
	side.Dataset = l.from
	err := load.ByKey(ctx, p.table.env, p.table.columns, &side, l.sel,
		diff.KeysOf(findings, p.table.differences.Len()), rows)
	if err != nil {
		rows.Reset()
	}
	return rows, err
}

// filterFindings reads a side again for the keys of some findings, and returns the findings for which keep is true.
// Keep gets the rows that the side now has for the key. Where whole rows are matched, it gets only their number as
// copies, and as kept the number of that key's findings that it has kept so far.
func (p *writePass) filterFindings(
	ctx context.Context,
	l lookup,
	findings *extsort.Sorter,
	keep func(f *diff.Row, now *extsort.Group, copies, kept int64) bool,
) (*extsort.Sorter, error) {
	rows, err := p.readAgain(ctx, l, findings)
	if err != nil {
		return nil, err
	}
	defer rows.Reset()
	var encoded []byte
	var f diff.Row
	kept := p.table.env.Memory.NewSorter()
	streams := []extsort.Stream{findings.Stream(), rows.Stream()}
	err = extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		var copies int64
		if len(p.table.columns.Key) == 0 {
			copies = groups[1].Count()
		}
		for before := kept.Len(); groups[0].Present(); groups[0].Skip() {
			f = diff.DecodeRow(key, groups[0].First())
			if !keep(&f, &groups[1], copies, kept.Len()-before) {
				continue
			}
			if err := f.AddTo(kept, &encoded); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = kept.Finish()
	}
	if err != nil {
		kept.Reset()
	}
	return kept, err
}

// The reasons for which a row is not written once it has been read again.
const (
	sourceChanged      = "the source's row has changed since it was compared"
	targetChanged      = "the target's row has changed since it was compared"
	targetGained       = "the target has gained a row with this key and other values since it was compared"
	partlyInFlight     = "other cells of the row keep changing on both sides"
	sourceHoldsOutside = "the source still holds this key outside the filter"
	targetHoldsOutside = "the target holds this key outside the filter"
)

// rereadSource brings a batch up to date with the source, and accounts for each finding that it drops.
func (p *writePass) rereadSource(ctx context.Context, b *writeBatch) error {
	b.bulk = nil
	if p.table.writesToFollower() {
		// Once the target has applied what the source had, it may already be applying what came next.
		// So a row is written only if it has held still in the source from before that wait until after it.
		if err := p.readSource(ctx, b); err != nil {
			return err
		}
		if err := awaitFollower(ctx, p.table.plan.Followers[mapping.Target]); err != nil {
			return fmt.Errorf("target: %w", err)
		}
	}
	return p.readSource(ctx, b)
}

// readSource is one reading for rereadSource.
func (p *writePass) readSource(ctx context.Context, b *writeBatch) error {
	from := p.table.columns.Sides[mapping.Source]
	if from.Schema.Static {
		return nil
	}
	if err := p.table.awaitSource(ctx, p.operation); err != nil {
		return err
	}
	start, comparer, within := time.Now(), mapping.NewComparer(p.table.columns), p.lookup(mapping.Source, from.Dataset)
	keep := func(f *diff.Row, now *extsort.Group, copies, _ int64) bool {
		f.Repeated = f.Repeated || now.Repeats()
		switch keyless := len(p.table.columns.Key) == 0; {
		case keyless && copies > f.Earlier,
			!now.Present() && p.operation == dataset.Delete,
			now.Present() && f.Repeated:
			return true
		case keyless, !now.Present() && p.operation == dataset.Insert:
			p.noteGone(&b.tally, *f)
		case !now.Present():
			p.rejectForGood(&b.tally, *f, sourceChanged)
		case p.operation != dataset.Insert && len(comparer.Changed(nil, now.First(), f.Rows[mapping.Target])) == 0:
			p.skip(&b.tally, *f)
		case len(f.InFlightCells) > 0:
			p.rejectForGood(&b.tally, *f, partlyInFlight)
		case p.operation == dataset.Delete,
			p.table.writesToFollower() && !bytes.Equal(now.First(), f.Rows[mapping.Source]):
			p.rejectForGood(&b.tally, *f, sourceChanged)
		default:
			f.Rows[mapping.Source] = now.First()
			return true
		}
		return false
	}
	fresh, err := p.filterFindings(ctx, within, b.findings, keep)
	if keeps, shared := p.table.deleteGuard(); err == nil && p.operation == dataset.Delete && shared {
		fresh, err = p.dropHeld(ctx, within.where(keeps), fresh, &b.tally, sourceHoldsOutside)
	}
	if err != nil {
		return fmt.Errorf("source: %w", err)
	}
	b.findings.Reset()
	b.findings, b.freshUntil = fresh, time.Now().Add(max(freshFor, 2*time.Since(start)))
	return nil
}

// rereadTarget returns the findings that the target, as it is now, still calls for, and accounts for the others.
func (p *writePass) rereadTarget(
	ctx context.Context,
	table dataset.Dataset,
	findings *extsort.Sorter,
	counts *tally,
) (*extsort.Sorter, error) {
	comparer := mapping.NewComparer(p.table.columns)
	within := p.lookup(mapping.Target, table)
	keyless := len(p.table.columns.Key) == 0
	keep := func(f *diff.Row, now *extsort.Group, copies, kept int64) bool {
		f.Repeated = f.Repeated || now.Repeats()
		switch {
		case keyless && copies <= f.Earlier:
			f.Earlier = copies + kept
			return true
		case keyless, !f.Repeated && !now.Present() && p.operation == dataset.Delete:
			p.skip(counts, *f)
		case f.Repeated, !now.Present() && p.operation == dataset.Insert:
			return true
		case now.Present() && p.operation != dataset.Delete &&
			len(comparer.Changed(nil, f.Rows[mapping.Source], now.First())) == 0:
			p.skip(counts, *f)
		case p.operation == dataset.Insert:
			p.rejectForGood(counts, *f, targetGained)
		case now.Present() && p.isUnchanged(f.Rows[mapping.Target], now.First()):
			f.Rows[mapping.Target] = now.First()
			return true
		default:
			p.rejectForGood(counts, *f, targetChanged)
		}
		return false
	}
	confirmed, err := p.filterFindings(ctx, within, findings, keep)
	if err != nil || p.operation != dataset.Insert || keyless || within.sel.Where == "" || p.alwaysDistinct() {
		return confirmed, err
	}
	return p.dropHeld(ctx, within.where(""), confirmed, counts, targetHoldsOutside)
}

// isUnchanged reports whether a row that was found again by its key still has the same bytes in the other cells that
// were compared. The key's cells may be spelt otherwise, since a constant's are not read from the target.
func (p *writePass) isUnchanged(compared, now value.Cells) bool {
	for i, before := range compared.All() {
		var cell value.Value
		cell, now = now.Next()
		same := cell.Kind == before.Kind && bytes.Equal(cell.Bytes, before.Bytes)
		if !same && !slices.Contains(p.table.columns.Key, i) {
			return false
		}
	}
	return true
}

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
