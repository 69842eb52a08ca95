package diff

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
)

// readPlan is how a pair is read, and why.
type readPlan struct {
	strategy    option.Strategy
	why, advice string
	chunking    dataset.Chunking
	cluster     dataset.ClusterJoin
}

func (c *Comparison) planStrategy(ctx context.Context) (err error) {
	c.readPlan, err = work.Retry(ctx, func() (readPlan, error) { return c.chooseReadPlan(ctx, c.columns) })
	if err != nil {
		return err
	}
	c.description.Strategy = c.readPlan.strategy
	c.description.Why = c.readPlan.why
	c.description.Advice = c.readPlan.advice
	if asked := c.options.Strategy; asked != option.Auto && asked != c.readPlan.strategy {
		c.description.Warnings = append(c.description.Warnings,
			fmt.Sprintf("read by %s, not by %s: %s", c.readPlan.strategy, asked, c.readPlan.why))
	}
	return nil
}

// ChunkingFor returns the readers by key range that the pair would have under another mapping, as for a target that has
// since been created.
func (c *Comparison) ChunkingFor(ctx context.Context, columns *mapping.Mapping) (dataset.Chunking, error) {
	found, err := work.Retry(ctx, func() (readPlan, error) { return c.chooseReadPlan(ctx, columns) })
	return found.chunking, err
}

func (c *Comparison) chooseReadPlan(ctx context.Context, columns *mapping.Mapping) (readPlan, error) {
	a, b := columns.Sides[mapping.Source], columns.Sides[mapping.Target]
	switch {
	case c.options.Strategy == option.Scan:
		return readPlan{strategy: option.Scan, why: "it was asked for"}, nil
	case a.HasNoColumns() || b.HasNoColumns():
		return readPlan{strategy: option.Scan, why: "only one side has rows"}, nil
	case a.Schema.Static || b.Schema.Static:
		return readPlan{strategy: option.Scan, why: "a file is read whole"}, nil
	case columns.FoldsKey():
		return readPlan{
			strategy: option.Scan,
			why:      "the key is trimmed or compared without case, which no index follows",
			advice:   "compare the key exactly",
		}, nil
	}
	everyKey := c.window != nil && c.window.everyKey
	if joiner, ok := a.Dataset.(dataset.Joiner); ok && c.options.Which&drift.Equal == 0 && !everyKey &&
		!columns.FoldsRows() {
		cluster, err := joiner.Join(ctx, c.firstSelection(mapping.Source), b.Dataset, c.firstSelection(mapping.Target))
		if cluster != nil || err != nil {
			return readPlan{
				strategy: option.Cluster,
				why:      "both sides are in one cluster, which runs the join",
				cluster:  cluster,
			}, err
		}
	}
	if len(columns.Key) == 0 {
		return readPlan{
			strategy: option.Scan,
			why:      "there is no key, so whole rows are matched",
			advice:   c.env.Spelling.Text("add a primary key, or name an indexed, unique key with --key"),
		}, nil
	}
	return c.planRanges(ctx, a.Dataset, b.Dataset)
}

// planRanges chooses ranges, with digests if they can serve, or else a scan.
func (c *Comparison) planRanges(ctx context.Context, source, target dataset.Dataset) (readPlan, error) {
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
		return fetchAll(chunking.Why)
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

// readByStrategy fills the findings by the planned strategy.
func (c *Comparison) readByStrategy(ctx context.Context) error {
	c.env.Meter.Expect(c.columns.Sides[mapping.Source].Schema.Rows + c.columns.Sides[mapping.Target].Schema.Rows)
	if c.readPlan.strategy == option.Ranges {
		if err := c.readRanges(ctx); !errors.Is(err, dataset.ErrBound) {
			return err
		}
		c.restart()
		c.description.Strategy = option.Scan
	}
	return c.untilDeadline(ctx, c.readAtOnce)
}

// readAtOnce reads by a strategy that cannot stop partway.
func (c *Comparison) readAtOnce(ctx context.Context) error {
	return c.env.WithWorker(ctx, func() error {
		w := c.newWorker(min(c.env.Workers, runtime.GOMAXPROCS(0)))
		defer w.close()
		if c.readPlan.strategy == option.Cluster {
			return w.readCluster(ctx, c.readPlan.cluster)
		}
		return c.readWhole(ctx, w)
	})
}

// readWhole scans both sides, and types their text before it joins them.
func (c *Comparison) readWhole(ctx context.Context, w *worker) error {
	use := mapping.ForComparing
	if c.options.ForWriting {
		use = mapping.ForCopying
	}
	var matched load.MatchedKeys
	shared, err := load.FullScan{
		Matched:      &matched,
		Loaders:      w.loaders[:],
		Purpose:      use,
		MayHashMatch: c.findings.kinds&drift.Equal == 0,
		EachSide:     mapping.OnBothSides,
		Scan:         func(ctx context.Context, n int) error { return w.loaders[n].Scan(ctx, c.firstSelection(n)) },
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
