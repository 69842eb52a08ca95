package diff

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/cost"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
)

const (
	// A table of at most smallRows rows and smallBytes is read faster than its server is asked about it.
	smallRows  = 10_000
	smallBytes = 4 << 20
	// One of at most tinyRows rows and tinyBytes is sent faster than it is hashed.
	tinyRows  = 1000
	tinyBytes = 64 << 10
	// A side of which nothing is known is taken to have assumedRows rows of assumedRowBytes.
	assumedRows     = 1_000_000
	assumedRowBytes = 128
	// measuredShare is the share of a side's data that may be spent on measuring its link.
	measuredShare = 0.004
)

// isSmall reports whether the catalogue shows that no strategy could save much time. A table of which it has no count
// is taken to be empty only among many, where asking about each would add up.
func (c *Comparison) isSmall() bool {
	return !slices.ContainsFunc(c.columns.Sides, func(s *mapping.Side) bool {
		if s.Schema.Rows == 0 {
			return !c.options.OneOfMany || len(s.Schema.Descendants) > 0
		}
		return s.Schema.Rows > smallRows || s.Schema.Rows*s.Schema.RowBytes > smallBytes
	})
}

// isTiny reports whether the pair is one of many, and is known to be so small that ranges would only add statements.
func (c *Comparison) isTiny() bool {
	return c.options.OneOfMany && c.options.ChunkRows == 0 &&
		!slices.ContainsFunc(c.columns.Sides, func(s *mapping.Side) bool {
			size := s.Schema.Rows * s.Schema.RowBytes
			return size == 0 || size > tinyBytes || s.Schema.Rows > tinyRows
		})
}

// estimate returns what each side's server expects of the first reading. It asks only once.
func (c *Comparison) estimate(ctx context.Context) ([2]dataset.Estimate, error) {
	if c.estimates != nil {
		return *c.estimates, nil
	}
	var estimates [2]dataset.Estimate
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) (err error) {
		s := c.columns.Sides[n]
		if estimator, ok := s.Dataset.(dataset.Estimator); ok && !s.HasNoColumns() {
			estimates[n], err = work.Retry(ctx, func() (dataset.Estimate, error) {
				return estimator.Estimate(ctx, c.firstSelection(n))
			})
		}
		if rows := s.Schema.Rows; estimates[n] == (dataset.Estimate{}) {
			estimates[n] = dataset.Estimate{Rows: rows, TableRows: rows, Examined: rows, RowBytes: s.Schema.RowBytes}
		}
		return err
	})
	if err == nil {
		c.estimates = &estimates
	}
	return estimates, err
}

// workload fills the gaps in the estimates: by the other side's, or else by assumption.
func (c *Comparison) workload(ctx context.Context) (cost.Workload, error) {
	known, err := c.estimate(ctx)
	w := cost.Workload{Sides: known, Memory: float64(c.env.Memory.Limit())}
	for n := range w.Sides {
		e := &w.Sides[n]
		if *e == (dataset.Estimate{}) {
			rows := cmp.Or(known[1-n].Rows, assumedRows)
			e.Rows, e.TableRows, e.Examined = rows, rows, rows
		}
		e.RowBytes = cmp.Or(e.RowBytes, known[1-n].RowBytes, assumedRowBytes)
	}
	c.allowForConstants(&w)
	if limiter := c.columns.Sides[mapping.Source].Limiter; limiter != nil {
		w.RowsPerSecond = float64(limiter.Limit())
	}
	w.FindsRepeats = len(c.columns.Key) > 0 && !slices.ContainsFunc(c.columns.Sides, (*mapping.Side).UniqueKey)
	return w, err
}

// measureLinks measures both at once, as both will be used at once.
func (c *Comparison) measureLinks(ctx context.Context, w *cost.Workload) error {
	return mapping.OnBothSides(ctx, func(ctx context.Context, n int) (err error) {
		size := cost.SelectedBytes(w.Sides[n])
		if estimator, ok := c.columns.Sides[n].Dataset.(dataset.Estimator); ok && size > smallBytes/4 {
			w.Bandwidth[n], err = work.Retry(ctx, func() (float64, error) {
				return estimator.Bandwidth(ctx, int64(measuredShare*size))
			})
		}
		return err
	})
}

// weighCosts makes a provisional plan final. It is put off until the whole pair is to be read, which an incremental
// run, or one that goes on from a checkpoint, may not need.
func (c *Comparison) weighCosts(ctx context.Context) error {
	if !c.readPlan.provisional {
		return nil
	}
	plan, err := c.planByCost(ctx, c.readPlan)
	if err == nil {
		plan.provisional = false
		c.setPlan(plan)
	}
	return err
}

// stopsPartway reports whether the reading should be one that a later run can go on with: that is under way or was
// asked for, or the run's time may be up before any other would end.
func (c *Comparison) stopsPartway(ctx context.Context, w cost.Workload) bool {
	// A reading may take margin times as long as expected. One of less than brief seconds is not worth resuming.
	const margin, brief = 10, 10
	slot, seconds := c.options.State, margin*min(w.ScanTime(), w.BucketsTime())
	askedTo := slot != nil && slot.CheckpointsFirst() && seconds > brief
	if askedTo || c.pass != nil && c.pass.resumed || c.FailedLastTime() {
		return true
	}
	mayCome := func(end time.Time) bool { return !end.IsZero() && time.Until(end).Seconds() < seconds }
	timeout, _ := ctx.Deadline()
	return mayCome(c.env.Deadline) || slot != nil && slot.Resumes() && mayCome(timeout)
}

// planByCost chooses among ranges, buckets and a scan. byRanges is the plan for ranges, or for a scan where there are
// none. The link is measured only where it can change the choice.
func (c *Comparison) planByCost(ctx context.Context, byRanges readPlan) (readPlan, error) {
	w, err := c.workload(ctx)
	if err != nil {
		return byRanges, err
	}
	w.HasRanges, w.RangesHash, w.HasBuckets = byRanges.strategy == option.Ranges, byRanges.chunking.Digests, true
	if w.Cheapest() == option.Ranges {
		return byRanges, nil // On a slower link they would win by more.
	}
	if c.canResume() && c.stopsPartway(ctx, w) {
		byRanges.why = "only ranges can stop partway, and go on in the next run"
		return byRanges, nil
	}
	if err := c.measureLinks(ctx, &w); err != nil {
		return byRanges, err
	}
	plan, whyNotBuckets := readPlan{advice: byRanges.advice, chunking: byRanges.chunking}, w.WhyNotBuckets()
	if w.Cheapest() == option.Buckets {
		if plan.bucketing, err = c.planBuckets(ctx, w); err != nil {
			return byRanges, err
		}
		whyNotBuckets, w.HasBuckets = plan.bucketing.Why, plan.bucketing.Why == ""
	}
	plan.strategy, plan.why = w.Cheapest(), byRanges.why
	if w.HasRanges {
		plan.why = w.WhyNotRanges()
	}
	switch {
	case plan.strategy == option.Ranges:
		return byRanges, nil
	case plan.strategy == option.Buckets:
		plan.why += "; " + w.WhyNotScan() + ", so " + howBucketsRead
	case whyNotBuckets != "":
		plan.why += "; " + whyNotBuckets
	}
	return plan, nil
}

// Expectation is the size of a pair's first reading. A number that is not known is 0.
type Expectation struct {
	// Rows is the number of the source's selected rows.
	Rows int64
	// Bytes is the size of both sides' selected rows, and SentBytes how much of that is fetched if few rows differ.
	Bytes, SentBytes int64
}

// Expect completes the plan as a full reading would, and estimates that reading.
func (c *Comparison) Expect(ctx context.Context) (Expectation, error) {
	if err := c.weighCosts(ctx); err != nil {
		return Expectation{}, err
	}
	estimates, err := c.estimate(ctx)
	expected := Expectation{Rows: estimates[mapping.Source].Rows}
	share := cost.Workload{Sides: estimates, RangesHash: c.readPlan.chunking.Digests}.SentShare(c.readPlan.strategy)
	for n, e := range estimates {
		size := float64(e.Rows) * float64(cmp.Or(e.RowBytes, estimates[1-n].RowBytes))
		expected.Bytes += int64(size)
		if !c.columns.Sides[n].Schema.Static {
			const leastDigests = 1000
			expected.SentBytes += int64(max(share*size, min(leastDigests, size)))
		}
	}
	return expected, err
}
