package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
)

// defaultMaxDeletes stops a source that is empty or cut short from emptying the target.
var defaultMaxDeletes = option.DeleteLimit{Percent: 10}

const needsKey = "there is no key to write by: name one with --key, or pass --no-key to append whole rows"

// hasSource reports whether there is a source to take rows from. A table that only the target has is left alone.
func (r *Table) hasSource() bool { return r.plan.Schema.Absent != "source" }

// Validate refuses, before any row is read, what the options and the schemas already rule out.
func (r *Table) Validate() error {
	if !r.hasSource() {
		return nil
	}
	options, to := r.options, r.columns.Sides[mapping.Target]
	// One table of a whole database that has no key is in the way only once it lacks rows.
	keyless := len(r.columns.Key) == 0 && len(r.columns.Columns) > 0 && !r.plan.OneOfMany
	switch _, writable := to.Dataset.(dataset.Writable); {
	case !writable:
		return fmt.Errorf("target: %s %w", to.Dataset, dataset.ErrNotWritable)
	case options.FailIfExists && to.Absent == nil:
		return fmt.Errorf("target: %s already exists, and if_exists is fail; use append to add rows to it", to.Dataset)
	case options.Script != nil && r.columns.HasMasks():
		return errors.New("an SQL script would show the masked values: drop the mask, or ignore those columns")
	case keyless && (options.Update || options.Delete):
		return r.env.Spelling.Errorf("update and delete need a key: name one with --key")
	case keyless && !options.NoKey:
		return r.env.Spelling.Errorf(needsKey)
	}
	return nil
}

// allowed returns the operations that the options and the key allow.
func (r *Table) allowed() dataset.Operation {
	operations := dataset.Insert
	if r.options.Update && len(r.columns.Key) > 0 {
		operations |= dataset.Update
	}
	if r.options.Delete && len(r.columns.Key) > 0 {
		operations |= dataset.Delete
	}
	return operations
}

// stoppedByColumns warns of columns that only the source has. Rows written without them would pass for whole.
func (r *Table) stoppedByColumns() bool {
	columns := r.plan.Schema.SourceOnly
	if len(columns) > 0 {
		warning := r.env.Spelling.Text(
			"nothing is written while the target lacks the source's %s: add, --map or --ignore each such column",
		)
		r.warnings = append(r.warnings, fmt.Sprintf(warning, strings.Join(columns, ", ")))
	}
	return len(columns) > 0
}

// Probe tests, without writing, that the target would allow the writes. It needs no findings.
func (r *Table) Probe(ctx context.Context) error {
	if err := r.Validate(); err != nil || !r.hasSource() || r.stoppedByColumns() || len(r.columns.Columns) == 0 {
		return err
	}
	intent := dataset.WritePlan{Operations: r.allowed()}
	for i := range r.columns.Columns {
		intent.Updated = append(intent.Updated, i)
	}
	if r.creates {
		intent.NewTable = r.tableSpec(nil)
	}
	return r.open(ctx, intent)
}

// prepare makes every check that can stop a table before its first write, and creates an absent target.
func (r *Table) prepare(ctx context.Context) error {
	if !r.hasSource() || r.stoppedByColumns() {
		return nil
	}
	if len(r.columns.Key) == 0 && r.options.Delete && r.found.Extra > 0 {
		r.warnings = append(r.warnings, "the extra rows are not deleted, since the table has no key")
	}
	var intent dataset.WritePlan
	amounts := map[dataset.Operation]int64{
		dataset.Insert: r.found.Missing,
		dataset.Update: r.found.Changed,
		dataset.Delete: r.found.Extra,
	}
	for operation, rows := range amounts {
		if rows > 0 {
			intent.Operations |= operation & r.allowed()
		}
	}
	if intent.Operations == 0 && !r.creates {
		return nil
	}
	for i, rows := range r.changedRows {
		if rows > 0 {
			intent.Updated = append(intent.Updated, i)
		}
	}
	if err := r.checkLimits(ctx, intent.Operations); err != nil {
		return err
	}
	start := r.open
	if r.creates {
		start = r.create
	}
	if err := start(ctx, intent); err != nil {
		return err
	}
	for operation, rows := range amounts {
		if intent.Operations&operation != 0 {
			r.passes[operation] = &writePass{table: r, operation: operation}
			r.meter.Expect(rows)
		}
	}
	return nil
}

// checkLimits weighs what was found against the options.
func (r *Table) checkLimits(ctx context.Context, operations dataset.Operation) error {
	switch {
	case operations != 0 && len(r.columns.Key) == 0 && !r.options.NoKey:
		return r.env.Spelling.Errorf(needsKey)
	case operations&(dataset.Update|dataset.Delete) != 0 && r.options.UndoDir == "" && !r.plansOnly():
		return errors.New("update and delete need a folder for the undo script")
	case operations&dataset.Delete != 0:
		return r.checkDeleteLimit(ctx)
	}
	return nil
}

func (r *Table) checkDeleteLimit(ctx context.Context) (err error) {
	limit, target := *cmp.Or(r.options.MaxDeletes, &defaultMaxDeletes), r.columns.Sides[mapping.Target]
	extra, all := r.found.Extra, r.found.Target
	exceeded := func() bool {
		if limit.Percent > 0 {
			return float64(extra)*100 > limit.Percent*float64(all)
		}
		return extra > limit.Rows
	}
	if counter, ok := target.Dataset.(dataset.RowCounter); ok && r.plan.Windowed && exceeded() {
		// The comparison has counted only the recent rows.
		all, err = work.Retry(ctx, func() (int64, error) { return counter.Count(ctx, target.Selection) })
		if err != nil {
			return fmt.Errorf("target: %w", err)
		}
	}
	if !exceeded() {
		return nil
	}
	spelt := fmt.Sprint(limit.Rows)
	if limit.Percent > 0 {
		spelt = fmt.Sprintf("%g%%", limit.Percent)
	}
	return r.env.Spelling.Errorf("nothing was written: %d of the target's %d rows would be deleted, and max_deletes "+
		"is %s; check that the source is whole, then raise --max-deletes", extra, all, spelt)
}

// open gets the writer, and unless the run only plans, tests the privileges.
func (r *Table) open(ctx context.Context, intent dataset.WritePlan) error {
	to := r.columns.Sides[mapping.Target]
	intent.Selection, intent.DryRun = to.Selection, r.options.DryRun && r.options.Script == nil
	intent.Script, intent.Undoable = r.options.Script != nil, !r.plansOnly() && (r.options.Update || r.options.Delete)
	writer, err := work.Retry(
		ctx,
		func() (dataset.Writer, error) { return to.Dataset.(dataset.Writable).Writer(ctx, intent) },
	)
	if err != nil {
		return fmt.Errorf("target: %w", err)
	}
	traits := writer.Info()
	for _, c := range traits.Columns[len(to.Columns):] {
		if intent.Operations&dataset.Insert != 0 && !c.Nullable && !c.HasDefault && !c.Generated {
			return fmt.Errorf(
				"nothing was written: the target requires a value for %q, which is ignored or not in the source; "+
					"include the column, or give it a default",
				c.Name,
			)
		}
	}
	if !r.plansOnly() {
		if err := work.RetryCall(ctx, func() error { return writer.CheckPrivileges(ctx) }); err != nil {
			return fmt.Errorf("target: %w", err)
		}
	}
	r.writer, r.info = writer, traits
	return nil
}
