package reconcile

import "context"

// worker reads some of a pair's rows and joins them.
type worker struct {
	*differ
	loaders [2]*loader
	// differs has one for each part of the key space that may be joined at once. The first is the worker's own.
	differs []*differ
}

func (c *comparison) newWorker(parts int) *worker {
	w := &worker{}
	for range parts {
		w.differs = append(w.differs, c.newDiffer(c.found))
	}
	w.differ = w.differs[0]
	for n, s := range c.layout.sides {
		w.loaders[n] = c.env.newLoader(c.layout, s)
	}
	return w
}

// compare loads both sides at once, and joins them only when both are read whole.
func (w *worker) compare(ctx context.Context, load func(ctx context.Context, n int, l *loader) error) error {
	if err := onBothSides(ctx, func(ctx context.Context, n int) error { return load(ctx, n, w.loaders[n]) }); err != nil {
		return err
	}
	return w.join(ctx)
}

// join judges the rows that the loaders hold, and drops them.
func (w *worker) join(ctx context.Context) error {
	a, b := w.loaders[source].rows, w.loaders[target].rows
	defer a.reset()
	defer b.reset()
	bounds := partition(len(w.differs), a, b)
	return together(ctx, len(bounds)-1, func(ctx context.Context, i int) error {
		return joinPart(ctx, []*sorter{a, b}, bounds[i], bounds[i+1], func(key []byte, groups []group) error {
			return w.differs[i].judge(ctx, key, &groups[source], &groups[target])
		})
	})
}

func (w *worker) readCluster(ctx context.Context, cluster ClusterJoin) error {
	meter, reported := w.loaders[source].env.meter, int64(0)
	progress := func(rows int64) {
		meter.done.Add(rows - reported)
		reported = rows
	}
	equal, err := retry(ctx, func() (int64, error) {
		return cluster(ctx, [2]Sink{w.loaders[source].restart(ctx), w.loaders[target].restart(ctx)}, progress)
	})
	if err != nil {
		return err
	}
	progress(2 * equal) // The loaders count the other rows.
	w.tally.agree(equal)
	return w.compare(ctx, func(ctx context.Context, _ int, l *loader) error { return l.finish(ctx) })
}

func (w *worker) close() {
	for _, l := range w.loaders {
		l.rows.reset()
	}
	for _, d := range w.differs {
		d.close()
	}
}
