package diff

import (
	"context"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/pattern"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/state"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Options is two datasets and the way to compare them. The fields mean what those of reconcile.Pair do.
type Options struct {
	Source, Target       option.Input
	OneOfMany            bool
	PairedLoosely        bool
	MatchNames           option.NameMatch
	Key, Columns, Ignore []string
	Rules                []option.Rule
	Where                string
	Since                *option.Since
	Secret               bool
	Settle               time.Duration
	Which                drift.Kind
	// Limit caps the rows listed. 0 is no limit, and a negative one lists none.
	Limit     int
	Strategy  option.Strategy
	ChunkRows int
	// ForWriting is set where the target is to be repaired: it may then be absent, and every difference is kept.
	ForWriting bool
	// Writes has the statuses of the rows that are really to be written.
	Writes      drift.Kind
	KeysOnly    bool
	Incremental *option.Incremental
	State       *state.Slot
	Revision    string
	Review      *drift.Review
}

// Description is what planning has found out about a pair. If planning fails, it holds what was known by then.
type Description struct {
	// Name is the source's, or else the target's.
	Name string
	// Columns describes the cells of each row. Key names the key columns, and KeyColumns holds their positions.
	Columns    []dataset.Column
	Key        []string
	KeyColumns []int
	// Strategy is the way of reading, Why the reason for it, and Advice what would allow a faster one.
	Strategy    option.Strategy
	Why, Advice string
	Since       *dataset.Window
	Replication []drift.Replication
	Schema      drift.SchemaDiff
	LeftOut     drift.LeftOut
	Warnings    []string
}

// Comparison is one pair on its way to its findings.
// Call Plan and Read, then Recheck for as long as it is needed, and at last release the findings.
type Comparison struct {
	env         *resources.Set
	options     Options
	description Description
	columns     *mapping.Mapping
	readPlan    readPlan
	followers   [2]*dataset.Follower
	// estimates is nil until the servers have been asked.
	estimates *[2]dataset.Estimate
	// window is nil unless only recent keys are compared.
	window   *window
	findings *Findings
	// order outlasts the findings of each reading.
	order *pattern.Order
	// pass is nil before the first reading.
	pass *pass
	// motion is nil before the first recheck.
	motion *motion
	// accepted has the hashes of the keys that have been set apart.
	accepted map[drift.Hash]bool
	// agreed has, as keys, the hashes of the accepted keys that a differ has found no difference in.
	agreed    sync.Map
	sightings map[drift.Hash]drift.Sighting
	// sourceRows has the rows that the first reading took from each of several sources.
	sourceRows []int64
	// readAt is when the latest reading ended.
	readAt time.Time
}

// New touches no dataset.
func New(env *resources.Set, options Options) *Comparison {
	return &Comparison{
		env:         env,
		options:     options,
		description: Description{Key: []string{}, Schema: drift.NewSchemaDiff()},
	}
}

// Sampled returns a new comparison of the pair's [mapping.Sampled] inputs, or nil if there are none. A pair that is for
// writing has none, since its writes are planned before it is read.
func (c *Comparison) Sampled() *Comparison {
	options := c.options
	inputs := mapping.Sampled(options.Source, options.Target)
	if inputs == nil || options.ForWriting {
		return nil
	}
	options.Source, options.Target = inputs[mapping.Source], inputs[mapping.Target]
	return New(c.env, options)
}

// Describe returns what is known of the pair so far.
func (c *Comparison) Describe() Description { return c.description }

// Mapping returns the pair's columns, or nil if planning did not get that far.
func (c *Comparison) Mapping() *mapping.Mapping { return c.columns }

// Findings returns nil before the first reading.
func (c *Comparison) Findings() *Findings { return c.findings }

// Chunking returns the readers by key range. They are nil where there are none, or another strategy is forced.
func (c *Comparison) Chunking() dataset.Chunking { return c.readPlan.chunking }

// Probe reads one row of each side, which tests the privileges and the filters.
func (c *Comparison) Probe(ctx context.Context) error {
	return mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		s := c.columns.Sides[n]
		if s.HasNoColumns() {
			return nil
		}
		stop := func(value.Cells) error { return work.ErrStop }
		return work.IgnoreStop(s.Dataset.Scan(ctx, c.firstSelection(n), stop))
	})
}

// Altered reports whether the definition of a side has changed since it was described.
func (c *Comparison) Altered(ctx context.Context, asOf time.Time) (bool, error) {
	var altered [2]bool
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) (err error) {
		if table, ok := c.columns.Sides[n].Dataset.(dataset.Alterable); ok {
			altered[n], err = work.Retry(ctx, func() (bool, error) { return table.Altered(ctx, asOf) })
		}
		return err
	})
	return altered[mapping.Source] || altered[mapping.Target], err
}

// HasFewerRows reports whether a side now has fewer rows than given, within its filters and any window.
// A side that cannot count its rows, such as a file, never has.
func (c *Comparison) HasFewerRows(ctx context.Context, expected [2]int64) (bool, error) {
	var fewer [2]bool
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		counter, ok := c.columns.Sides[n].Dataset.(dataset.RowCounter)
		if !ok {
			return nil
		}
		rows, err := work.Retry(ctx, func() (int64, error) { return counter.Count(ctx, c.firstSelection(n)) })
		fewer[n] = rows < expected[n]
		return err
	})
	return fewer[mapping.Source] || fewer[mapping.Target], err
}

// RecentTargetRows returns the number of the target's rows that lay in the window, and false if there is no window.
func (c *Comparison) RecentTargetRows() (int64, bool) {
	if c.window == nil {
		return 0, false
	}
	return c.window.targetRows, true
}

// Counts returns the number of rows of each status.
func (c *Comparison) Counts() drift.Counts {
	counts := c.findings.agreed
	counts.Add(c.findings.drifted)
	return counts
}

// Amounts returns the drift that was found.
func (c *Comparison) Amounts() drift.Amounts {
	schema, counts := c.description.Schema, c.Counts()
	oneSided := int64(len(schema.SourceOnly) + len(schema.TargetOnly))
	if schema.Absent != "" {
		oneSided++
	}
	return drift.Amounts{
		Missing: counts.Missing, Changed: counts.Changed, Extra: counts.Extra, Schema: oneSided,
		InFlight: counts.InFlight,
	}
}

// ChangedRows returns, for each column, the number of changed rows in which it differs.
func (c *Comparison) ChangedRows() []int64 {
	if c.pass == nil {
		return c.findings.columns
	}
	return sumColumns(c.findings.columns, c.pass.earlier.columns)
}

// Differences returns the sorter of the findings that differ. It has them all if the pair is for writing.
func (c *Comparison) Differences() *extsort.Sorter { return c.findings.differences }
