package combine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Combination is the result of an [Operation]. Its datasets have been read and
// checked, and its records are made as they are asked for. Close it to release them.
type Combination struct {
	Mode Mode
	// Datasets holds the datasets' names, made distinct.
	Datasets []string
	// Key names the key columns.
	Key []string
	// Columns describes the records.
	Columns  []dataset.Column
	LeftOut  drift.LeftOut
	Warnings []string

	op      Operation
	run     *resources.Set
	columns *mapping.Mapping
	sources []*keyedSource
	// identical counts the records that the hash match found in both datasets, and that were therefore not loaded.
	identical int64
	// compared marks the columns whose values are compared or merged.
	compared []bool
	// shown holds the positions in the mapping of the result's first columns.
	shown []int
	// types holds the type that each of the mapping's columns has in the result.
	types []value.Type
	// newest is the position in the mapping of [Operation.Newest], or -1.
	newest int
}

// Read loads and sorts the datasets of an operation. Any error in their data is found now, before the first record
// of the result is made. The caller must close the combination.
func Read(ctx context.Context, op Operation, tuning option.Tuning) (*Combination, error) {
	run, sampled := resources.New(tuning), op
	sampled.Inputs = mapping.Sampled(op.Inputs...)
	if sampled.Inputs != nil {
		if c, err := newCombination(ctx, sampled, run); err == nil {
			if c, err = c.read(ctx); !errors.Is(err, dataset.ErrBeyondSample) {
				return c, err
			}
		}
	}
	c, err := newCombination(ctx, op, run)
	if err != nil {
		return nil, err
	}
	return c.read(ctx)
}

// newCombination plans an operation. With an error, the result holds what was known by then.
func newCombination(ctx context.Context, op Operation, run *resources.Set) (*Combination, error) {
	c := &Combination{Mode: op.Mode, op: op, run: run}
	return c, c.plan(ctx)
}

// read returns the combination once it is loaded, and closes it if that fails.
func (c *Combination) read(ctx context.Context) (*Combination, error) {
	if err := c.load(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Plan is what can be told of an operation without combining its datasets.
type Plan struct {
	Key      []string
	LeftOut  drift.LeftOut
	Warnings []string
	// Err is why the operation cannot run.
	Err error
}

// Explain plans the operation and proves that its datasets can be read, without combining them.
func (op *Operation) Explain(ctx context.Context, tuning option.Tuning) Plan {
	c, err := newCombination(ctx, *op, resources.New(tuning))
	if err == nil {
		err = c.eachSource(ctx, func(ctx context.Context, n int) error {
			return work.IgnoreStop(c.sources[n].scan(ctx, func(value.Cells) error { return work.ErrStop }))
		})
	}
	return Plan{Key: c.Key, LeftOut: c.LeftOut, Warnings: c.Warnings, Err: err}
}

// Close frees the memory and the temporary files behind the records.
func (c *Combination) Close() {
	for _, s := range c.sources {
		s.loader.Rows.Reset()
	}
}

// eachSource runs task for every dataset in parallel, within the run's limit on workers.
func (c *Combination) eachSource(ctx context.Context, task func(context.Context, int) error) error {
	return work.Parallel(ctx, len(c.sources), func(ctx context.Context, n int) error {
		return c.run.WithWorker(ctx, func() error { return task(ctx, n) })
	})
}

// load reads every dataset, checks that keys are unique where the mode needs that, and describes the result.
func (c *Combination) load(ctx context.Context) error {
	var total int64
	for _, s := range c.columns.Sides {
		total += s.Schema.Rows
	}
	c.run.Meter.Begin("comparing", total)
	scan := load.FullScan{
		Purpose: mapping.ForComparing, MayHashMatch: c.Mode.pairwise(), NeedsKeys: true, EachSide: c.eachSource,
		Scan: func(ctx context.Context, n int) error { return c.sources[n].loadAll(ctx) },
	}
	if c.Mode == ModeMerge || c.op.Stored {
		scan.Purpose = mapping.ForValues
	}
	for _, s := range c.sources {
		scan.Loaders = append(scan.Loaders, s.loader)
	}
	var err error
	c.identical, err = scan.Run(ctx)
	if err == nil && c.Mode != ModeUnion && c.Mode != ModeMerge {
		err = c.eachSource(ctx, func(ctx context.Context, n int) error { return c.sources[n].refuseRepeats(ctx) })
	}
	if err != nil {
		return err
	}
	c.Warnings = append(c.Warnings, c.columns.Warnings...)
	for n, s := range c.sources {
		empty := s.loader.Rows.Len()+c.identical == 0
		// An empty file has a warning of its own in its schema.
		if empty && (s.skipped > 0 || !s.side.Schema.Static) {
			c.warn("%s has no records", c.Datasets[n])
		}
		if s.skipped > 0 {
			c.warn("%s: records skipped for having no key: %d", c.Datasets[n], s.skipped)
		}
	}
	return c.describeResult()
}

func (c *Combination) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(c.run.Spelling.Text(format), args...))
}

// Each passes the records to sink in key order, with masked values hidden, and
// a merge's conflicts to conflict, which may be nil and may run at the same time
// as sink. It may be called more than once.
func (c *Combination) Each(ctx context.Context, sink dataset.Sink, conflict func(Conflict) error) (Comparison, error) {
	// Reading each dataset, joining them and taking the records run side by side.
	var (
		p       = c.newPass(conflict)
		inputs  []extsort.Stream
		records = extsort.NewPipe()
		stages  []func(context.Context) error
	)
	for _, s := range c.sources {
		rows := extsort.NewPipe()
		inputs = append(inputs, rows)
		stages = append(stages, func(ctx context.Context) error {
			return rows.Fill(ctx, func(add func([]byte, value.Cells) error) error {
				return s.loader.Rows.Each(func(r extsort.Record) error { return add(r.Key(), r.Cells()) })
			})
		})
	}
	stages = append(stages, func(ctx context.Context) error {
		return records.Fill(ctx, func(add func([]byte, value.Cells) error) error {
			p.add = add
			return extsort.Join(ctx, inputs, p.visit)
		})
	}, func(context.Context) error {
		return extsort.Each(records, func(r extsort.Record) error { return sink(r.Cells()) })
	})
	err := work.Parallel(ctx, len(stages), func(ctx context.Context, i int) error { return stages[i](ctx) })
	if err != nil {
		return Comparison{}, err
	}
	return Comparison{
		Mode:     c.Mode,
		Datasets: c.Datasets,
		KeyField: strings.Join(c.Key, ","),
		Key:      c.Key,
		Stats:    p.stats(),
		LeftOut:  c.LeftOut,
		Warnings: c.Warnings,
	}, nil
}
