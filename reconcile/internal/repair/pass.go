package repair

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/sizer"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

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
	return p.writeInBatches(ctx, pending)
}

// writeInBatches reads the source for one batch while the one before is committed.
func (p *writePass) writeInBatches(ctx context.Context, pending *extsort.Sorter) error {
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
