package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
func (t *Table) hasSource() bool { return t.plan.Schema.Absent != "source" }

// Validate refuses, before any row is read, what the options and the schemas already rule out.
func (t *Table) Validate() error {
	if !t.hasSource() {
		return nil
	}
	options, to := t.options, t.columns.Sides[mapping.Target]
	// One table of a whole database that has no key is in the way only once it lacks rows.
	keyless := len(t.columns.Key) == 0 && len(t.columns.Columns) > 0 && !t.plan.OneOfMany
	switch _, writable := to.Dataset.(dataset.Writable); {
	case !writable:
		return fmt.Errorf("target: %s %w", to.Dataset, dataset.ErrNotWritable)
	case options.FailIfExists && to.Absent == nil:
		return fmt.Errorf("target: %s already exists, and if_exists is fail; use append to add rows to it", to.Dataset)
	case options.Script != nil && t.columns.HasMasks():
		return errors.New("an SQL script would show the masked values: drop the mask, or ignore those columns")
	case keyless && (options.Update || options.Delete):
		return t.env.Spelling.Errorf("update and delete need a key: name one with --key")
	case keyless && !options.NoKey:
		return t.env.Spelling.Errorf(needsKey)
	}
	return cmp.Or(t.validateParts(), t.validateReplica())
}

// validateParts refuses to take what a file of the source lacks for deleted rows, or for NULL.
func (t *Table) validateParts() error {
	source := t.columns.Sides[mapping.Source].Schema
	if t.options.Delete && source.EmptyPart != "" {
		return t.env.Spelling.Errorf("source: %s has 0 bytes, so its rows would seem to be deleted: "+
			"export it again, or remove it and lower --expect-matches", source.EmptyPart)
	}
	for i, c := range t.columns.Columns {
		at := c.Positions[mapping.Source]
		if at < 0 || source.Columns[at].LackedBy == "" {
			continue
		}
		switch part, inKey := source.Columns[at].LackedBy, slices.Contains(t.columns.Key, i); {
		case inKey && (t.options.Update || t.options.Delete):
			return fmt.Errorf("source: %s lacks the key's column %q, so its rows cannot be matched", part, c.Name)
		case t.options.Update:
			return t.env.Spelling.Errorf("source: %s lacks the column %q, so an update would write NULL over its "+
				"values: add the column to that file, or --ignore it", part, c.Name)
		}
	}
	return nil
}

// allowed returns the operations that the options and the key allow.
func (t *Table) allowed() dataset.Operation {
	operations := dataset.Insert
	if t.options.Update && len(t.columns.Key) > 0 {
		operations |= dataset.Update
	}
	if t.options.Delete && len(t.columns.Key) > 0 {
		operations |= dataset.Delete
	}
	return operations
}

// stoppedByColumns warns of columns that only the source has. Rows written without them would pass for whole.
func (t *Table) stoppedByColumns() bool {
	columns := t.plan.Schema.SourceOnly
	if len(columns) > 0 {
		warning := t.env.Spelling.Text(
			"nothing is written while the target lacks the source's %s: add, --map or --ignore each such column")
		t.warnings = append(t.warnings, fmt.Sprintf(warning, strings.Join(columns, ", ")))
	}
	return len(columns) > 0
}

// Probe tests, without writing, that the target would allow the writes. It needs no findings.
func (t *Table) Probe(ctx context.Context) error {
	if err := t.Validate(); err != nil || !t.hasSource() || t.stoppedByColumns() || len(t.columns.Columns) == 0 {
		return err
	}
	writes := dataset.WritePlan{Operations: t.allowed()}
	for i := range t.columns.Columns {
		writes.Updated = append(writes.Updated, i)
	}
	if t.creates {
		writes.NewTable = t.tableSpec(nil)
	}
	return t.open(ctx, writes)
}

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
