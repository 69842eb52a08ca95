package reconcile

import (
	"context"
	"errors"
	"fmt"
	"strings"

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
	Columns  []Column
	LeftOut  LeftOut
	Warnings []string

	op      Operation
	env     *environment
	layout  *layout
	sources []*keyedSource
	// shared counts the records that two sources hold identically, and that were not loaded.
	shared int64
	// compared marks the columns whose values are compared or merged.
	compared []bool
	// shown holds the positions in the layout of the result's first columns.
	shown []int
	// types holds the type that each of the layout's columns has in the result.
	types []value.Type
	// newest is the position in the layout of [Operation.Newest], or -1.
	newest int
}

// Combine reads the datasets of an operation. Any fault in them is found now, before a record is given.
func Combine(ctx context.Context, op Operation, tuning Tuning) (*Combination, error) {
	c := &Combination{Mode: op.Mode, op: op, env: newEnvironment(tuning)}
	if err := c.plan(ctx); err != nil {
		return nil, err
	}
	if err := c.read(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Explain plans the operation and proves that its datasets can be read, without combining them.
func (op *Operation) Explain(ctx context.Context) Explanation {
	c := &Combination{Mode: op.Mode, op: *op, env: newEnvironment(Tuning{})}
	err := c.plan(ctx)
	if err == nil {
		err = c.eachSource(ctx, func(ctx context.Context, n int) error {
			if err := c.sources[n].scan(ctx, func(value.Cells) error { return errEnough }); !errors.Is(err, errEnough) {
				return err
			}
			return nil
		})
	}
	return Explanation{
		Strategy: Scan, Why: "compare reads every dataset whole",
		Key: c.Key, LeftOut: c.LeftOut, Warnings: c.Warnings, Err: err,
	}
}

// Close frees the memory and the temporary files behind the records.
func (c *Combination) Close() {
	for _, s := range c.sources {
		s.rows.reset()
	}
}

func (c *Combination) eachSource(ctx context.Context, work func(context.Context, int) error) error {
	return together(ctx, len(c.sources), func(ctx context.Context, n int) error {
		return c.env.inSlot(ctx, func() error { return work(ctx, n) })
	})
}

func (c *Combination) read(ctx context.Context) error {
	var total int64
	for _, s := range c.layout.sides {
		total += s.schema.Rows
	}
	c.env.meter.begin("comparing", total)
	reading := firstReading{
		use: forComparing, sifts: c.Mode.pairwise(), needsKeys: true, each: c.eachSource,
		scan: func(ctx context.Context, n int) error { return c.sources[n].loadAll(ctx) },
	}
	if c.Mode == ModeMerge || c.op.Stored {
		reading.use = forData
	}
	for _, s := range c.sources {
		reading.loaders = append(reading.loaders, s.loader)
	}
	var err error
	if c.shared, err = reading.run(ctx); err == nil && c.Mode != ModeUnion && c.Mode != ModeMerge {
		err = c.eachSource(ctx, func(ctx context.Context, n int) error { return c.sources[n].refuseRepeats(ctx) })
	}
	if err != nil {
		return err
	}
	c.Warnings = append(c.Warnings, c.layout.warnings...)
	for n, s := range c.sources {
		if s.rows.count+c.shared == 0 && (s.skipped > 0 || !s.side.schema.Static) { // An empty file warns of itself.
			c.warn("%s has no records", c.Datasets[n])
		}
		if s.skipped > 0 {
			c.warn("%s: records skipped for having no key: %d", c.Datasets[n], s.skipped)
		}
	}
	return c.describeResult()
}

func (c *Combination) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// Each passes the records to sink in key order, with masked values hidden, and
// a merge's conflicts to conflict, which may be nil and may run at the same time
// as sink. It may be called more than once.
func (c *Combination) Each(ctx context.Context, sink Sink, conflict func(Conflict) error) (Comparison, error) {
	// Reading each dataset, joining them and taking the records run side by side.
	var (
		p       = c.newPass(conflict)
		inputs  []stream
		records = newRelay()
		steps   []func(context.Context) error
	)
	for _, s := range c.sources {
		rows := newRelay()
		inputs, steps = append(inputs, rows), append(steps, func(ctx context.Context) error {
			return rows.fill(ctx, func(add func([]byte, value.Cells) error) error {
				return s.rows.each(func(r record) error { return add(r.key(), r.cells()) })
			})
		})
	}
	steps = append(steps, func(ctx context.Context) error {
		return records.fill(ctx, func(add func([]byte, value.Cells) error) error {
			p.add = add
			return join(ctx, inputs, p.visit)
		})
	}, func(context.Context) error {
		return drain(records, func(r record) error { return sink(r.cells()) })
	})
	if err := together(ctx, len(steps), func(ctx context.Context, i int) error { return steps[i](ctx) }); err != nil {
		return Comparison{}, err
	}
	return Comparison{c.Mode, c.Datasets, strings.Join(c.Key, ","), c.Key, p.stats(), c.LeftOut, c.Warnings}, nil
}
