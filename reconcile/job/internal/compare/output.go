package compare

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/report"
	"github.com/reconcile/reconcile/reconcile/value"
)

// locateOutput resolves and checks the "out" of a compare job. It returns the zero location if the job has none.
func (j Job) locateOutput(job *config.Job) (out address.Location, err error) {
	c := job.Compare
	if _, err := settings.FailsIfExists(c.IfExists); err != nil {
		return out, config.Under("if_exists", err)
	}
	err = address.ProtectInputs(j.Config, job, string(c.Conflicts))
	if err != nil || c.Out.From == "" {
		return out, config.Under("conflicts", err)
	}
	out, err = address.Locate(j.Config, c.Out, job.Dir)
	switch {
	case err != nil:
	case !out.IsFile() && out.Table.Name == "":
		err = errors.New("name a table after a #")
	case !out.IsFile():
	case !out.IsPlainFile():
		err = errors.New("want one local file, with the extension of its format")
	case out.File.Part != "":
		err = errors.New("a file is written whole, and takes no #")
	case c.IfExists == "append":
		err = errors.New("only a table can be appended to; a file is replaced")
	case c.Conflicts != "" && address.SamePath(out.File.Path, string(c.Conflicts)):
		err = errors.New("the result and the conflicts need a file each")
	default:
		_, err = j.Datasets.OpenFile(out.File) // This reads nothing, but fails for an unknown format.
		err = cmp.Or(err, address.ProtectInputs(j.Config, job, out.File.Path))
	}
	return out, config.Under("out", err)
}

// output writes the result of a compare job to its outputs: a file, a table or the caller's printer, and the
// conflicts file.
type output struct {
	Job
	job     *config.Job
	result  *reconcile.Combination
	summary *reconcile.PairResult
}

// write reads the result and sends it to out. Files are written under temporary names, and are renamed only after
// the whole result has been read without an error.
func (o output) write(ctx context.Context, out address.Location) (err error) {
	var (
		conflictFile report.File
		conflicts    *report.ConflictWriter
		onConflict   func(reconcile.Conflict) error
		records      reconcile.RowWriter
		onRecord     = func(value.Cells) error { return nil }
		comparison   reconcile.Comparison
	)
	path := string(o.job.Compare.Conflicts)
	if path != "" && !o.DryRun {
		conflictFile, err = o.CreateFile(path)
		if err != nil {
			return config.Under("conflicts", err)
		}
		defer conflictFile.Close()
		conflicts = report.NewConflictWriter(conflictFile, o.result.Key)
		onConflict = conflicts.Write
	}
	if out.IsFile() && !o.DryRun {
		records, err = o.CreateRecords(out.File.Path, o.Tuning.TempDir, o.result.Columns)
		if err != nil {
			return config.Under("out", err)
		}
		defer records.Close()
		onRecord = records.Write
	}

	if o.Print != nil && o.job.Compare.Out.From == "" {
		comparison, err = o.Print(o.result, onConflict)
	} else {
		comparison, err = o.result.Each(ctx, onRecord, keepConflicts(o.summary, onConflict))
	}
	if err == nil && conflicts != nil {
		err = config.Under("conflicts", conflicts.Finish())
	}
	if err != nil {
		return err
	}
	o.summary.Comparison = &comparison

	switch {
	case out.Table.Name != "":
		err = o.appendTo(ctx, out)
	case out.IsFile() && comparison.Stats.Records == 0 && !o.job.Compare.AllowEmpty && o.hasRecords(ctx, out.File):
		err = settings.Spelling(o.job).Errorf("the result is empty and %s is not; --allow-empty replaces it",
			out.File.Path)
	case records != nil:
		err = records.Commit()
	}
	if err != nil || conflictFile == nil {
		return config.Under("out", err)
	}
	return config.Under("conflicts", conflictFile.Commit())
}

// hasRecords reports whether a file exists and has records. A file that cannot be read is assumed to have some.
func (o output) hasRecords(ctx context.Context, file reconcile.File) bool {
	info, err := os.Stat(file.Path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	dataset, err := o.Datasets.OpenFile(file)
	if err != nil {
		return true
	}
	schema, err := dataset.Describe(ctx)
	return err != nil || schema.Rows > 0
}

// appendTo writes the result to a table as sync would. It tries an existing table
// in a dry run first, so that a record which does not fit leaves it untouched.
func (o output) appendTo(ctx context.Context, out address.Location) error {
	target, err := o.Datasets.Input(out, config.Reading{})
	if err != nil {
		return err
	}
	write := reconcile.WriteOptions{FailIfExists: o.job.Compare.IfExists != "append", NoKey: true, DryRun: true}
	pair := reconcile.Pair{
		Source: reconcile.Input{Dataset: o.result.Dataset(out.Table.Name)},
		Target: target,
		Limit:  reconcile.NoRows,
		Write:  &write,
	}
	pair.Secret = len(o.job.Masks()) > 0
	o.summary.Target = target.Dataset.String()
	if !write.FailIfExists || o.DryRun {
		_, err := o.runAppend(ctx, pair)
		if err != nil || o.DryRun {
			return err
		}
	}
	write.DryRun = false
	conflicting, err := o.runAppend(ctx, pair)
	if conflicting > 0 {
		warning := fmt.Sprintf("records not written, since %s has their keys with other values: %d",
			target.Dataset, conflicting)
		o.summary.Warnings = append(o.summary.Warnings, warning)
	}
	return err
}

// runAppend runs one append or its dry run. It returns the number of records that were not written because the table
// already has their key with other values.
func (o output) runAppend(ctx context.Context, pair reconcile.Pair) (conflicting int64, err error) {
	result := reconcile.Run(ctx, []reconcile.Pair{pair}, o.Tuning)
	defer result.Close()
	r := result.Pairs[0]
	o.summary.Writes, o.summary.Planned, o.summary.CreateTable = r.Writes, r.Planned, r.CreateTable
	switch {
	case r.Err != nil:
		return 0, r.Err
	case len(r.Schema.SourceOnly) > 0:
		return 0, settings.Spelling(o.job).Errorf("%s lacks the columns %q; leave them out with --ignore",
			r.Target, r.Schema.SourceOnly)
	case len(r.Rejections) > 0:
		return 0, &RejectionError{
			Table:   r.Target,
			Records: cmp.Or(r.Planned, &r.Writes).Rejected,
			Reason:  r.Rejections[0].Reason,
		}
	}
	return r.Counts.Changed, nil
}

// RejectionError reports that the output table of a compare job rejected some records.
type RejectionError struct {
	Table   string
	Records int64
	// Reason says why the first record was rejected. It may quote a value, so the error message leaves it out.
	Reason string
}

func (e *RejectionError) Error() string {
	return fmt.Sprintf("%s cannot hold %d of the records", e.Table, e.Records)
}

// keepConflicts returns a function that adds the first conflicts of each field to a result, and passes all on to next,
// which may be nil.
func keepConflicts(result *reconcile.PairResult, next func(reconcile.Conflict) error) func(reconcile.Conflict) error {
	const perField, maxValueBytes = 100, 4096
	kept := map[string]int{}
	return func(c reconcile.Conflict) error {
		if kept[c.Field] < perField {
			kept[c.Field]++
			own := c
			own.Key, own.Offers = bytes.Clone(c.Key), slices.Clone(c.Offers)
			for i, offer := range own.Offers {
				own.Offers[i].Value.Bytes = bytes.Clone(offer.Value.Bytes[:min(len(offer.Value.Bytes), maxValueBytes)])
			}
			result.Conflicts = append(result.Conflicts, own)
		}
		if next == nil {
			return nil
		}
		return next(c)
	}
}
