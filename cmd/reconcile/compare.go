package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/combine"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/report"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// compareFlags are the flags of compare. They fill a [config.Job].
type compareFlags struct {
	job      config.Job
	compare  config.Compare
	datasets datasetFlags
	format   string
}

func (a *app) compareCommand() *cobra.Command {
	var flags compareFlags
	cmd := &cobra.Command{
		Use:   "compare --mode MODE --on KEY DATASET...",
		Short: "Run a set operation, a field analysis or a merge",
		Long: `Combine files and tables by key into one result. It exits 0, or 2 if it fails.

  added      records whose key is only in the second dataset
  removed    records whose key is only in the first
  diff       added, removed and changed records, with a _merge column
  analyze    a line for each changed field, and for each added or removed record
  intersect  the first dataset's records whose key is in all
  union      one record for each key, from the earliest dataset that has it
  merge      one record for each key, each field from the first dataset that has a value

A dataset is an address as diff takes it. name=address gives it a name.`,
		Example: `  reconcile compare --mode added --on customer_id 2025.csv 2026.csv
  reconcile compare --mode analyze --on id --compare-fields email,tier old.json sqlite:app.db#users
  reconcile compare --mode merge --on id crm.csv billing.json --out merged.parquet --conflicts conflicts.json`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.compare(cmd.Context(), &flags, args) },
	}
	flags.bind(cmd)
	return cmd
}

func (f *compareFlags) bind(cmd *cobra.Command) {
	flags, c := cmd.Flags(), &f.compare
	flags.SortFlags = false
	flags.StringVar(&c.Mode, "mode", "diff", "the `operation`")
	completeWith(cmd, "mode", "added", "removed", "diff", "analyze", "intersect", "union", "merge")
	flags.StringSliceVar(&c.On, "on", nil, "the `fields` that identify a record")
	flags.StringSliceVar(&c.CompareFields, "compare-fields", nil, "diff, analyze or merge only these `fields`")
	flags.StringVar(&c.MissingKey, "missing-key", "error", "the `action` for a record with no key: error or skip")
	completeWith(cmd, "missing-key", "error", "skip")

	flags.StringVar(&c.Prefer, "prefer", "first", "merge: the `dataset` that ranks highest, first or last")
	completeWith(cmd, "prefer", "first", "last")
	flags.StringVar(&c.Newest, "newest", "", "merge: rank the records of a key by this `column`, the greatest first")
	flags.BoolVar(&c.RequireAll, "require-all", false, "merge: keep only the keys that every dataset has")
	flags.StringVar((*string)(&c.Conflicts), "conflicts", "",
		"merge: list the fields that disagree in this JSON `file`")
	f.datasets.bind(cmd, &f.job)

	flags.StringVar(&f.format, "format", string(report.Text),
		"the `format` to print: "+strings.Join(report.RecordFormats, ", "))
	completeWith(cmd, "format", report.RecordFormats...)
	flags.Func("limit", "print `N` records (default: 20 in text, else all)", optionalCount(&f.job.Limit))
	flags.StringVar((*string)(&c.Out.From), "out", "", "write the result to a file or a table, by its `address`")
	flags.StringVar(&c.IfExists, "if-exists", "fail", "the `action` if the out table exists: fail or append")
	completeWith(cmd, "if-exists", "fail", "append")
	flags.BoolVar(&c.AllowEmpty, "allow-empty", false, "let an empty result replace a file that has records")
	bindTuning(cmd, &f.job.Tuning)
}

// fill completes the job, and returns its runner.
func (f *compareFlags) fill(a *app, addresses []string) (*job.Runner, error) {
	j, c := &f.job, &f.compare
	if !slices.Contains(report.RecordFormats, f.format) {
		return nil, fmt.Errorf("--format: %q is not one of %s", f.format, strings.Join(report.RecordFormats, ", "))
	}
	j.Compare, c.Datasets = c, make([]config.Dataset, len(addresses))
	var datasets []*config.Dataset
	for i, address := range addresses {
		c.Datasets[i].From = config.Secret(address)
		datasets = append(datasets, &c.Datasets[i])
	}
	named := c.Datasets
	if c.Out.From != "" {
		named = append(slices.Clip(named), c.Out)
	}
	runner, err := a.adHocRunner(named...)
	if err != nil {
		return nil, err
	}
	if err := f.datasets.fill(j, runner, datasets...); err != nil {
		return nil, err
	}
	return runner, asCompareError(runner.ValidateJob(j))
}

// asCompareError is [asFlagError] for the compare command. It drops the keys "compare" and "compare.datasets", which
// have no flag.
func asCompareError(err error) error {
	keyErr, ok := errors.AsType[*config.KeyError](err)
	if ok && (keyErr.Key == "compare" || keyErr.Key == "compare.datasets") {
		return keyErr.Err
	}
	return asFlagError(err)
}

func (a *app) compare(ctx context.Context, f *compareFlags, addresses []string) error {
	runner, err := f.fill(a, addresses)
	if err != nil {
		return err
	}
	style := styleFor(a.stdout)
	style.Format = report.Format(f.format)
	limit := style.Format.Limit()
	if f.job.Limit != nil {
		limit = cmp.Or(*f.job.Limit, reconcile.NoRows)
	}

	limitMemory(f.job.Memory)
	opts := job.Options{DryRun: a.dryRun, Meter: new(reconcile.Meter)}
	stopProgress := sync.OnceFunc(a.showProgress("", opts.Meter))
	opts.Print = func(c *reconcile.Combination, conflict func(reconcile.Conflict) error) (reconcile.Comparison, error) {
		stopProgress()
		return style.WriteRecords(ctx, writerFor(a.stdout, style.Format), c, limit, conflict)
	}
	result := runner.Run(ctx, &f.job, opts).Pairs[0]
	stopProgress()

	for _, warning := range result.Warnings {
		a.printError("warning: " + warning)
	}
	switch {
	case result.Err != nil:
		return withDetail(asCompareError(cmp.Or(context.Cause(ctx), result.Err)))
	case f.compare.Out.From == "" && style.Format.TellsStatus():
		return nil
	case f.compare.Out.From == "":
		for _, line := range wording.Scope(result.Summary) {
			a.printError(line)
		}
		return nil
	case style.Format.TellsStatus():
		return style.WriteComparison(a.stdout, result)
	}
	return styleFor(a.stderr).WriteComparison(a.stderr, result)
}

// withDetail adds the offending key or value to an error. Errors leave row data out, so that it stays out of logs
// and alerts, but a person at a terminal needs it.
func withDetail(err error) error {
	repeated, ok := errors.AsType[*combine.RepeatedKeyError](err)
	if ok && repeated.Key != "" {
		return fmt.Errorf("%w (%s)", err, repeated.Key)
	}
	if rejected, ok := errors.AsType[*job.RejectionError](err); ok {
		return fmt.Errorf("%w; the first: %s", err, rejected.Reason)
	}
	return err
}
