package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/report"
	"github.com/reconcile/reconcile/reconcile/value"
)

// destination locates and checks the out of a compare job. It is the zero place where there is none.
func (r *Runner) destination(job *config.Job) (out place, err error) {
	c := job.Compare
	if _, err := refusesExisting(c.IfExists); err != nil {
		return out, config.Under("if_exists", err)
	}
	if err := r.ProtectInputs(string(c.Conflicts), job); err != nil || c.Out.From == "" {
		return out, config.Under("conflicts", err)
	}
	out, err = r.locate(c.Out, job.Dir)
	switch {
	case err != nil:
	case !out.isFile() && out.table.name == "":
		err = errors.New("name a table after a #")
	case !out.isFile():
	case out.file.Part != "":
		err = errors.New("a file is written whole, and takes no #")
	case c.IfExists == "append":
		err = errors.New("only a table can be appended to; a file is replaced")
	case c.Conflicts != "" && samePath(out.file.Path, string(c.Conflicts)):
		err = errors.New("the result and the conflicts need a file each")
	default:
		_, err = r.OpenFile(out.file) // Reads nothing, but knows the formats.
		err = cmp.Or(err, r.ProtectInputs(out.file.Path, job))
	}
	return out, config.Under("out", err)
}

func samePath(a, b string) bool {
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// delivery takes the result of a compare job to its outputs. No file gets its name until all are written.
type delivery struct {
	*session
	result  *reconcile.Combination
	opts    Options
	summary *reconcile.Summary
}

func (d delivery) deliver(ctx context.Context, out place, limits reconcile.Tuning) (err error) {
	var (
		conflictFile report.File
		conflicts    *report.ConflictWriter
		onConflict   func(reconcile.Conflict) error
		records      reconcile.RowWriter
		onRecord     = func(value.Cells) error { return nil }
		comparison   reconcile.Comparison
	)
	if path := string(d.job.Compare.Conflicts); path != "" && !d.opts.DryRun {
		conflictFile, err = d.Encoders.CreateFile(path)
		if err != nil {
			return config.Under("conflicts", err)
		}
		defer conflictFile.Close()
		conflicts = report.NewConflictWriter(conflictFile, d.result.Key)
		onConflict = conflicts.Write
	}
	if out.isFile() && !d.opts.DryRun {
		records, err = d.CreateFile(out.file.Path, limits.TempDir, d.result.Columns)
		if err != nil {
			return config.Under("out", err)
		}
		defer records.Close()
		onRecord = records.Write
	}

	if d.opts.Print != nil && d.job.Compare.Out.From == "" {
		comparison, err = d.opts.Print(d.result, onConflict)
	} else {
		comparison, err = d.result.Each(ctx, onRecord, onConflict)
	}
	if err == nil && conflicts != nil {
		err = config.Under("conflicts", conflicts.Finish())
	}
	if err != nil {
		return err
	}
	d.summary.Comparison = &comparison

	switch {
	case out.table.name != "":
		err = d.appendTo(ctx, out, limits)
	case out.isFile() && comparison.Stats.Records == 0 && !d.job.Compare.AllowEmpty && d.hasRecords(ctx, out.file):
		err = fmt.Errorf("the result is empty and %s is not; --allow-empty replaces it", out.file.Path)
	case records != nil:
		err = records.Commit()
	}
	if err != nil || conflictFile == nil {
		return config.Under("out", err)
	}
	return config.Under("conflicts", conflictFile.Commit())
}

// hasRecords reports whether replacing a file might lose anything.
func (d delivery) hasRecords(ctx context.Context, file reconcile.File) bool {
	if info, err := os.Stat(file.Path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	dataset, err := d.OpenFile(file)
	if err != nil {
		return true
	}
	schema, err := dataset.Describe(ctx)
	return err != nil || schema.Rows > 0
}

// appendTo writes the result to a table as sync would. It tries an existing table
// in a dry run first, so that a record which does not fit leaves it untouched.
func (d delivery) appendTo(ctx context.Context, out place, limits reconcile.Tuning) error {
	target, err := d.input(out, config.Reading{})
	if err != nil {
		return err
	}
	write := reconcile.WriteOptions{FailIfExists: d.job.Compare.IfExists != "append", NoKey: true, DryRun: true}
	pair := reconcile.Pair{
		Source: reconcile.Input{Dataset: d.result.Dataset(out.table.name)},
		Target: target,
		Limit:  reconcile.NoRows,
		Write:  &write,
	}
	pair.Secret = len(masks(d.job.Pair)) > 0
	d.summary.Target = target.Dataset.String()
	if !write.FailIfExists || d.opts.DryRun {
		if _, err := d.runAppend(ctx, pair, limits); err != nil || d.opts.DryRun {
			return err
		}
	}
	write.DryRun = false
	kept, err := d.runAppend(ctx, pair, limits)
	if kept > 0 {
		d.summary.Warnings = append(
			d.summary.Warnings,
			fmt.Sprintf("records not written, since %s has their keys with other values: %d", target.Dataset, kept),
		)
	}
	return err
}

// runAppend returns the number of records whose key the table already has, with other values.
func (d delivery) runAppend(ctx context.Context, pair reconcile.Pair, limits reconcile.Tuning) (kept int64, err error) {
	result := reconcile.Run(ctx, []reconcile.Pair{pair}, limits)
	defer result.Close()
	r := result.Pairs[0]
	d.summary.Writes, d.summary.Planned, d.summary.CreateTable = r.Writes, r.Planned, r.CreateTable
	switch {
	case r.Err != nil:
		return 0, r.Err
	case len(r.Schema.SourceOnly) > 0:
		return 0, fmt.Errorf("%s lacks the columns %q; leave them out with --ignore", r.Target, r.Schema.SourceOnly)
	case len(r.Rejections) > 0:
		return 0, &RejectionError{
			Table:   r.Target,
			Records: cmp.Or(r.Planned, &r.Writes).Rejected,
			Reason:  r.Rejections[0].Reason,
		}
	}
	return r.Counts.Changed, nil
}

// RejectionError is records of a result that the out table would not take.
type RejectionError struct {
	Table   string
	Records int64
	// Reason is that of the first. It may quote a value, so the message leaves it out.
	Reason string
}

func (e *RejectionError) Error() string {
	return fmt.Sprintf("%s cannot hold %d of the records", e.Table, e.Records)
}
