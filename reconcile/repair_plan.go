package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// defaultMaxDeletes stops a source that is empty or cut short from emptying the target.
var defaultMaxDeletes = DeleteLimit{Percent: 10}

var errNeedsKey = errors.New("there is no key to write by: name one with --key, or pass --no-key to append whole rows")

// writes reports whether the pair asks for writes, and has a source to take them from.
func (c *comparison) writes() bool { return c.pair.Write != nil && c.result.Schema.Absent != "source" }

// vetWrites refuses, before any row is read, what the options and the schemas already rule out.
func (c *comparison) vetWrites() error {
	if !c.writes() {
		return nil
	}
	options, to := c.pair.Write, c.layout.sides[target]
	// One table of a whole database that has no key is in the way only once it lacks rows.
	keyless := len(c.layout.key) == 0 && len(c.layout.columns) > 0 && !c.pair.OneOfMany
	switch _, writable := to.Dataset.(Writable); {
	case !writable:
		return fmt.Errorf("target: %s cannot be written to: a target must be a table of PostgreSQL, MySQL, MariaDB or SQLite", to.Dataset)
	case options.FailIfExists && to.absent == nil:
		return fmt.Errorf("target: %s already exists, and if_exists is fail; use append to add rows to it", to.Dataset)
	case options.Script != nil && c.layout.masks():
		return errors.New("an SQL script would show the masked values: drop the mask, or ignore those columns")
	case keyless && (options.Update || options.Delete):
		return errors.New("update and delete need a key: name one with --key")
	case keyless && !options.NoKey:
		return errNeedsKey
	}
	return nil
}

// repairable returns the kinds of finding that the options and the key allow to be repaired.
func (c *comparison) repairable() Drift {
	kinds := Missing
	if c.pair.Write.Update && len(c.layout.key) > 0 {
		kinds |= Changed
	}
	if c.pair.Write.Delete && len(c.layout.key) > 0 {
		kinds |= Extra
	}
	return kinds
}

// stoppedByColumns warns of columns that only the source has. Rows written without them would pass for whole.
func (c *comparison) stoppedByColumns() bool {
	columns := c.result.Schema.SourceOnly
	if len(columns) > 0 {
		c.result.Warnings = append(c.result.Warnings, fmt.Sprintf(
			"nothing is written while the target lacks the source's %s: add, --map or --ignore each such column", strings.Join(columns, ", ")))
	}
	return len(columns) > 0
}

// probeWrites tests, without writing, that the target would allow the pair's writes.
func (c *comparison) probeWrites(ctx context.Context) error {
	if err := c.vetWrites(); err != nil || !c.writes() || c.stoppedByColumns() || len(c.layout.columns) == 0 {
		return err
	}
	r := c.newRepair()
	intent := Intent{Kinds: c.repairable()}
	for i := range c.layout.columns {
		intent.Updated = append(intent.Updated, i)
	}
	if r.creates {
		intent.Design = r.design(nil)
	}
	return r.open(ctx, intent)
}

func (c *comparison) newRepair() *repair {
	r := &repair{comparison: *c, options: *c.pair.Write, meter: c.env.meter, steps: map[Drift]*step{}}
	r.creates = c.result.Schema.Absent == "target" && len(c.layout.columns) > 0
	// Progress counts each row once, however often it is read again.
	quiet := *c.env
	quiet.meter = &Meter{}
	r.env = &quiet
	r.setLayout(c.layout.clone())
	return r
}

func (l *layout) clone() *layout {
	cloned := *l
	cloned.sides, cloned.columns = slices.Clone(l.sides), slices.Clone(l.columns)
	return &cloned
}

func (r *repair) setLayout(l *layout) {
	r.layout, r.exact = l, l.clone()
	for i := range r.exact.columns {
		r.exact.columns[i].domain.Trim, r.exact.columns[i].domain.Fold = false, false
	}
}

// prepareRepair makes every check that can stop a pair before its first write, and creates an absent target.
func (c *comparison) prepareRepair(ctx context.Context) error {
	if !c.writes() {
		return nil
	}
	r := c.newRepair()
	if c.repair = r; c.stoppedByColumns() {
		return nil
	}
	var intent Intent
	drifted := c.found.drifted
	amounts := map[Drift]int64{Missing: drifted.Missing, Changed: drifted.Changed, Extra: drifted.Extra}
	for kind, rows := range amounts {
		if rows > 0 {
			intent.Kinds |= kind & c.repairable()
		}
	}
	if intent.Kinds == 0 && !r.creates {
		return nil
	}
	for i, rows := range c.found.columns {
		if rows > 0 {
			intent.Updated = append(intent.Updated, i)
		}
	}
	if err := r.guard(intent.Kinds); err != nil {
		return err
	}
	start := r.open
	if r.creates {
		start = r.create
	}
	if err := start(ctx, intent); err != nil {
		return err
	}
	for kind, rows := range amounts {
		if intent.Kinds&kind != 0 {
			r.steps[kind] = &step{repair: r, kind: kind}
			r.meter.total.Add(rows)
		}
	}
	return nil
}

// guard weighs what was found against the options.
func (r *repair) guard(kinds Drift) error {
	if kinds != 0 && len(r.layout.key) == 0 && !r.options.NoKey {
		return errNeedsKey
	}
	if kinds&(Changed|Extra) != 0 && r.options.UndoDir == "" && !r.plans() {
		return errors.New("update and delete need a folder for the undo script")
	}
	limit := defaultMaxDeletes
	if r.options.MaxDeletes != nil {
		limit = *r.options.MaxDeletes
	}
	extra, all := r.found.drifted.Extra, r.found.drifted.Target+r.found.agreed.Target
	over, spelt := extra > limit.Rows, fmt.Sprint(limit.Rows)
	if limit.Percent > 0 {
		over, spelt = float64(extra)*100 > limit.Percent*float64(all), fmt.Sprintf("%g%%", limit.Percent)
	}
	if kinds&Extra != 0 && over {
		return fmt.Errorf("nothing was written: %d of the target's %d rows would be deleted, and max_deletes is %s; "+
			"check that the source is whole, then raise --max-deletes", extra, all, spelt)
	}
	return nil
}

// open gets the writer, and unless the run only plans, tests the privileges.
func (r *repair) open(ctx context.Context, intent Intent) error {
	to := r.layout.sides[target]
	intent.Selection, intent.DryRun = to.selection, r.options.DryRun && r.options.Script == nil
	intent.Script, intent.Undoable = r.options.Script != nil, !r.plans() && (r.options.Update || r.options.Delete)
	writer, err := retry(ctx, func() (Writer, error) { return to.Dataset.(Writable).Writer(ctx, intent) })
	if err != nil {
		return fmt.Errorf("target: %w", err)
	}
	traits := writer.Traits()
	for _, c := range traits.Columns[len(to.columns):] {
		if intent.Kinds&Missing != 0 && !c.Nullable && !c.HasDefault && !c.Generated {
			return fmt.Errorf("nothing was written: the target requires a value for %q, which is ignored or not in the source; "+
				"include the column, or give it a default", c.Name)
		}
	}
	if !r.plans() {
		if _, err := retry(ctx, func() (struct{}, error) { return struct{}{}, writer.Permitted(ctx) }); err != nil {
			return fmt.Errorf("target: %w", err)
		}
	}
	r.writer, r.traits = writer, traits
	return nil
}
