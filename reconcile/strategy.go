package reconcile

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

// route is how a pair is read, and why.
type route struct {
	strategy    Strategy
	why, advice string
	split       Split
	cluster     ClusterJoin
}

func (c *comparison) planStrategy(ctx context.Context) (err error) {
	if err := c.planFilters(ctx); err != nil {
		return err
	}
	if c.route, err = retry(ctx, func() (route, error) { return c.findRoute(ctx) }); err != nil {
		return err
	}
	c.result.Strategy = c.route.strategy
	if asked := c.pair.Strategy; asked != Auto && asked != c.route.strategy {
		c.result.Warnings = append(c.result.Warnings, fmt.Sprintf("read by %s, not by %s: %s", c.route.strategy, asked, c.route.why))
	}
	return nil
}

func (c *comparison) findRoute(ctx context.Context) (route, error) {
	a, b := c.layout.sides[source], c.layout.sides[target]
	switch {
	case c.pair.Strategy == Scan:
		return route{strategy: Scan, why: "it was asked for"}, nil
	case a.hollow() || b.hollow():
		return route{strategy: Scan, why: "only one side has rows"}, nil
	case a.schema.Static || b.schema.Static:
		return route{strategy: Scan, why: "a file is read whole"}, nil
	case c.layout.looseKey():
		return route{strategy: Scan, why: "the key is trimmed or compared without case, which no index follows", advice: "compare the key exactly"}, nil
	}
	everyKey := c.window != nil && c.window.everyKey
	if joiner, ok := a.Dataset.(Joiner); ok && c.pair.Which&Equal == 0 && !everyKey && !c.layout.looseRows() {
		cluster, err := joiner.Join(ctx, c.firstSelection(source), b.Dataset, c.firstSelection(target))
		if cluster != nil || err != nil {
			return route{strategy: Cluster, why: "both sides are in one cluster, which runs the join", cluster: cluster}, err
		}
	}
	if len(c.layout.key) == 0 {
		return route{strategy: Scan, why: "there is no key, so whole rows are matched", advice: "add a primary key, or name an indexed, unique key with --key"}, nil
	}
	splitter, ok := a.Dataset.(Splitter)
	if !ok {
		return route{strategy: Scan, why: "the source cannot be read by key ranges"}, nil
	}
	split, err := splitter.Split(ctx, c.firstSelection(source), b.Dataset, c.firstSelection(target))
	switch {
	case err != nil || split.Readers[source] == nil:
		return route{strategy: Scan, why: split.Why}, err
	case !split.Digests:
		return route{strategy: Ranges, why: "both sides order the key alike, but every row is fetched", advice: split.Why, split: split}, nil
	case everyKey:
		split.Digests = false
		return route{strategy: Ranges, why: "both sides order the key alike, but every row is fetched", advice: "for --since, make the key unique and NOT NULL on both sides", split: split}, nil
	case c.pair.Which&Equal != 0:
		split.Digests = false
		return route{strategy: Ranges, why: "both sides order the key alike, but every row is fetched", advice: "leave equal rows out of --which", split: split}, nil
	}
	return route{strategy: Ranges, why: "both sides order the key alike and hash each range, so only ranges that differ are fetched", split: split}, nil
}

// read fills the findings by the planned route.
func (c *comparison) read(ctx context.Context) error {
	c.env.meter.total.Add(c.layout.sides[source].schema.Rows + c.layout.sides[target].schema.Rows)
	c.found = c.newFindings(c.rechecks())
	if c.route.strategy == Ranges {
		if err := c.readRanges(ctx); !errors.Is(err, ErrBound) {
			return err
		}
		c.found.release()
		c.found, c.result.Strategy = c.newFindings(c.rechecks()), Scan
	}
	return c.env.inSlot(ctx, func() error {
		w := c.newWorker(min(c.env.workers, runtime.GOMAXPROCS(0)))
		defer w.close()
		if c.route.strategy == Cluster {
			return w.readCluster(ctx, c.route.cluster)
		}
		return c.readWhole(ctx, w)
	})
}

// readWhole scans both sides, and types their text before it joins them.
func (c *comparison) readWhole(ctx context.Context, w *worker) error {
	use := forComparing
	if c.pair.Write != nil {
		use = forCopying
	}
	shared, err := firstReading{
		loaders: w.loaders[:], use: use, sifts: c.found.kinds&Equal == 0, each: onBothSides,
		scan: func(ctx context.Context, n int) error { return w.loaders[n].scan(ctx, c.firstSelection(n)) },
	}.run(ctx)
	if err != nil {
		return err
	}
	c.result.Columns, c.result.Warnings = c.layout.describeColumns(), append(c.result.Warnings, c.layout.warnings...)
	w.tally.agree(shared)
	return w.join(ctx)
}
