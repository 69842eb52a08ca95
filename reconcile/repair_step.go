package reconcile

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reconcile/reconcile/reconcile/value"
)

// batchBytes bounds a batch of wide rows.
const batchBytes = 8 << 20

// step is the inserts, the updates or the deletes of one pair.
type step struct {
	*repair
	kind Drift
	// outcome's waiting rows are those for the next round. They are nil before the first.
	outcome
	// seen is how much had been written that could clear their way when they were blocked.
	seen int64
	// indexed tells, for each side, whether a batch's rows can be read again without a scan. A file needs no reading.
	indexed [2]bool
	// fills is set while batches are worth trying as a [fill].
	fills atomic.Bool
	// absorbing guards the outcome, since batches can overlap.
	absorbing sync.Mutex
}

// due reports whether the step has rows to try, and notes that it will.
func (s *step) due() bool {
	var progress int64
	for _, r := range s.linked {
		progress += r.total(Missing | Changed | Extra)
	}
	if s.kind != Changed && !slices.Contains(s.traits.Parents, s.traits.Table) {
		progress -= s.written
	}
	due := s.waiting == nil || s.waiting.count > 0 && progress > s.seen
	s.seen = progress
	return due
}

func (s *step) run(ctx context.Context) error {
	pending := s.found.differences
	if s.waiting != nil {
		pending = s.waiting
		defer pending.reset()
		s.meter.total.Add(pending.count)
	}
	s.waiting, s.blocked = s.env.memory.newSorter(), rejections{}
	write := s.write
	if s.plans() {
		write = s.plan
	}
	if err := write(ctx, pending); err != nil {
		return err
	}
	return s.waiting.park()
}

// plan counts what a real run would write, and adds it to the script if there is one.
func (s *step) plan(ctx context.Context, pending *sorter) error {
	altered := func(table string, kinds Drift) bool {
		return slices.ContainsFunc(s.linked, func(r *repair) bool {
			own := r == s.repair && kinds&s.kind != 0
			return r.traits.Table == table && (own || r.total(kinds) > 0)
		})
	}
	if to := s.layout.sides[target]; to.selection.Where != "" && !s.creates {
		// What a filter forbids shows only in the rows outside it.
		all := s.newBatch()
		defer all.release()
		if err := s.gather(ctx, all, pending); err != nil {
			return err
		}
		confirmed, err := s.confirm(ctx, to.Dataset, all.findings, &all.outcome)
		if err != nil {
			return fmt.Errorf("target: %w", err)
		}
		defer confirmed.reset()
		if err := s.absorb(&all.outcome); err != nil {
			return err
		}
		pending = confirmed
	}
	var script []byte
	return s.inChunks(pending, &s.outcome, func(c *chunk) error {
		s.meter.done.Add(int64(len(c.changes)))
		_, err := retry(ctx, func() (struct{}, error) { return struct{}{}, s.writer.Foresee(ctx, c.changes, altered, c.refuse) })
		if err != nil {
			return fmt.Errorf("target: %w", err)
		}
		if taken := c.taken(); s.options.Script != nil && len(taken) > 0 {
			script = s.writer.AppendScript(script[:0], taken, false)
			_, err = s.options.Script.Write(script)
		}
		return err
	})
}

// write commits the findings in batches, each from a fresh reading of the source.
// A target that has no index to look keys up by takes them all in one batch.
func (s *step) write(ctx context.Context, pending *sorter) error {
	for n, side := range s.layout.sides {
		finder, err := s.finder(ctx, side, s.selection(n))
		if err != nil {
			return fmt.Errorf("%s: %w", sideNames[n], err)
		}
		s.indexed[n] = finder != nil || side.schema.Static
	}
	if !s.indexed[target] {
		all := s.newBatch()
		defer all.release()
		if err := s.gather(ctx, all, pending); err != nil {
			return err
		}
		return s.commit(ctx, all)
	}
	s.fills.Store(s.indexed[source] && s.mayFill())
	pace := newPace(0, 0, s.layout.sides[target].limiter)
	batches := make(chan *writeBatch)
	var commitErr error
	err := together(ctx, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			defer close(batches)
			return s.cut(ctx, pending, pace, batches)
		}
		commitErr = s.commitAll(ctx, batches, pace)
		return commitErr
	})
	// The batch in hand outlives a cancellation, and may then fail for a cause of its own.
	return firstFailure(ctx, err, commitErr)
}

// gather puts all the step's findings into one batch, and reads the source again for them.
func (s *step) gather(ctx context.Context, b *writeBatch, pending *sorter) error {
	err := pending.each(func(r record) error {
		if f := r.finding(); f.status == s.kind {
			return s.admit(b, &f)
		}
		return nil
	})
	if err == nil {
		err = b.findings.finish()
	}
	if err != nil {
		return err
	}
	return s.refresh(ctx, b)
}

func (s *step) cut(ctx context.Context, pending *sorter, pace *pace, batches chan<- *writeBatch) error {
	b, rows, left := s.newBatch(), pace.batchRows(), s.found.drifted.Missing
	defer func() { b.release() }()
	// next is the first key of the batch to come, if there is one.
	send := func(next value.Cells) error {
		err := b.findings.finish()
		if err == nil && next != nil && s.fills.Load() {
			if err = s.planFill(ctx, b, next); b.fill == nil {
				s.fills.Store(false)
			}
		}
		if err == nil && s.indexed[source] && b.fill == nil {
			err = s.refresh(ctx, b)
		}
		if err != nil {
			return err
		}
		select {
		case batches <- b:
			b, rows = s.newBatch(), pace.batchRows()
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	err := s.inOrder(pending, func(f *finding, _ uint32) error {
		// A fill needs a key to end before, so the very last row goes by itself.
		left--
		if b.size >= rows || b.findings.held >= batchBytes && s.indexed[source] || left == 0 && b.size >= fillStep && s.fills.Load() {
			if err := send(f.anyRow().Pick(nil, s.layout.key)); err != nil {
				return err
			}
		}
		return s.admit(b, f)
	})
	if err != nil || b.size == 0 {
		return err
	}
	return send(nil)
}

// admit adds a finding to a batch.
func (s *step) admit(b *writeBatch, f *finding) error {
	if b.size++; s.creates {
		// The types of a new table can change the terms on which keys are matched.
		b.key = s.layout.appendKey(b.key[:0], f.anyRow())
		f.key = b.key
	}
	return b.findings.addFinding(&b.encoded, *f)
}

func (p *pace) batchRows() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return int64(p.statementRows)
}

// selection is how a side is read again, within its filter. The target's rows are whole where
// an undo script restores them, and where more than the key is needed to tell them from those outside.
func (s *step) selection(n int) Selection {
	sel := s.layout.sides[n].selection
	if n == target && (s.kind != Missing || sel.Where != "" && (s.undo != nil || s.traits.WiderKey != nil)) {
		sel.Columns = columnNames(s.traits.Columns)
	}
	return sel
}
