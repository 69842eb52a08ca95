package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Run compares every pair, and repairs those that have [Pair.Write]. A pair that
// fails gets [StatusError] and does not stop the others. The caller closes the result.
func Run(ctx context.Context, pairs []Pair, tuning Tuning) *Result {
	env := newEnvironment(tuning)
	comparisons := env.newComparisons(pairs)

	env.compareAll(ctx, comparisons)
	env.repair(ctx, comparisons)
	env.confirmRepairs(ctx, comparisons)

	result := &Result{}
	for _, c := range comparisons {
		result.Pairs = append(result.Pairs, c.conclude())
	}
	return result
}

var errAlteredTable = errors.New("the table's columns were altered again while it was compared; run again once the change is complete")

// compareAll takes the comparisons as far as their findings. Rows that were read by an outdated
// definition prove nothing, so a pair of which a table was altered meanwhile is compared once more.
func (env *environment) compareAll(ctx context.Context, comparisons []*comparison) {
	for _, last := range []bool{false, true} {
		env.meter.begin("comparing", 0)
		env.forEach(ctx, comparisons, (*comparison).compare)
		env.meter.begin("settling", 0)
		env.forEach(ctx, comparisons, (*comparison).recheck)
		readAt := time.Now()
		env.forEach(ctx, comparisons, func(c *comparison, ctx context.Context) error {
			altered, err := c.altered(ctx, readAt)
			if err == nil && altered {
				return errAlteredTable
			}
			return err
		})
		comparisons = slices.DeleteFunc(slices.Clone(comparisons), func(c *comparison) bool {
			return !errors.Is(c.result.Err, errAlteredTable)
		})
		if last || len(comparisons) == 0 {
			return
		}
		for _, c := range comparisons {
			c.found.release()
			*c = *env.newComparisons([]Pair{c.pair})[0]
		}
	}
}

// altered reports whether the definition of a side has changed since it was described.
func (c *comparison) altered(ctx context.Context, asOf time.Time) (bool, error) {
	var altered [2]bool
	err := onBothSides(ctx, func(ctx context.Context, n int) (err error) {
		if table, ok := c.layout.sides[n].Dataset.(Alterable); ok {
			altered[n], err = retry(ctx, func() (bool, error) { return table.Altered(ctx, asOf) })
		}
		return err
	})
	return altered[source] || altered[target], err
}

// Explain plans every pair and proves that both sides can be read, without comparing them.
func Explain(ctx context.Context, pairs []Pair, tuning Tuning) []Explanation {
	env := newEnvironment(tuning)
	comparisons := env.newComparisons(pairs)
	env.forEach(ctx, comparisons, (*comparison).plan)
	env.forEach(ctx, comparisons, (*comparison).probe)
	env.forEach(ctx, comparisons, (*comparison).probeWrites)

	explanations := make([]Explanation, len(pairs))
	for i, c := range comparisons {
		r := c.result
		explanations[i] = Explanation{
			Name: r.Name, Source: r.Source, Target: r.Target, Strategy: r.Strategy, Why: c.route.why, Advice: c.route.advice,
			Key: r.Key, Schema: r.Schema, LeftOut: r.LeftOut, Warnings: r.Warnings, Err: r.Err,
		}
		if c.layout != nil {
			explanations[i].Rows = c.layout.sides[source].schema.Rows
		}
	}
	return explanations
}

// comparison is one pair on its way from plan to result.
type comparison struct {
	env    *environment
	pair   Pair
	layout *layout
	route  route
	// window is nil unless only recent keys are compared.
	window *window
	found  *findings
	// readAt is when the first reading ended.
	readAt time.Time
	// repair is set once a pair that is to be written has been read whole.
	repair *repair
	// again is the pair as it was compared after the run's writes, if it was.
	again  *comparison
	result *PairResult
}

func (env *environment) newComparisons(pairs []Pair) []*comparison {
	address := func(in Input) string {
		if in.Dataset == nil {
			return ""
		}
		return in.Dataset.String()
	}
	comparisons := make([]*comparison, len(pairs))
	for i, pair := range pairs {
		comparisons[i] = &comparison{env: env, pair: pair, result: &PairResult{Summary: Summary{
			Name: cmp.Or(pair.Name, pair.Source.Name, address(pair.Source)), Source: address(pair.Source), Target: address(pair.Target),
			Key: []string{}, ChangedColumns: []ColumnCount{}, Schema: SchemaDiff{SourceOnly: []string{}, TargetOnly: []string{}},
		}}}
	}
	return comparisons
}

// forEach takes the comparisons that have not failed through one step, several at a time.
func (env *environment) forEach(ctx context.Context, comparisons []*comparison, step func(*comparison, context.Context) error) {
	var tasks errgroup.Group
	tasks.SetLimit(env.workers)
	for _, c := range comparisons {
		tasks.Go(func() error {
			c.attempt(ctx, step)
			return nil
		})
	}
	_ = tasks.Wait() // Failures are kept by pair.
}

// attempt runs a step unless an earlier one failed.
func (c *comparison) attempt(ctx context.Context, step func(*comparison, context.Context) error) {
	if c.result.Err != nil {
		return
	}
	start := time.Now()
	err := guarded(func() error { return step(c, ctx) })
	switch {
	case err == nil || ctx.Err() == nil:
		c.result.Err = err
	case isCancellation(ctx, err):
		c.result.Err = context.Cause(ctx)
	default:
		c.result.Err = fmt.Errorf("%w; %w", err, context.Cause(ctx))
	}
	c.result.Seconds += time.Since(start).Seconds()
}

func (c *comparison) compare(ctx context.Context) error {
	if err := c.plan(ctx); err != nil {
		return err
	}
	if err := c.vetWrites(); err != nil {
		return err
	}
	if err := c.read(ctx); err != nil {
		c.found.release()
		return err
	}
	c.readAt = time.Now()
	if c.window != nil {
		c.window.targetRows = c.counts().Target
	}
	return c.found.finish()
}

// probe reads a row of each side, which tests the privileges and the filters.
func (c *comparison) probe(ctx context.Context) error {
	return onBothSides(ctx, func(ctx context.Context, n int) error {
		s := c.layout.sides[n]
		if s.hollow() {
			return nil
		}
		if err := s.Dataset.Scan(ctx, c.firstSelection(n), func(value.Cells) error { return errEnough }); !errors.Is(err, errEnough) {
			return err
		}
		return nil
	})
}

func (c *comparison) counts() Counts {
	counts := c.found.agreed
	counts.Add(c.found.drifted)
	return counts
}

// drift returns the amount of each kind that was found.
func (c *comparison) drift() map[Drift]int64 {
	schema, counts := c.result.Schema, c.counts()
	shape := int64(len(schema.SourceOnly) + len(schema.TargetOnly))
	if schema.Absent != "" {
		shape++
	}
	return map[Drift]int64{Missing: counts.Missing, Changed: counts.Changed, Extra: counts.Extra, SchemaDrift: shape}
}

// conclude gives the verdict. A pair whose reading failed has no counts and no rows.
func (c *comparison) conclude() *PairResult {
	r := c.result
	r.found = c.found
	if r.Err != nil {
		if r.Status, r.Error = StatusError, r.Err.Error(); c.repair == nil {
			return r
		}
	}
	r.rows, r.Counts = c.listing(), c.counts()
	for i, rows := range c.found.columns {
		if rows > 0 {
			r.ChangedColumns = append(r.ChangedColumns, ColumnCount{c.layout.columns[i].name, rows})
		}
	}
	slices.SortStableFunc(r.ChangedColumns, func(a, b ColumnCount) int { return cmp.Compare(b.Rows, a.Rows) })

	drift := c.drift()
	var unwritten map[Drift]int64
	var repaired bool
	if c.repair != nil {
		unwritten, repaired = c.repair.report(drift)
	}
	if c.again != nil {
		after := c.again.counts()
		r.CountsAfter, drift = &after, c.driftAfter(drift)
	}
	for kind, amount := range drift {
		if c.pair.FailOn != 0 && c.pair.FailOn&kind == 0 {
			amount = unwritten[kind]
		}
		r.Remaining += amount
		drift[kind] -= amount
	}
	r.NotCounted = amountsOf(drift)
	switch {
	case r.Err != nil:
	case r.Remaining > 0:
		r.Status = StatusDrift
	case repaired:
		r.Status = StatusRepaired
	default:
		r.Status = StatusEqual
	}
	return r
}
