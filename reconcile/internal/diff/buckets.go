package diff

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"sync/atomic"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/cost"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
)

const howBucketsRead = "each server hashes its rows into buckets, and only buckets that differ are fetched"

const (
	// A statement reads at most pieceRows rows and pieceBytes. It sends a digest of digestBytes for every bucket, so
	// shorter statements cost more on the wire.
	pieceRows   = 1_000_000
	pieceBytes  = 64 << 20
	digestBytes = 27
	// chunksPerPiece is the most chunks that a statement reads, where the user has chosen their size.
	chunksPerPiece = 256
	// maxBuckets fit in a server's memory for one statement.
	maxBuckets = 32_000
)

// bucketPlan is a pair that is ready to be read by buckets, unless its Readers are nil.
type bucketPlan struct {
	dataset.Bucketing
	passes [2]dataset.PassOptions
	// fetched is the buckets that the first reading has fetched. They hold every key that differs.
	fetched []int
}

// planBuckets prepares a reading by buckets, or says why there can be none.
func (c *Comparison) planBuckets(ctx context.Context, w cost.Workload) (plan bucketPlan, err error) {
	source, target := c.columns.Sides[mapping.Source], c.columns.Sides[mapping.Target]
	bucketer, ok := source.Dataset.(dataset.Bucketer)
	switch {
	case !ok:
		plan.Why = "the source cannot hash its rows"
	case c.options.Which&drift.Equal != 0:
		plan.Why = "equal rows are listed, so every row is fetched"
	case c.window != nil && c.window.everyKey:
		plan.Why = "the time window needs every key, since the key is not unique and NOT NULL on both sides"
	}
	if plan.Why != "" {
		return plan, nil
	}
	for n, e := range w.Sides {
		plan.passes[n] = c.passOptions(n, e)
	}
	options := dataset.BucketOptions{Count: c.bucketCount(w, plan.passes)}
	options.RowsEach = min(w.Sides[mapping.Source].Rows, w.Sides[mapping.Target].Rows) / int64(options.Count)
	for i := range c.columns.Columns {
		options.Domains = append(options.Domains, c.columns.Columns[i].Domain())
	}
	plan.Bucketing, err = work.Retry(ctx, func() (dataset.Bucketing, error) {
		return bucketer.Bucket(ctx, c.firstSelection(mapping.Source), target.Dataset, c.firstSelection(mapping.Target),
			options)
	})
	return plan, err
}

// passOptions sizes a side's statements. Where an index finds the selected rows, one statement reads them, since
// pieces would go through the whole table.
func (c *Comparison) passOptions(n int, e dataset.Estimate) dataset.PassOptions {
	options := dataset.PassOptions{Rows: e.TableRows, Helpers: c.env.Workers - 1}
	options.WithWorker = func(ctx context.Context, help func() error) error {
		return c.env.WithWorker(ctx, func() error { return work.Recover(help) })
	}
	if 4*e.Examined < e.TableRows {
		return options
	}
	options.StatementRows = max(min(pieceRows, pieceBytes/e.RowBytes), 1)
	if c.options.ChunkRows > 0 {
		options.StatementRows = min(options.StatementRows, int64(c.options.ChunkRows)*chunksPerPiece)
	}
	if limiter := c.columns.Sides[n].Limiter; limiter != nil {
		options.StatementRows, options.Helpers = min(options.StatementRows, int64(limiter.Limit())+1), 0
	}
	return options
}

// bucketCount weighs the bytes of the digests against those of the buckets that sparse drift has fetched. It is a
// prime, so that integer keys with a common step still fill all the buckets.
func (c *Comparison) bucketCount(w cost.Workload, passes [2]dataset.PassOptions) int {
	var count float64
	for n, e := range w.Sides {
		statements := 1.0
		if passes[n].StatementRows > 0 {
			statements = max(float64(e.TableRows)/float64(passes[n].StatementRows), 1)
		}
		driftedRows := max(100, float64(e.Rows)/50_000)
		best := math.Sqrt(driftedRows * cost.SelectedBytes(e) / (statements * digestBytes))
		if c.options.ChunkRows > 0 {
			best = float64(e.Rows) / float64(c.options.ChunkRows)
		}
		count = max(count, best)
	}
	const fewest = 31
	prime := int64(min(max(count, fewest), maxBuckets))
	for !big.NewInt(prime).ProbablyPrime(0) {
		prime++
	}
	return int(prime)
}

// errSnapshotsLost ends a reading by buckets that the planner chose, so that the pair is scanned in one statement.
var errSnapshotsLost = errors.New("the snapshots of a reading by buckets do not last")

// readBuckets has both servers hash all their rows, then fetches and joins the buckets that differ. After a temporary
// failure it starts over, since the snapshots are gone.
func (c *Comparison) readBuckets(ctx context.Context, w *worker) error {
	r, lost := &bucketRead{pair: c, plan: &c.readPlan.bucketing, worker: w}, 0
	err := work.RetryCall(ctx, func() (err error) {
		if len(c.columns.Key) == 0 {
			err = r.plan.InSnapshots(ctx, func() error { return r.read(ctx) })
		} else {
			err = r.read(ctx)
		}
		if err == nil {
			return nil
		}
		r.forget(ctx)
		if errors.Is(err, dataset.ErrSnapshotLost) && c.options.Strategy == option.Auto {
			lost++
			if lost == 2 {
				return errSnapshotsLost
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	w.tally.agree(r.equalRows)
	return w.compare(ctx, func(ctx context.Context, _ int, l *load.Loader) error { return l.Finish(ctx) })
}

// bucketRead is the state of one pair's reading by buckets.
type bucketRead struct {
	pair   *Comparison
	plan   *bucketPlan
	worker *worker
	// equalRows counts one side's rows in the buckets that agree.
	equalRows int64
	// metered counts the rows that the progress meter has been told of, but for those of the loaders.
	metered atomic.Int64
}

func (r *bucketRead) meter(rows int64) {
	r.metered.Add(rows)
	r.pair.env.Meter.Add(rows)
}

// forget drops what a failed try has read.
func (r *bucketRead) forget(ctx context.Context) {
	r.meter(-r.metered.Load())
	for _, l := range r.worker.loaders {
		l.Restart(ctx)
	}
}

// read fills the worker's loaders.
func (r *bucketRead) read(ctx context.Context) error {
	digests, repeated, err := r.digests(ctx)
	if err != nil {
		return err
	}
	var toFetch [2]int64
	r.plan.fetched, r.equalRows = nil, 0
	for bucket, a := range digests[mapping.Source] {
		b := digests[mapping.Target][bucket]
		if _, repeats := slices.BinarySearch(repeated, bucket); a == b && !repeats {
			r.equalRows += a.Rows
			continue
		}
		r.plan.fetched = append(r.plan.fetched, bucket)
		toFetch[mapping.Source] += a.Rows
		toFetch[mapping.Target] += b.Rows
	}
	r.meter(-toFetch[mapping.Source] - toFetch[mapping.Target]) // The loaders count them.
	return mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		l := r.worker.loaders[n]
		if err := r.plan.Readers[n].Fetch(ctx, r.plan.passes[n], r.plan.fetched, l.Restart(ctx)); err != nil {
			return err
		}
		// A snapshot does not cover every table, nor a query that depends on the clock.
		if rows, _ := l.Received(); len(r.pair.columns.Key) == 0 && rows != toFetch[n] {
			return fmt.Errorf("%w: %w: rows with no key changed between the two passes",
				dataset.ErrTransient, dataset.ErrSnapshotLost)
		}
		return nil
	})
}

// digests returns each side's digests, and in order the buckets that have a repeated key. Those are fetched even if
// they agree, so that such keys are counted as in a scan.
func (r *bucketRead) digests(ctx context.Context) (digests [2][]dataset.BucketDigest, repeated []int, err error) {
	hash := func(ctx context.Context, n int) (err error) {
		options := r.plan.passes[n]
		options.Hashed = func(ctx context.Context, rows int64) error {
			r.meter(rows)
			return r.pair.columns.Sides[n].Throttle(ctx, rows)
		}
		digests[n], err = r.plan.Readers[n].Digests(ctx, options)
		return err
	}
	err = work.Parallel(ctx, 2, func(ctx context.Context, task int) (err error) {
		if task == 0 {
			return mapping.OnBothSides(ctx, hash)
		}
		if r.plan.Repeated != nil {
			repeated, err = r.plan.Repeated(ctx)
		}
		return err
	})
	slices.Sort(repeated)
	return digests, repeated, err
}

// sideToReread returns a side as it is to be read again for some of the keys that differ. Where those cannot be looked
// up, its scan is narrowed to the buckets that the first reading has fetched.
func (c *Comparison) sideToReread(ctx context.Context, n int, keys load.Keys) (*mapping.Side, error) {
	s, plan := c.columns.Sides[n], &c.readPlan.bucketing
	if c.description.Strategy != option.Buckets || plan.fetched == nil || c.window != nil {
		return s, nil
	}
	if finder, err := load.Finder(ctx, c.columns, s, s.Selection, keys.Total); finder != nil || err != nil {
		return s, err
	}
	narrowed := *s
	narrowed.Dataset = fetchedBuckets{s.Dataset, plan, n}
	return &narrowed, nil
}

// fetchedBuckets is the part of one side that lies in [bucketPlan.fetched].
type fetchedBuckets struct {
	dataset.Dataset
	plan *bucketPlan
	side int
}

func (f fetchedBuckets) Scan(ctx context.Context, _ dataset.Selection, sink dataset.Sink) error {
	return f.plan.Readers[f.side].Fetch(ctx, f.plan.passes[f.side], f.plan.fetched, sink)
}
