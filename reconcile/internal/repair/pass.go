package repair

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/sizer"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// maxBatchBytes bounds a batch of wide rows.
const maxBatchBytes = 8 << 20

// writePass is the inserts, the updates or the deletes of one pair.
type writePass struct {
	table     *Table
	operation dataset.Operation
	// outcome's waiting rows are those for the next round. They are nil before the first.
	tally
	// progressAtLastRound is how much had been written that could clear their way when they were blocked.
	progressAtLastRound int64
	// indexed tells, for each side, whether a batch's rows can be read again without a scan. A file needs no reading.
	indexed [2]bool
	// bulk is set while batches are worth trying as a [bulkInsert].
	bulk atomic.Bool
	// tallyMu guards the outcome, since batches can overlap.
	tallyMu sync.Mutex
}

// startRound reports whether the step has rows to try, and notes that it will.
func (s *writePass) startRound() bool {
	var progress int64
	for _, r := range s.table.linked {
		progress += r.total(dataset.Insert | dataset.Update | dataset.Delete)
	}
	if s.operation != dataset.Update && !slices.Contains(s.table.info.Parents, s.table.info.Table) {
		progress -= s.written
	}
	due := s.waiting == nil || s.waiting.Len() > 0 && progress > s.progressAtLastRound
	s.progressAtLastRound = progress
	return due
}

func (s *writePass) run(ctx context.Context) error {
	pending := s.table.differences
	if s.waiting != nil {
		pending = s.waiting
		defer pending.Reset()
		s.table.meter.Expect(pending.Len())
	}
	s.waiting, s.blocked = s.table.env.Memory.NewSorter(), rejections{}
	write := s.write
	if s.table.plansOnly() {
		write = s.plan
	}
	if err := write(ctx, pending); err != nil {
		return err
	}
	return s.waiting.Spill()
}

// plan counts what a real run would write, and adds it to the script if there is one.
func (s *writePass) plan(ctx context.Context, pending *extsort.Sorter) error {
	altered := func(table string, operations dataset.Operation) bool {
		return slices.ContainsFunc(s.table.linked, func(r *Table) bool {
			own := r == s.table && operations&s.operation != 0
			return r.info.Table == table && (own || r.total(operations) > 0)
		})
	}
	if to := s.table.columns.Sides[mapping.Target]; to.Selection.Where != "" && !s.table.creates {
		// What a filter forbids shows only in the rows outside it.
		all := s.newBatch()
		defer all.release()
		if err := s.gather(ctx, all, pending); err != nil {
			return err
		}
		confirmed, err := s.rereadTarget(ctx, to.Dataset, all.findings, &all.tally)
		if err != nil {
			return fmt.Errorf("target: %w", err)
		}
		defer confirmed.Reset()
		if err := s.merge(&all.tally); err != nil {
			return err
		}
		pending = confirmed
	}
	var script []byte
	return s.inGroups(pending, &s.tally, func(c *changeGroup) error {
		s.table.meter.Add(int64(len(c.changes)))
		err := work.RetryCall(ctx, func() error { return s.table.writer.Precheck(ctx, c.changes, altered, c.refuse) })
		if err != nil {
			return fmt.Errorf("target: %w", err)
		}
		if taken := c.taken(); s.table.options.Script != nil && len(taken) > 0 {
			script = s.table.writer.AppendScript(script[:0], taken, false)
			_, err = s.table.options.Script.Write(script)
		}
		return err
	})
}

// write commits the findings in batches, each from a fresh reading of the source.
// A target that has no index to look keys up by takes them all in one batch.
func (s *writePass) write(ctx context.Context, pending *extsort.Sorter) error {
	for n, side := range s.table.columns.Sides {
		finder, err := load.Finder(ctx, s.table.columns, side, s.selection(n), s.table.differences.Len())
		if err != nil {
			return fmt.Errorf("%s: %w", mapping.SideNames[n], err)
		}
		s.indexed[n] = finder != nil || side.Schema.Static
	}
	if !s.indexed[mapping.Target] {
		all := s.newBatch()
		defer all.release()
		if err := s.gather(ctx, all, pending); err != nil {
			return err
		}
		return s.commit(ctx, all)
	}
	s.bulk.Store(s.indexed[mapping.Source] && s.mayInsertInBulk())
	pace := sizer.New(0, 0, s.table.columns.Sides[mapping.Target].Limiter)
	batches := make(chan *writeBatch)
	var commitErr error
	err := work.Parallel(ctx, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			defer close(batches)
			return s.sendBatches(ctx, pending, pace, batches)
		}
		commitErr = s.commitAll(ctx, batches, pace)
		return commitErr
	})
	// The batch in hand outlives a cancellation, and may then fail for a cause of its own.
	return work.FirstFailure(ctx, err, commitErr)
}

// gather puts all the step's findings into one batch, and reads the source again for them.
func (s *writePass) gather(ctx context.Context, b *writeBatch, pending *extsort.Sorter) error {
	status := repairs[s.operation]
	err := diff.EachRow(pending, func(f *diff.Row) error {
		if f.Status == status {
			return s.addToBatch(b, f)
		}
		return nil
	})
	if err == nil {
		err = b.findings.Finish()
	}
	if err != nil {
		return err
	}
	return s.rereadSource(ctx, b)
}

func (s *writePass) sendBatches(
	ctx context.Context,
	pending *extsort.Sorter,
	pace *sizer.Sizer,
	batches chan<- *writeBatch,
) error {
	b, rows, left := s.newBatch(), pace.BatchRows(), s.table.found.Missing
	defer func() { b.release() }()
	// next is the first key of the batch to come, if there is one.
	send := func(next value.Cells) error {
		err := b.findings.Finish()
		if err == nil && next != nil && s.bulk.Load() {
			err = s.planBulkInsert(ctx, b, next)
			if b.bulk == nil {
				s.bulk.Store(false)
			}
		}
		if err == nil && s.indexed[mapping.Source] && b.bulk == nil {
			err = s.rereadSource(ctx, b)
		}
		if err != nil {
			return err
		}
		select {
		case batches <- b:
			b, rows = s.newBatch(), pace.BatchRows()
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	err := s.inOrder(pending, func(f *diff.Row, _ uint32) error {
		// A fill needs a key to end before, so the very last row goes by itself.
		left--
		if b.size >= rows || b.findings.Size() >= maxBatchBytes && s.indexed[mapping.Source] ||
			left == 0 && b.size >= bulkChunkRows && s.bulk.Load() {
			if err := send(f.AnyRow().Pick(nil, s.table.columns.Key)); err != nil {
				return err
			}
		}
		return s.addToBatch(b, f)
	})
	if err != nil || b.size == 0 {
		return err
	}
	return send(nil)
}

// addToBatch adds a finding to a batch.
func (s *writePass) addToBatch(b *writeBatch, f *diff.Row) error {
	b.size++
	if s.table.creates {
		// The types of a new table can change the terms on which keys are matched.
		b.key = s.table.columns.AppendKey(b.key[:0], f.AnyRow())
		f.Key = b.key
	}
	return f.AddTo(b.findings, &b.encoded)
}

// selection is how a side is read again, within its filter. The target's rows are whole where
// an undo script restores them, and where more than the key is needed to tell them from those outside.
func (s *writePass) selection(n int) dataset.Selection {
	sel := s.table.columns.Sides[n].Selection
	if n == mapping.Target &&
		(s.operation != dataset.Insert || sel.Where != "" && (s.table.undo != nil || s.table.info.WiderKey != nil)) {
		sel.Columns = dataset.ColumnNames(s.table.info.Columns)
	}
	return sel
}
