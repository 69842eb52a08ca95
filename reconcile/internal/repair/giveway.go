package repair

import (
	"context"
	"errors"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

const (
	// maxHold is how long a transaction may hold its locks. Batches are sized to take a third of it.
	maxHold = 1500 * time.Millisecond
	// minTimedRows is the size up to which a transaction may take longer. Round trips are then the likely cause, and
	// smaller ones would be no shorter.
	minTimedRows = 50
	// firstLockingRows is the size of the first batch that locks existing rows, before anything is known of its speed.
	firstLockingRows = 2000
	// divideInto is the number of parts into which a batch is divided.
	divideInto = 4
	// retryInterval is the gap between the tries of a batch that cannot be divided.
	retryInterval = 200 * time.Millisecond
)

var errTooLong = errors.New("the transaction took too long")

// batchPart is findings that are put off, with their [writeBatch.freshUntil].
type batchPart struct {
	findings   *extsort.Sorter
	freshUntil time.Time
}

// divisible reports whether smaller transactions would take fewer locks. Without an index, each reads the whole table.
func (p *writePass) divisible(b *writeBatch) bool {
	return p.indexed[mapping.Target] && !p.table.info.NonTransactional && b.findings.Len() > 1
}

// applyInTime is [writePass.apply], but fails with errTooLong once a batch that could be smaller has held its locks for
// maxHold. After the run is cancelled there will be no other try, so the batch may go on.
func (p *writePass) applyInTime(
	ctx context.Context, cancelled <-chan struct{}, tx dataset.Transaction, b *writeBatch, counts *tally,
) error {
	rows, start := b.findings.Len(), time.Now()
	if !p.divisible(b) || rows <= minTimedRows {
		return p.apply(ctx, tx, b, counts)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer time.AfterFunc(maxHold, func() {
		select {
		case <-cancelled:
		default:
			stop(errTooLong)
		}
	}).Stop()
	err := p.apply(ctx, tx, b, counts)
	switch limit := p.maxRows.Load(); {
	case err != nil && errors.Is(context.Cause(ctx), errTooLong):
		p.maxRows.Store(max(rows/2, divideInto*minTimedRows))
		return errTooLong
	case err == nil && limit > 0:
		p.maxRows.Store(max(limit, rows*int64(maxHold/2)/int64(time.Since(start)+1)))
	}
	return err
}

// giveWay prepares the next try of a batch that has rolled back for the sake of other sessions. It divides the batch,
// so that it comes to wait for one row alone, and holds no other meanwhile.
func (p *writePass) giveWay(ctx context.Context, b *writeBatch, cause error) error {
	switch {
	case b.bulk != nil:
		if err := p.rereadSource(ctx, b); err != nil {
			return err
		}
		return p.divide(b)
	case p.divisible(b):
		return p.divide(b)
	case b.blockedSince.IsZero():
		b.blockedSince = time.Now()
		return nil
	}
	resume := b.resume
	b.resume = p.table.meter.Pause(dataset.PausedForLock, cause.Error())
	if resume != nil {
		resume()
	}
	return work.Sleep(ctx, retryInterval)
}

// divide keeps the first part of a batch's findings, in the order of writing, and puts the others off.
func (p *writePass) divide(b *writeBatch) error {
	whole := b.findings
	defer whole.Reset()
	first := len(b.later)
	for range divideInto {
		b.later = append(b.later, batchPart{p.table.env.Memory.NewSorter(), b.freshUntil})
	}
	var seen int64
	err := p.inOrder(whole, func(f *diff.Row, _ uint32) error {
		part := b.later[len(b.later)-1-int(seen*divideInto/whole.Len())]
		seen++
		return f.AddTo(part.findings, &b.encoded)
	})
	for _, part := range b.later[first:] {
		err = errors.Join(err, part.findings.Finish())
	}
	b.nextPart()
	return err
}

// nextPart takes up the findings that were put off last, and reports false if there are none.
func (b *writeBatch) nextPart() bool {
	if len(b.later) == 0 {
		return false
	}
	part := b.later[len(b.later)-1]
	b.later = b.later[:len(b.later)-1]
	b.findings, b.freshUntil, b.staleReads = part.findings, part.freshUntil, 0
	return true
}

// unblock ends the batch's wait for a lock, if it is in one.
func (b *writeBatch) unblock() {
	if b.resume != nil {
		b.resume()
	}
	b.blockedSince, b.resume = time.Time{}, nil
}
