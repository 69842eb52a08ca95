package diff

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/progress"
)

// worker reads some of a pair's rows and joins them.
type worker struct {
	*differ
	loaders [2]*load.Loader
	meter   *progress.Meter
	// differs has one for each part of the key space that may be joined at once. The first is the worker's own.
	differs []*differ
}

func (c *Comparison) newWorker(parts int) *worker {
	w := &worker{meter: c.env.Meter}
	for range parts {
		w.differs = append(w.differs, c.newDiffer(c.findings))
	}
	w.differ = w.differs[0]
	for n, s := range c.columns.Sides {
		w.loaders[n] = load.New(c.env, c.columns, s)
	}
	return w
}

// compare loads both sides at once, and joins them only if both loads succeed.
func (w *worker) compare(ctx context.Context, load func(ctx context.Context, n int, l *load.Loader) error) error {
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) error { return load(ctx, n, w.loaders[n]) })
	if err != nil {
		return err
	}
	return w.join(ctx)
}

// join compares the rows that the loaders hold, and drops them.
func (w *worker) join(ctx context.Context) error {
	a, b := w.loaders[mapping.Source].Rows, w.loaders[mapping.Target].Rows
	defer a.Reset()
	defer b.Reset()
	bounds := extsort.Partition(len(w.differs), a, b)
	unseen := w.walk.Unseen(w.flushed + w.tally.agreed.Equal)
	return work.Parallel(ctx, len(bounds)-1, func(ctx context.Context, i int) error {
		w.differs[i].walk.Begin(unseen)
		compareKey := func(key []byte, groups []extsort.Group) error {
			return w.differs[i].compareKey(ctx, key, &groups[mapping.Source], &groups[mapping.Target])
		}
		return extsort.JoinPart(ctx, []*extsort.Sorter{a, b}, bounds[i], bounds[i+1], compareKey)
	})
}

func (w *worker) readCluster(ctx context.Context, cluster dataset.ClusterJoin) error {
	meter, reported := w.meter, int64(0)
	progress := func(rows int64) {
		meter.Add(rows - reported)
		reported = rows
	}
	equal, err := work.Retry(ctx, func() (int64, error) {
		return cluster(ctx,
			[2]dataset.Sink{w.loaders[mapping.Source].Restart(ctx), w.loaders[mapping.Target].Restart(ctx)}, progress)
	})
	if err != nil {
		return err
	}
	progress(2 * equal) // The loaders count the other rows.
	w.tally.agree(equal)
	return w.compare(ctx, func(ctx context.Context, _ int, l *load.Loader) error { return l.Finish(ctx) })
}

func (w *worker) close() {
	for _, l := range w.loaders {
		l.Rows.Reset()
	}
	for _, d := range w.differs {
		d.close()
	}
}
