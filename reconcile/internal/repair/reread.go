package repair

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// lookup is a way to read a side's rows again.
type lookup struct {
	side int
	// from is the side's dataset, or that as a transaction sees it.
	from dataset.Dataset
	sel  dataset.Selection
}

func (s *writePass) lookup(n int, from dataset.Dataset) lookup {
	return lookup{n, from, s.selection(n)}
}

// where returns the lookup under another filter.
func (l lookup) where(condition string) lookup {
	l.sel.Where = condition
	return l
}

// readAgain returns the rows that a lookup finds for a spool's keys, and perhaps others. The caller resets them.
func (s *writePass) readAgain(ctx context.Context, l lookup, spool *extsort.Sorter) (*extsort.Sorter, error) {
	side, rows := *s.table.columns.Sides[l.side], s.table.env.Memory.NewSorter()
	side.Dataset = l.from
	err := load.ByKey(
		ctx,
		s.table.env,
		s.table.columns,
		&side,
		l.sel,
		diff.KeysOf(spool, s.table.differences.Len()),
		rows,
	)
	if err != nil {
		rows.Reset()
	}
	return rows, err
}

// filterFindings returns the findings for which keep, given the rows that a dataset now has for their key, reports
// true.
// Where whole rows are matched, keep gets only the number of those rows, and of the key's findings kept so far.
func (s *writePass) filterFindings(
	ctx context.Context,
	l lookup,
	findings *extsort.Sorter,
	keep func(f *diff.Row, now *extsort.Group, copies, kept int64) bool,
) (*extsort.Sorter, error) {
	rows, err := s.readAgain(ctx, l, findings)
	if err != nil {
		return nil, err
	}
	defer rows.Reset()
	var encoded []byte
	var f diff.Row
	kept := s.table.env.Memory.NewSorter()
	err = extsort.Join(
		ctx,
		[]extsort.Stream{findings.Stream(), rows.Stream()},
		func(key []byte, groups []extsort.Group) error {
			var copies int64
			if len(s.table.columns.Key) == 0 {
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
		},
	)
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
	sourceHoldsOutside = "the source still holds this key outside the filter"
	targetHoldsOutside = "the target holds this key outside the filter"
)

// rereadSource brings a batch up to date with the source, and accounts for each finding that it drops.
func (s *writePass) rereadSource(ctx context.Context, b *writeBatch) error {
	from := s.table.columns.Sides[mapping.Source]
	if from.Schema.Static {
		return nil
	}
	start, judge, within := time.Now(), mapping.NewComparer(s.table.columns), s.lookup(mapping.Source, from.Dataset)
	fresh, err := s.filterFindings(
		ctx,
		within,
		b.findings,
		func(f *diff.Row, now *extsort.Group, copies, _ int64) bool {
			f.Repeated = f.Repeated || now.Repeats()
			switch keyless := len(s.table.columns.Key) == 0; {
			case keyless && copies > f.Earlier,
				!now.Present() && s.operation == dataset.Delete,
				now.Present() && f.Repeated:
				return true
			case keyless, !now.Present() && s.operation == dataset.Insert:
				b.gone++
			case !now.Present():
				s.refuse(&b.tally, *f, sourceChanged)
			case s.operation != dataset.Insert && len(judge.Changed(nil, now.First(), f.Rows[mapping.Target])) == 0:
				b.skipped++
			case s.operation == dataset.Delete:
				s.refuse(&b.tally, *f, sourceChanged)
			default:
				f.Rows[mapping.Source] = now.First()
				return true
			}
			return false
		},
	)
	if keeps, shared := s.table.keepsKey(); err == nil && s.operation == dataset.Delete && shared {
		fresh, err = s.dropHeld(ctx, within.where(keeps), fresh, &b.tally, sourceHoldsOutside)
	}
	if err != nil {
		return fmt.Errorf("source: %w", err)
	}
	b.findings.Reset()
	b.findings, b.freshUntil = fresh, time.Now().Add(max(freshFor, 2*time.Since(start)))
	return nil
}

// rereadTarget returns the findings that the target, as it is now, still calls for, and accounts for the others.
func (s *writePass) rereadTarget(
	ctx context.Context,
	table dataset.Dataset,
	findings *extsort.Sorter,
	o *tally,
) (*extsort.Sorter, error) {
	judge, within, keyless := mapping.NewComparer(
		s.table.columns,
	), s.lookup(
		mapping.Target,
		table,
	), len(
		s.table.columns.Key,
	) == 0
	confirmed, err := s.filterFindings(
		ctx,
		within,
		findings,
		func(f *diff.Row, now *extsort.Group, copies, kept int64) bool {
			f.Repeated = f.Repeated || now.Repeats()
			switch {
			case keyless && copies <= f.Earlier:
				f.Earlier = copies + kept
				return true
			case keyless, !f.Repeated && !now.Present() && s.operation == dataset.Delete:
				o.skipped++
			case f.Repeated, !now.Present() && s.operation == dataset.Insert:
				return true
			case now.Present() && s.operation != dataset.Delete && len(judge.Changed(nil, f.Rows[mapping.Source], now.First())) == 0:
				o.skipped++
			case s.operation == dataset.Insert:
				s.refuse(o, *f, targetGained)
			case now.Present() && bytes.HasPrefix(now.First(), f.Rows[mapping.Target]):
				f.Rows[mapping.Target] = now.First()
				return true
			default:
				s.refuse(o, *f, targetChanged)
			}
			return false
		},
	)
	if err != nil || s.operation != dataset.Insert || keyless || within.sel.Where == "" || s.alwaysApart() {
		return confirmed, err
	}
	return s.dropHeld(ctx, within.where(""), confirmed, o, targetHoldsOutside)
}

// readBack proves what the transaction has stored. It visits each change that was sent, with the stored row,
// and with the fault if that is not as it should be. It counts the updated rows that have left the target's filter.
func (s *writePass) readBack(
	ctx context.Context,
	tx dataset.Transaction,
	changes, unsent *extsort.Sorter,
	visit func(f diff.Row, stored []byte, fault error) error,
) (leftFilter int64, err error) {
	if err := unsent.Finish(); err != nil {
		return 0, err
	}
	within := s.lookup(mapping.Target, tx.Reader(false))
	inside, err := s.readAgain(ctx, within, changes)
	if err != nil {
		return 0, err
	}
	defer inside.Reset()
	anywhere := s.table.env.Memory.NewSorter()
	if s.operation == dataset.Update && within.sel.Where != "" {
		anywhere, err = s.readAgain(ctx, within.where(""), changes)
		if err != nil {
			return 0, err
		}
	}
	defer anywhere.Reset()

	checker := s.newChecker()
	streams := []extsort.Stream{changes.Stream(), unsent.Stream(), inside.Stream(), anywhere.Stream()}
	err = extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		sent, unsent, stored, outside := &groups[0], groups[1].Count(), &groups[2], &groups[3]
		for range unsent {
			sent.Skip()
		}
		switch {
		case !sent.Present():
			return nil
		case len(s.table.columns.Key) == 0:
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
