package repair

import (
	"context"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/sizer"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// concurrent reports whether a batch may be written while another is.
func (p *writePass) concurrent(b *writeBatch) bool { return b.bulk != nil && p.table.info.SharedLock }

// inflightBatch is a batch on its way to the target.
type inflightBatch struct {
	// sent is closed once the batch has only to be verified, and done once err is set.
	sent, done chan struct{}
	err        error
}

// commitAll writes batches in turn, and releases them. Where bulk inserts may overlap, one
// is sent while the one before is verified. Two are never sent at once, which would leave the index half empty.
func (p *writePass) commitAll(ctx context.Context, batches <-chan *writeBatch, batchSizer *sizer.Sizer) error {
	var latest *inflightBatch
	for b := range batches {
		concurrent, before := p.concurrent(b), latest
		if err := before.wait(concurrent); err != nil {
			b.release()
			return err
		}
		latest = p.launch(ctx, b, batchSizer)
		if before.wait(false) != nil || !concurrent && latest.wait(false) != nil {
			return work.FirstFailure(ctx, before.wait(false), latest.wait(false))
		}
	}
	return latest.wait(false)
}

func (p *writePass) launch(ctx context.Context, b *writeBatch, batchSizer *sizer.Sizer) *inflightBatch {
	inflight := &inflightBatch{sent: make(chan struct{}), done: make(chan struct{})}
	b.sent = sync.OnceFunc(func() { close(inflight.sent) })
	go func() {
		defer close(inflight.done)
		defer b.release()
		inflight.err = work.Recover(func() error { return p.commitTimed(ctx, b, batchSizer) })
	}()
	return inflight
}

// commitTimed writes a batch, and sizes the later ones by how long that took.
func (p *writePass) commitTimed(ctx context.Context, b *writeBatch, batchSizer *sizer.Sizer) error {
	start := time.Now()
	if p.indexed[mapping.Source] {
		defer func() { batchSizer.ObserveStatement(int(b.size), time.Since(start)) }()
		return p.commit(ctx, b)
	}
	// A scan of the source is too slow to be made ahead, and worth a batch that takes as long.
	if err := p.rereadSource(ctx, b); err != nil {
		return err
	}
	scan := time.Since(start)
	defer func() { batchSizer.ObserveScanBatch(int(b.size), time.Since(start)-scan, scan) }()
	return p.commit(ctx, b)
}

// wait returns when the batch, if there is one, has ended or, if that will do, has been sent.
func (inflight *inflightBatch) wait(untilSent bool) error {
	if inflight == nil {
		return nil
	}
	var sent <-chan struct{}
	if untilSent {
		sent = inflight.sent
	}
	select {
	case <-inflight.done:
		return inflight.err
	case <-sent:
		return nil
	}
}
