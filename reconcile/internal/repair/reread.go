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
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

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
