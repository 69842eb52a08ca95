package diff

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/cost"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
)

// readPlan is how a pair is read, and why.
type readPlan struct {
	strategy    option.Strategy
	why, advice string
	// chunking has readers wherever ranges are possible and no other strategy was asked for, since writes use them too.
	chunking  dataset.Chunking
	bucketing bucketPlan
	cluster   dataset.ClusterJoin
	// provisional is set while the strategy is only the first that is possible: see [Comparison.weighCosts].
	provisional bool
}

// planStrategy fails if a strategy was asked for that cannot read the pair. Any can read a pair that lacks a table.
func (c *Comparison) planStrategy(ctx context.Context) error {
	plan, err := c.chooseReadPlan(ctx)
	if err != nil {
		return err
	}
	asked := c.options.Strategy
	if asked != option.Auto && asked != plan.strategy &&
		!slices.ContainsFunc(c.columns.Sides, (*mapping.Side).HasNoColumns) {
		return c.cannotForce(plan.why)
	}
	c.setPlan(plan)
	return nil
}

func (c *Comparison) setPlan(plan readPlan) {
	c.readPlan = plan
	c.description.Strategy, c.description.Why, c.description.Advice = plan.strategy, plan.why, plan.advice
}

func (c *Comparison) cannotForce(why string) error {
	return c.env.Spelling.Errorf("--strategy asks for %s, which cannot read this pair: %s", c.options.Strategy, why)
}

// ChunkingFor returns the readers by key range that the pair would have under another mapping, as for a target that has
// since been created.
func (c *Comparison) ChunkingFor(ctx context.Context, columns *mapping.Mapping) (dataset.Chunking, error) {
	if _, scanned := c.planOnlyScan(columns); scanned || c.options.Strategy == option.Buckets {
		return dataset.Chunking{}, nil
	}
	found, err := work.Retry(ctx, func() (readPlan, error) { return c.planRanges(ctx, columns) })
	return found.chunking, err
}

const askedFor = "it was asked for"

func (c *Comparison) chooseReadPlan(ctx context.Context) (readPlan, error) {
	asked := c.options.Strategy
	if plan, ok := c.planOnlyScan(c.columns); ok {
		return plan, nil
	}
	if asked == option.Buckets {
		return c.forceBuckets(ctx)
	}
	if asked != option.Ranges {
		plan, err := work.Retry(ctx, func() (readPlan, error) { return c.planCluster(ctx) })
		if plan.cluster != nil || err != nil {
			return plan, err
		}
	}
	plan, err := work.Retry(ctx, func() (readPlan, error) { return c.planRanges(ctx, c.columns) })
	if asked == option.Cluster {
		plan.why = "no cluster can join the two sides"
	}
	if asked == option.Auto && plan.strategy == option.Scan && c.isSmall() {
		plan.why += "; " + cost.TooSmallForBuckets
	}
	if asked == option.Auto && plan.strategy == option.Ranges && c.isTiny() && c.env.Deadline.IsZero() {
		plan.strategy, plan.why, plan.advice = option.Scan, "so few rows are sent faster than they are hashed", ""
	}
	plan.provisional = asked == option.Auto && !c.isSmall() && !c.readsIndexAlone(plan)
	return plan, err
}

// planOnlyScan reports whether no other strategy is to be considered.
func (c *Comparison) planOnlyScan(columns *mapping.Mapping) (readPlan, bool) {
	a, b := columns.Sides[mapping.Source], columns.Sides[mapping.Target]
	plan := readPlan{strategy: option.Scan}
	switch {
	case c.options.Strategy == option.Scan:
		plan.why = askedFor
	case a.HasNoColumns() || b.HasNoColumns():
		plan.why = "only one side has rows"
	case a.Schema.Static || b.Schema.Static:
		plan.why = "a file is read whole"
	case columns.FoldsKey():
		plan.why = "the key is trimmed or compared without case, which no server does alike"
		plan.advice = "compare the key exactly"
	}
	return plan, plan.why != ""
}

// planCluster returns a plan with no cluster where none can run the join.
func (c *Comparison) planCluster(ctx context.Context) (plan readPlan, err error) {
	joiner, ok := c.columns.Sides[mapping.Source].Dataset.(dataset.Joiner)
	everyKey := c.window != nil && c.window.everyKey
	if !ok || c.options.Which&drift.Equal != 0 || everyKey || c.columns.FoldsRows() {
		return plan, nil
	}
	plan = readPlan{strategy: option.Cluster, why: "both sides are in one cluster, which runs the join"}
	plan.cluster, err = joiner.Join(ctx, c.firstSelection(mapping.Source),
		c.columns.Sides[mapping.Target].Dataset, c.firstSelection(mapping.Target))
	return plan, err
}

// forceBuckets chooses buckets, or else a scan.
func (c *Comparison) forceBuckets(ctx context.Context) (readPlan, error) {
	w, err := c.workload(ctx)
	if err != nil {
		return readPlan{}, err
	}
	bucketing, err := c.planBuckets(ctx, w)
	if bucketing.Readers[mapping.Source] == nil {
		return readPlan{strategy: option.Scan, why: bucketing.Why}, err
	}
	plan := readPlan{strategy: option.Buckets, why: askedFor, bucketing: bucketing}
	if bucketing.Undivided {
		plan.why += ", but any difference has every row fetched, since " + bucketing.Why
	}
	return plan, err
}

// planRanges chooses ranges, with digests if they can serve, or else a scan.
func (c *Comparison) planRanges(ctx context.Context, columns *mapping.Mapping) (readPlan, error) {
	if len(columns.Key) == 0 {
		return readPlan{
			strategy: option.Scan,
			why:      "there is no key, so whole rows are matched",
			advice:   c.env.Spelling.Text("add a primary key, or name an indexed, unique key with --key"),
		}, nil
	}
	source, target := columns.Sides[mapping.Source].Dataset, columns.Sides[mapping.Target].Dataset
	chunker, ok := source.(dataset.Chunker)
	if !ok {
		return readPlan{strategy: option.Scan, why: "the source cannot be read by key ranges"}, nil
	}
	chunking, err := chunker.Chunk(ctx, c.firstSelection(mapping.Source), target, c.firstSelection(mapping.Target))
	everyKey, listsEqual := c.window != nil && c.window.everyKey, c.options.Which&drift.Equal != 0
	fetchAll := func(advice string) (readPlan, error) {
		const why = "both sides order the key alike, but every row is fetched"
		chunking.Digests = false
		return readPlan{strategy: option.Ranges, why: why, advice: advice, chunking: chunking}, nil
	}
	switch {
	case chunking.Joinable && listsEqual:
		return readPlan{strategy: option.Scan, why: "equal rows are listed, and a cluster's join only counts them"}, nil
	case chunking.Joinable && everyKey:
		return readPlan{
			strategy: option.Scan,
			why:      "the time window needs every key, and a cluster's join returns only those that differ",
		}, nil
	case err != nil || chunking.Readers[mapping.Source] == nil:
		return readPlan{strategy: option.Scan, why: chunking.Why}, err
	case !chunking.Digests:
		plan, err := fetchAll("")
		plan.why += ", since " + chunking.Why
		return plan, err
	case everyKey:
		return fetchAll(c.env.Spelling.Text("for --since, make the key unique and NOT NULL on both sides"))
	case listsEqual:
		return fetchAll(c.env.Spelling.Text("leave equal rows out of --which"))
	}
	return readPlan{
		strategy: option.Ranges,
		why:      "both sides order the key alike and hash each range, so only ranges that differ are fetched",
		chunking: chunking,
	}, nil
}

// readByStrategy fills the findings by the planned strategy. If the planner chose one that turns out not to serve, the
// pair is scanned.
func (c *Comparison) readByStrategy(ctx context.Context) error {
	if err := c.weighCosts(ctx); err != nil {
		return err
	}
	for n, s := range c.columns.Sides {
		if c.estimates != nil {
			c.env.Meter.Expect(c.estimates[n].Rows)
		} else {
			c.env.Meter.Expect(s.Schema.Rows)
		}
	}
	err := c.readBy(ctx, c.readPlan.strategy)
	if !errors.Is(err, dataset.ErrBound) && !errors.Is(err, errSnapshotsLost) {
		return err
	}
	if c.options.Strategy != option.Auto {
		return c.cannotForce(err.Error())
	}
	c.restart()
	c.description.Strategy = option.Scan
	return c.readBy(ctx, option.Scan)
}

func (c *Comparison) readBy(ctx context.Context, strategy option.Strategy) error {
	if strategy == option.Ranges {
		return c.readRanges(ctx)
	}
	return c.env.WithWorker(ctx, func() error { return c.readAtOnce(ctx, strategy) })
}

// readAtOnce reads by a strategy that cannot stop partway.
func (c *Comparison) readAtOnce(ctx context.Context, strategy option.Strategy) error {
	w := c.newWorker(min(c.env.Workers, runtime.GOMAXPROCS(0)))
	defer w.close()
	switch strategy {
	case option.Cluster:
		return w.readCluster(ctx, c.readPlan.cluster)
	case option.Buckets:
		return c.readBuckets(ctx, w)
	default:
		return c.readWhole(ctx, w)
	}
}

// readWhole scans both sides, and types their text before it joins them.
func (c *Comparison) readWhole(ctx context.Context, w *worker) error {
	use := mapping.ForComparing
	if c.options.ForWriting {
		use = mapping.ForCopying
	}
	var matched load.MatchedKeys
	sides := c.columns.Sides
	inTurn := c.env.InTurn(max(sides[mapping.Source].Schema.RowBytes, sides[mapping.Target].Schema.RowBytes))
	shared, err := load.FullScan{
		Matched:      &matched,
		Loaders:      w.loaders[:],
		Purpose:      use,
		MayHashMatch: c.findings.kinds&drift.Equal == 0,
		EachSide:     mapping.OnBothSides,
		Scan: func(ctx context.Context, n int) error {
			return inTurn(func() error { return w.loaders[n].Scan(ctx, c.firstSelection(n)) })
		},
	}.Run(ctx)
	if err != nil {
		return err
	}
	c.description.Columns = c.columns.DescribeColumns()
	c.description.Warnings = append(c.description.Warnings, c.columns.Warnings...)
	w.tally.agree(shared)
	w.skipMatches(shared, matched)
	return w.join(ctx)
}
