package reconcile

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// lookup is a way to read a side's rows again.
type lookup struct {
	side int
	// from is the side's dataset, or that as a transaction sees it.
	from Dataset
	sel  Selection
}

func (s *step) lookup(n int, from Dataset) lookup { return lookup{n, from, s.selection(n)} }

// where returns the lookup under another filter.
func (l lookup) where(condition string) lookup {
	l.sel.Where = condition
	return l
}

// readAgain returns the rows that a lookup finds for a spool's keys, and perhaps others. The caller resets them.
func (s *step) readAgain(ctx context.Context, l lookup, spool *sorter) (*sorter, error) {
	side, rows := *s.layout.sides[l.side], s.env.memory.newSorter()
	side.Dataset = l.from
	err := s.reread(ctx, &side, l.sel, spool, rows)
	if err != nil {
		rows.reset()
	}
	return rows, err
}

// count passes over the unread rows, and returns how many there were.
func (g *group) count() (rows int64) {
	for ; g.present; rows++ {
		g.advance()
	}
	return rows
}

// sift returns the findings for which keep, given the rows that a dataset now has for their key, reports true.
// Where whole rows are matched, keep gets only the number of those rows, and of the key's findings kept so far.
func (s *step) sift(ctx context.Context, l lookup, findings *sorter, keep func(f *finding, now *group, copies, kept int64) bool) (*sorter, error) {
	rows, err := s.readAgain(ctx, l, findings)
	if err != nil {
		return nil, err
	}
	defer rows.reset()
	var encoded []byte
	var f finding
	kept := s.env.memory.newSorter()
	err = join(ctx, []stream{findings.stream(), rows.stream()}, func(key []byte, groups []group) error {
		var copies int64
		if len(s.layout.key) == 0 {
			copies = groups[1].count()
		}
		for before := kept.count; groups[0].present; groups[0].skip() {
			f = decodeFinding(key, groups[0].first())
			if !keep(&f, &groups[1], copies, kept.count-before) {
				continue
			}
			if err := kept.addFinding(&encoded, f); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = kept.finish()
	}
	if err != nil {
		kept.reset()
	}
	return kept, err
}

// The reasons for which a row is not written once it has been read again.
const (
	sourceChanged      = "the source's row has changed since it was compared"
	targetChanged      = "the target's row has changed since it was compared"
	targetGained       = "the target has gained a row with this key and other values since it was compared"
	sourceHoldsOutside = "the source still holds this key outside the filter; " + sinceAdvice
	targetHoldsOutside = "the target holds this key outside the filter; " + sinceAdvice
)

// refresh brings a batch up to date with the source, and accounts for each finding that it drops.
func (s *step) refresh(ctx context.Context, b *writeBatch) error {
	from := s.layout.sides[source]
	if from.schema.Static {
		return nil
	}
	start, judge, within := time.Now(), comparer{layout: s.layout}, s.lookup(source, from.Dataset)
	fresh, err := s.sift(ctx, within, b.findings, func(f *finding, now *group, copies, _ int64) bool {
		f.repeated = f.repeated || now.several()
		switch keyless := len(s.layout.key) == 0; {
		case keyless && copies > f.earlier, !now.present && s.kind == Extra, now.present && f.repeated:
			return true
		case keyless, !now.present && s.kind == Missing:
			b.gone++
		case !now.present:
			s.refuse(&b.outcome, *f, sourceChanged)
		case s.kind != Missing && len(judge.changed(nil, now.first(), f.rows[target])) == 0:
			b.resolved++
		case s.kind == Extra:
			s.refuse(&b.outcome, *f, sourceChanged)
		default:
			f.rows[source] = now.first()
			return true
		}
		return false
	})
	if keeps, shared := s.pair.keepsKey(); err == nil && s.kind == Extra && shared {
		fresh, err = s.dropHeld(ctx, within.where(keeps), fresh, &b.outcome, sourceHoldsOutside)
	}
	if err != nil {
		return fmt.Errorf("source: %w", err)
	}
	b.findings.reset()
	b.findings, b.freshUntil = fresh, time.Now().Add(max(freshFor, 2*time.Since(start)))
	return nil
}

// dropHeld rejects the findings whose key a lookup finds, and returns the others in place of findings.
// It passes over a row of the target that a wider unique key tells from any new one.
func (s *step) dropHeld(ctx context.Context, l lookup, findings *sorter, o *outcome, reason string) (*sorter, error) {
	defer findings.reset()
	// A unique index does not tell NULLs apart.
	apart := func(row value.Cells) bool {
		return l.side == target && s.traits.WiderKey != nil &&
			!slices.ContainsFunc(s.traits.WiderKey, func(i int) bool { return row.At(i).Kind == value.Null })
	}
	return s.sift(ctx, l, findings, func(f *finding, now *group, _, _ int64) bool {
		if f.repeated {
			return true // It is rejected for that.
		}
		for row := range now.rows() {
			if !apart(row) {
				s.refuse(o, *f, reason)
				return false
			}
		}
		return true
	})
}

// confirm returns the findings that the target, as it is now, still calls for, and accounts for the others.
func (s *step) confirm(ctx context.Context, table Dataset, findings *sorter, o *outcome) (*sorter, error) {
	judge, within, keyless := comparer{layout: s.layout}, s.lookup(target, table), len(s.layout.key) == 0
	confirmed, err := s.sift(ctx, within, findings, func(f *finding, now *group, copies, kept int64) bool {
		f.repeated = f.repeated || now.several()
		switch {
		case keyless && copies <= f.earlier:
			f.earlier = copies + kept
			return true
		case keyless, !f.repeated && !now.present && s.kind == Extra:
			o.resolved++
		case f.repeated, !now.present && s.kind == Missing:
			return true
		case now.present && s.kind != Extra && len(judge.changed(nil, f.rows[source], now.first())) == 0:
			o.resolved++
		case s.kind == Missing:
			s.refuse(o, *f, targetGained)
		case now.present && bytes.HasPrefix(now.first(), f.rows[target]):
			f.rows[target] = now.first()
			return true
		default:
			s.refuse(o, *f, targetChanged)
		}
		return false
	})
	if err != nil || s.kind != Missing || keyless || within.sel.Where == "" || s.alwaysApart() {
		return confirmed, err
	}
	return s.dropHeld(ctx, within.where(""), confirmed, o, targetHoldsOutside)
}

// alwaysApart reports whether the target's own unique key decides if a new row is one that it already holds.
func (s *step) alwaysApart() bool {
	return s.traits.WiderKey != nil &&
		!slices.ContainsFunc(s.traits.WiderKey, func(i int) bool { return s.traits.Columns[i].Nullable })
}

// readBack proves what the transaction has stored. It visits each change that was sent, with the stored row,
// and with the fault if that is not as it should be. It counts the updated rows that have left the target's filter.
func (s *step) readBack(
	ctx context.Context, tx Transaction, changes, unsent *sorter, visit func(f finding, stored []byte, fault error) error,
) (leftFilter int64, err error) {
	if err := unsent.finish(); err != nil {
		return 0, err
	}
	within := s.lookup(target, tx.Reader(false))
	inside, err := s.readAgain(ctx, within, changes)
	if err != nil {
		return 0, err
	}
	defer inside.reset()
	anywhere := s.env.memory.newSorter()
	if s.kind == Changed && within.sel.Where != "" {
		if anywhere, err = s.readAgain(ctx, within.where(""), changes); err != nil {
			return 0, err
		}
	}
	defer anywhere.reset()

	checker := s.newChecker()
	streams := []stream{changes.stream(), unsent.stream(), inside.stream(), anywhere.stream()}
	err = join(ctx, streams, func(key []byte, groups []group) error {
		sent, unsent, stored, outside := &groups[0], groups[1].count(), &groups[2], &groups[3]
		for range unsent {
			sent.skip()
		}
		switch {
		case !sent.present:
			return nil
		case len(s.layout.key) == 0:
			return checker.checkCopies(key, sent, stored, unsent, visit)
		}
		f := decodeFinding(key, sent.first())
		if stored.present || !outside.present {
			return visit(f, stored.first(), checker.fault(f, stored))
		}
		leftFilter++
		row, fault := checker.findUpdated(f, outside)
		return visit(f, row, fault)
	})
	return leftFilter, err
}
