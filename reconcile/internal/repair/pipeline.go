package repair

import (
	"context"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/sizer"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// overlaps reports whether a batch may be written while another is.
func (s *writePass) overlaps(b *writeBatch) bool { return b.bulk != nil && s.table.info.SharedLock }

// inflightBatch is a batch on its way to the target.
type inflightBatch struct {
	// sent is closed once the batch has only to be proved, and done once err is set.
	sent, done chan struct{}
	err        error
}

// commitAll writes batches in turn, and releases them. Where fills may overlap, one
// is sent while the one before is proved. Two are never sent at once, which would leave the index half empty.
func (s *writePass) commitAll(ctx context.Context, batches <-chan *writeBatch, pace *sizer.Sizer) error {
	var latest *inflightBatch
	for b := range batches {
		overlaps, before := s.overlaps(b), latest
		if err := before.wait(overlaps); err != nil {
			b.release()
			return err
		}
		latest = s.launch(ctx, b, pace)
		if before.wait(false) != nil || !overlaps && latest.wait(false) != nil {
			return work.FirstFailure(ctx, before.wait(false), latest.wait(false))
		}
	}
	return latest.wait(false)
}

func (s *writePass) launch(ctx context.Context, b *writeBatch, pace *sizer.Sizer) *inflightBatch {
	f := &inflightBatch{sent: make(chan struct{}), done: make(chan struct{})}
	b.sent = sync.OnceFunc(func() { close(f.sent) })
	go func() {
		defer close(f.done)
		defer b.release()
		f.err = work.Recover(func() error { return s.commitTimed(ctx, b, pace) })
	}()
	return f
}

// commitTimed writes a batch, and sizes the later ones by how long that took.
func (s *writePass) commitTimed(ctx context.Context, b *writeBatch, pace *sizer.Sizer) error {
	start := time.Now()
	if s.indexed[mapping.Source] {
		defer func() { pace.ObserveStatement(int(b.size), time.Since(start)) }()
		return s.commit(ctx, b)
	}
	// A scan of the source is too slow to be made ahead, and worth a batch that takes as long.
	if err := s.rereadSource(ctx, b); err != nil {
		return err
	}
	scan := time.Since(start)
	defer func() { pace.ObserveScanBatch(int(b.size), time.Since(start)-scan, scan) }()
	return s.commit(ctx, b)
}

// wait returns when the batch, if there is one, has ended or, if that will do, has been sent.
func (f *inflightBatch) wait(sentWillDo bool) error {
	if f == nil {
		return nil
	}
	var sent <-chan struct{}
	if sentWillDo {
		sent = f.sent
	}
	select {
	case <-f.done:
		return f.err
	case <-sent:
		return nil
	}
}
