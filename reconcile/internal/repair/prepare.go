package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
)

// defaultMaxDeletes stops a source that is empty or cut short from emptying the target.
var defaultMaxDeletes = option.DeleteLimit{Percent: 10}

// prepare makes every check that can stop a table before its first write, and creates an absent target.
func (t *Table) prepare(ctx context.Context) error {
	if !t.hasSource() || t.stoppedByColumns() {
		return nil
	}
	if len(t.columns.Key) == 0 && t.options.Delete && t.found.Extra > 0 {
		t.warnings = append(t.warnings, "the extra rows are not deleted, since the table has no key")
	}
	var writes dataset.WritePlan
	amounts := map[dataset.Operation]int64{
		dataset.Insert: t.found.Missing,
		dataset.Update: t.found.Changed,
		dataset.Delete: t.found.Extra,
	}
	for operation, rows := range amounts {
		if rows > 0 {
			writes.Operations |= operation & t.allowed()
		}
	}
	if writes.Operations == 0 && !t.creates {
		return nil
	}
	for i, rows := range t.changedRows {
		if rows > 0 {
			writes.Updated = append(writes.Updated, i)
		}
	}
	if err := t.checkLimits(ctx, writes.Operations); err != nil {
		return err
	}
	if err := t.awaitSource(ctx, writes.Operations); err != nil {
		return err
	}
	start := t.open
	if t.creates {
		start = t.create
	}
	if err := start(ctx, writes); err != nil {
		return err
	}
	for operation, rows := range amounts {
		if writes.Operations&operation != 0 {
			t.passes[operation] = &writePass{table: t, operation: operation}
			t.meter.Expect(rows)
		}
	}
	return nil
}

// checkLimits weighs what was found against the options.
func (t *Table) checkLimits(ctx context.Context, operations dataset.Operation) error {
	switch {
	case operations != 0 && len(t.columns.Key) == 0 && !t.options.NoKey:
		return t.env.Spelling.Errorf(needsKey)
	case operations&(dataset.Update|dataset.Delete) != 0 && t.options.UndoDir == "" && !t.plansOnly():
		return errors.New("update and delete need a folder for the undo script")
	case operations&dataset.Delete != 0:
		return t.checkDeleteLimit(ctx)
	}
	return nil
}

func (t *Table) checkDeleteLimit(ctx context.Context) (err error) {
	limit, target := *cmp.Or(t.options.MaxDeletes, &defaultMaxDeletes), t.columns.Sides[mapping.Target]
	extra, all := t.found.Extra, t.found.Target
	exceeded := func() bool {
		if limit.Percent > 0 {
			return float64(extra)*100 > limit.Percent*float64(all)
		}
		return extra > limit.Rows
	}
	if counter, ok := target.Dataset.(dataset.RowCounter); ok && t.partial && exceeded() {
		// The comparison has counted only some of the rows.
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
	return t.env.Spelling.Errorf("nothing was written: %d of the target's %d rows would be deleted, and max_deletes "+
		"is %s; check that the source is whole, then raise --max-deletes", extra, all, spelt)
}

// open gets the writer, and unless the run only plans, tests the privileges.
func (t *Table) open(ctx context.Context, writes dataset.WritePlan) error {
	to := t.columns.Sides[mapping.Target]
	writes.Selection, writes.DryRun = to.Selection, t.options.DryRun && t.options.Script == nil
	writes.Script, writes.Undoable = t.options.Script != nil, !t.plansOnly() && (t.options.Update || t.options.Delete)
	writer, err := work.Retry(ctx, func() (dataset.Writer, error) {
		return to.Dataset.(dataset.Writable).Writer(ctx, writes)
	})
	if err != nil {
		return fmt.Errorf("target: %w", err)
	}
	info := writer.Info()
	for _, c := range info.Columns[len(to.Columns):] {
		if writes.Operations&dataset.Insert != 0 && !c.Nullable && !c.HasDefault && !c.Generated {
			return fmt.Errorf(
				"nothing was written: the target requires a value for %q, which is ignored or not in the source; "+
					"include the column, or give it a default",
				c.Name,
			)
		}
	}
	if !t.plansOnly() {
		if err := work.RetryCall(ctx, func() error { return writer.CheckPrivileges(ctx) }); err != nil {
			return fmt.Errorf("target: %w", err)
		}
	}
	t.writer, t.info = writer, info
	return nil
}
