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
	// tally is what has become of the rows. Its waiting rows are for the next round, and nil before the first.
	tally
	// progressAtLastRound counts the rows written to linked tables as of the last round. Blocked rows are tried again
	// only if that number has grown.
	progressAtLastRound int64
	// indexed tells, for each side, whether a batch's rows can be read again without a scan. A file needs no reading.
	indexed [2]bool
	// bulk is set while batches are worth trying as a [bulkInsert].
	bulk atomic.Bool
	// maxRows limits a transaction once one has taken too long, and is 0 until then.
	maxRows atomic.Int64
	// tallyMu guards the tally, since batches can overlap.
	tallyMu sync.Mutex
}

// startRound reports whether the pass has rows to try, and notes that it will.
func (p *writePass) startRound() bool {
	var progress int64
	for _, t := range p.table.linked {
		progress += t.total(dataset.Insert | dataset.Update | dataset.Delete)
	}
	if p.operation != dataset.Update && !slices.Contains(p.table.info.Parents, p.table.info.Table) {
		progress -= p.written
	}
	due := p.waiting == nil || p.waiting.Len() > 0 && progress > p.progressAtLastRound
	p.progressAtLastRound = progress
	return due
}

func (p *writePass) run(ctx context.Context) error {
	pending := p.table.differences
	if p.waiting != nil {
		pending = p.waiting
		defer pending.Reset()
		p.table.meter.Expect(pending.Len())
	}
	p.waiting = p.table.env.Memory.NewSorter()
	p.blocked.reset()
	write := p.write
	if p.table.plansOnly() {
		write = p.simulate
	}
	if err := write(ctx, pending); err != nil {
		return err
	}
	return p.waiting.Spill()
}

// write commits the findings in batches, each from a fresh reading of the source.
// A target that has no index to look keys up by takes them all in one batch.
func (p *writePass) write(ctx context.Context, pending *extsort.Sorter) error {
	for n, side := range p.table.columns.Sides {
		finder, err := load.Finder(ctx, p.table.columns, side, p.selection(n), p.table.differences.Len())
		if err != nil {
			return fmt.Errorf("%s: %w", mapping.SideNames[n], err)
		}
		p.indexed[n] = finder != nil || side.Schema.Static
	}
	if !p.indexed[mapping.Target] {
		all := p.newBatch()
		defer all.release()
		if err := p.gather(ctx, all, pending); err != nil {
			return err
		}
		return p.commit(ctx, all)
	}
	p.bulk.Store(p.indexed[mapping.Source] && p.mayInsertInBulk())
	batchSizer := sizer.New(0, 0, p.table.columns.Sides[mapping.Target].Limiter)
	if p.operation != dataset.Insert {
		batchSizer.StartWithin(firstLockingRows)
	}
	if rowBytes := pending.Size() / max(pending.Len(), 1); p.table.env.FillsBudget(rowBytes) {
		// No batch is made ahead, since it would be in memory beside the one that is written.
		p.bulk.Store(false)
		return p.table.env.WithRoomFor(ctx, rowBytes, func() error {
			return p.sendBatches(ctx, pending, batchSizer, func(b *writeBatch) error {
				defer b.release()
				return p.commitTimed(ctx, b, batchSizer)
			})
		})
	}
	batches := make(chan *writeBatch)
	var commitErr error
	err := work.Parallel(ctx, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			defer close(batches)
			return p.sendBatches(ctx, pending, batchSizer, func(b *writeBatch) error {
				select {
				case batches <- b:
					return nil
				case <-ctx.Done():
					b.release()
					return context.Cause(ctx)
				}
			})
		}
		commitErr = p.commitAll(ctx, batches, batchSizer)
		return commitErr
	})
	// The batch in hand outlives a cancellation, and may then fail for a cause of its own.
	return work.FirstFailure(ctx, err, commitErr)
}

// gather puts all the pass's findings into one batch, and reads the source again for them.
func (p *writePass) gather(ctx context.Context, b *writeBatch, pending *extsort.Sorter) error {
	status := repairs[p.operation]
	err := diff.EachRow(pending, func(f *diff.Row) error {
		if f.Status == status {
			return p.addToBatch(b, f)
		}
		return nil
	})
	if err == nil {
		err = b.findings.Finish()
	}
	if err != nil {
		return err
	}
	return p.rereadSource(ctx, b)
}

// sendBatches divides the findings into batches, and passes each to take, which sees to its release.
func (p *writePass) sendBatches(
	ctx context.Context,
	pending *extsort.Sorter,
	batchSizer *sizer.Sizer,
	take func(*writeBatch) error,
) error {
	b, rows, left := p.newBatch(), batchSizer.BatchRows(), p.table.found.Missing
	defer func() { b.release() }()
	// next is the first key of the batch to come, if there is one.
	send := func(next value.Cells) error {
		err := b.findings.Finish()
		if err == nil && next != nil && p.bulk.Load() {
			err = p.planBulkInsert(ctx, b, next)
			if b.bulk == nil {
				p.bulk.Store(false)
			}
		}
		if err == nil && p.indexed[mapping.Source] && b.bulk == nil {
			err = p.rereadSource(ctx, b)
		}
		if err != nil {
			return err
		}
		err = take(b)
		b, rows = p.newBatch(), batchSizer.BatchRows()
		return err
	}
	err := p.inOrder(pending, func(f *diff.Row, _ uint32) error {
		// A bulk insert needs a key to end before, so the very last row goes by itself.
		left--
		if b.size >= rows || b.findings.Size() >= maxBatchBytes && p.indexed[mapping.Source] ||
			left == 0 && b.size >= bulkChunkRows && p.bulk.Load() {
			if err := send(f.AnyRow().Pick(nil, p.table.columns.Key)); err != nil {
				return err
			}
		}
		large := len(f.Rows[mapping.Source])+len(f.Rows[mapping.Target]) > maxBatchBytes
		if err := p.addToBatch(b, f); err != nil || !large || !p.indexed[mapping.Source] {
			return err
		}
		// The next finding may be as large, and is not read until this one is written and can be freed.
		*f = diff.Row{}
		return send(nil)
	})
	if err != nil || b.size == 0 {
		return err
	}
	return send(nil)
}

// addToBatch adds a finding to a batch.
func (p *writePass) addToBatch(b *writeBatch, f *diff.Row) error {
	b.size++
	if p.table.creates {
		// The types of a new table can change the terms on which keys are matched.
		b.key = p.table.columns.AppendKey(b.key[:0], f.AnyRow())
		f.Key = b.key
	}
	return f.AddTo(b.findings, &b.encoded)
}

// selection is how a side is read again, within its filter. The target's rows are whole where
// an undo script restores them, and where more than the key is needed to tell them from those outside.
func (p *writePass) selection(n int) dataset.Selection {
	sel := p.table.columns.Sides[n].Selection
	if n == mapping.Target &&
		(p.operation != dataset.Insert || sel.Where != "" && (p.table.undo != nil || p.table.info.WiderKey != nil)) {
		sel.Columns = dataset.ColumnNames(p.table.info.Columns)
	}
	return sel
}
