package repair

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

const (
	// commitGrace is how long the batch in hand may take once the run is cancelled.
	commitGrace = 10 * time.Second
	// freshFor is how long a reading of the source serves, should the lock be slow to come.
	freshFor = 2 * time.Second
	// maxStaleReads bounds how often a batch reads the source again because the lock was slow to come.
	maxStaleReads = 30
	// maxRowWaits bounds how often it does so because reading the target was slow. That may be a wait for a row's
	// lock, but may also be slow every time.
	maxRowWaits = 3
	// maxRollbacks keeps an erratic trigger from starving a batch.
	maxRollbacks = 20
)

var (
	errStale = errors.New("the source must be read again")
	errBusy  = errors.New(
		"target: the table's lock never came while the reading of the source was fresh; another run is writing to it")
	errRowsAltered = errors.New("the target altered a row")
)

// commit writes a batch, in several transactions if it has to give way.
func (p *writePass) commit(ctx context.Context, b *writeBatch) error {
	defer p.table.meter.Add(b.size)
	err := p.commitPart(ctx, b)
	for err == nil && b.nextPart() {
		err = p.commitPart(ctx, b)
	}
	p.tallyMu.Lock()
	defer p.tallyMu.Unlock()
	return errors.Join(err, p.merge(&b.tally))
}

// commitPart writes b.findings, or puts some of them off. When the target turns out to alter rows, it rolls back and
// starts again without them.
func (p *writePass) commitPart(ctx context.Context, b *writeBatch) (err error) {
	defer b.unblock()
	for rollbacks := 0; b.findings.Len() > 0 && err == nil; {
		if err := p.ready(ctx, b); err != nil || b.findings.Len() == 0 {
			return err
		}
		err = p.transact(ctx, b)
		switch {
		case errors.Is(err, errStale) && b.staleReads == maxStaleReads:
			err = errBusy
		case errors.Is(err, errStale):
			b.staleReads++
			err = p.rereadSource(ctx, b)
		case errors.Is(err, dataset.ErrLocked), errors.Is(err, errTooLong):
			err = p.giveWay(ctx, b, err)
		case errors.Is(err, errRowsAltered) && rollbacks < maxRollbacks:
			rollbacks, err = rollbacks+1, nil
		case err != nil:
			err = fmt.Errorf("target: %w", err)
		}
	}
	return err
}

// ready waits until the target may be written to, and sees that the batch is then small enough and fresh.
func (p *writePass) ready(ctx context.Context, b *writeBatch) error {
	if err := work.RetryCall(ctx, func() error { return p.table.writer.Throttle(ctx) }); err != nil {
		return fmt.Errorf("target: %w", err)
	}
	for limit := p.maxRows.Load(); limit > 0 && b.findings.Len() > limit && b.bulk == nil; {
		if err := p.divide(b); err != nil {
			return err
		}
	}
	if b.stale() {
		return p.rereadSource(ctx, b)
	}
	return nil
}

// transact empties the batch if it commits. It can be repeated safely after any
// fault, even one that hides whether it did, because it reads the target first.
func (p *writePass) transact(ctx context.Context, b *writeBatch) error {
	return work.RetryCall(ctx, func() error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		graced, stop := withGrace(ctx)
		defer stop()
		counts, unacked := p.newTally(), b.unackedRows
		defer counts.release()
		locking := dataset.Locking{Shared: p.concurrent(b), BlockedSince: b.blockedSince}
		err := p.table.writer.Transact(graced, locking, func(tx dataset.Transaction) error {
			if b.stale() {
				return errStale
			}
			if err := p.applyInTime(graced, ctx.Done(), tx, b, &counts); err != nil {
				return err
			}
			credited := min(b.unackedRows, counts.skipped)
			counts.written, counts.skipped = counts.written+credited, counts.skipped-credited
			b.unackedRows = max(unacked, counts.written)
			return nil
		})
		if errors.Is(err, dataset.ErrLocked) {
			b.unackedRows = unacked
		}
		if err != nil {
			return err
		}
		b.findings.Reset()
		b.unackedRows = max(unacked-counts.written, 0)
		return b.merge(&counts)
	})
}

// withGrace returns a context that ends [commitGrace] after ctx does.
func withGrace(ctx context.Context) (context.Context, func()) {
	graced, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	unwatch := context.AfterFunc(ctx, func() { time.AfterFunc(commitGrace, func() { cancel(context.Cause(ctx)) }) })
	return graced, func() {
		unwatch()
		cancel(nil)
	}
}
