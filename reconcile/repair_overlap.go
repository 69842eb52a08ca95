package reconcile

import (
	"context"
	"sync"
	"time"
)

// overlaps reports whether a batch may be written while another is.
func (s *step) overlaps(b *writeBatch) bool { return b.fill != nil && s.traits.Shareable }

// flight is a batch on its way to the target.
type flight struct {
	// sent is closed once the batch has only to be proved, and done once err is set.
	sent, done chan struct{}
	err        error
}

// commitAll writes batches in turn, and releases them. Where fills may overlap, one
// is sent while the one before is proved. Two are never sent at once, which would leave the index half empty.
func (s *step) commitAll(ctx context.Context, batches <-chan *writeBatch, pace *pace) error {
	var latest *flight
	for b := range batches {
		overlaps, before := s.overlaps(b), latest
		if err := before.wait(overlaps); err != nil {
			b.release()
			return err
		}
		latest = s.launch(ctx, b, pace)
		if before.wait(false) != nil || !overlaps && latest.wait(false) != nil {
			return firstFailure(ctx, before.wait(false), latest.wait(false))
		}
	}
	return latest.wait(false)
}

func (s *step) launch(ctx context.Context, b *writeBatch, pace *pace) *flight {
	f := &flight{sent: make(chan struct{}), done: make(chan struct{})}
	b.sent = sync.OnceFunc(func() { close(f.sent) })
	go func() {
		defer close(f.done)
		defer b.release()
		f.err = guarded(func() error { return s.commitTimed(ctx, b, pace) })
	}()
	return f
}

// commitTimed writes a batch, and sizes the later ones by how long that took.
func (s *step) commitTimed(ctx context.Context, b *writeBatch, pace *pace) error {
	start := time.Now()
	if s.indexed[source] {
		defer func() { pace.sawStatement(int(b.size), time.Since(start)) }()
		return s.commit(ctx, b)
	}
	// A scan of the source is too slow to be made ahead, and worth a batch that takes as long.
	if err := s.refresh(ctx, b); err != nil {
		return err
	}
	scan := time.Since(start)
	defer func() { pace.sawScanBatch(int(b.size), time.Since(start)-scan, scan) }()
	return s.commit(ctx, b)
}

// wait returns when the batch, if there is one, has ended or, if that will do, has been sent.
func (f *flight) wait(sentWillDo bool) error {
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
