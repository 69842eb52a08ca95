package reconcile

import (
	"bytes"
	"context"
	"fmt"
	"time"
)

// readAgain reads from a dataset the rows for a spool's keys, and visits each of
// those keys with its findings, its rows, and its records in any further spools.
func (s *step) readAgain(ctx context.Context, n int, from Dataset, visit func(key []byte, groups []group) error, spools ...*sorter) error {
	side, rows := *s.layout.sides[n], s.env.memory.newSorter()
	defer rows.reset()
	side.Dataset = from
	if err := s.reread(ctx, &side, s.selection(n), spools[0], rows); err != nil {
		return err
	}
	streams := []stream{spools[0].stream(), rows.stream()}
	for _, spool := range spools[1:] {
		streams = append(streams, spool.stream())
	}
	return join(ctx, streams, func(key []byte, groups []group) error {
		if !groups[0].present {
			return nil
		}
		return visit(key, groups)
	})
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
func (s *step) sift(ctx context.Context, n int, from Dataset, findings *sorter, keep func(f *finding, now *group, copies, kept int64) bool) (*sorter, error) {
	var encoded []byte
	var f finding
	kept := s.env.memory.newSorter()
	err := s.readAgain(ctx, n, from, func(key []byte, groups []group) error {
		var copies int64
		if len(s.layout.key) == 0 {
			copies = groups[1].count()
		}
		for before := kept.count; groups[0].present; {
			if f = decodeFinding(key, groups[0].first()); keep(&f, &groups[1], copies, kept.count-before) {
				if err := kept.addFinding(&encoded, f); err != nil {
					return err
				}
			}
			groups[0].skip()
		}
		return nil
	}, findings)
	if err == nil {
		err = kept.finish()
	}
	if err != nil {
		kept.reset()
	}
	return kept, err
}

// refresh brings a batch up to date with the source. A finding that it drops
// without resolving it has turned into drift of another kind, which is left for the next run.
func (s *step) refresh(ctx context.Context, b *writeBatch) error {
	from := s.layout.sides[source]
	if from.schema.Static {
		return nil
	}
	judge := comparer{layout: s.layout}
	fresh, err := s.sift(ctx, source, from.Dataset, b.findings, func(f *finding, now *group, copies, _ int64) bool {
		var resolved bool
		switch f.repeated = f.repeated || now.several(); {
		case len(s.layout.key) == 0:
			resolved = copies <= f.earlier
		case !now.present && s.kind != Missing:
			return s.kind == Extra
		case !now.present:
			resolved = true
		case f.repeated:
		case s.kind == Missing:
			f.rows[source] = now.first()
		default:
			f.rows[source] = now.first()
			if resolved = len(judge.changed(nil, f.rows[source], f.rows[target])) == 0; !resolved && s.kind == Extra {
				return false
			}
		}
		if resolved {
			b.resolved++
		}
		return !resolved
	})
	if err != nil {
		return fmt.Errorf("source: %w", err)
	}
	b.findings.reset()
	b.findings, b.readAt = fresh, time.Now()
	return nil
}

// confirm returns the findings that the target, read under the lock, still calls for. Their target rows are whole.
func (s *step) confirm(ctx context.Context, tx Transaction, findings *sorter, o *outcome) (*sorter, error) {
	judge := comparer{layout: s.layout}
	return s.sift(ctx, target, tx.Reader(s.kind != Missing), findings, func(f *finding, now *group, copies, kept int64) bool {
		var resolved bool
		switch f.repeated = f.repeated || now.several(); {
		case len(s.layout.key) == 0:
			resolved, f.earlier = copies > f.earlier, copies+kept
		case f.repeated:
		case !now.present:
			if resolved = s.kind == Extra; s.kind == Changed {
				return false
			}
		case s.kind != Extra && len(judge.changed(nil, f.rows[source], now.first())) == 0:
			resolved = true
		case s.kind == Missing:
			return false // The application's row stays.
		case bytes.HasPrefix(now.first(), f.rows[target]):
			f.rows[target] = now.first()
		default:
			_ = s.reject(o, *f, Refusal{Reason: "the target's row has changed since it was compared"}) // Only spooling can fail.
			return false
		}
		if resolved {
			o.resolved++
		}
		return !resolved
	})
}

// readBack proves what the transaction has stored. It visits each change that
// was sent, with the stored row, and with the fault if that is not as it should be.
func (s *step) readBack(ctx context.Context, tx Transaction, changes, unsent *sorter, visit func(f finding, stored []byte, fault error) error) error {
	if err := unsent.finish(); err != nil {
		return err
	}
	checker, spellings, content := s.newChecker(), map[string]bool{}, []byte(nil)
	return s.readAgain(ctx, target, tx.Reader(false), func(key []byte, groups []group) error {
		sent, stored := &groups[0], &groups[1]
		unsent := groups[2].count()
		for range unsent {
			sent.skip()
		}
		if len(s.layout.key) > 0 && sent.present {
			f := decodeFinding(key, sent.first())
			return visit(f, stored.first(), checker.fault(f, stored))
		}
		// Copies of a whole row are counted. Under a loose rule they can be spelt in several ways.
		var copies int64
		clear(spellings)
		for row := range stored.rows() {
			copies++
			content = s.exact.appendContent(content[:0], row)
			spellings[string(content)] = true
		}
		for sent.present {
			f, fault := decodeFinding(key, sent.first()), errNotStored
			if content = s.exact.appendContent(content[:0], f.rows[source]); copies > f.earlier-unsent && spellings[string(content)] {
				fault = nil
			}
			if err := visit(f, nil, fault); err != nil {
				return err
			}
			sent.skip()
		}
		return nil
	}, changes, unsent)
}
