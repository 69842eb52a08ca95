package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/open"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/report"
)

// Job is a job that has "compare", with what it needs to run.
type Job struct {
	Config *config.Config
	// Datasets has the job's settings.
	Datasets open.Datasets
	Tuning   reconcile.Tuning
	// CreateRecords creates the out file, and CreateFile that of the conflicts.
	CreateRecords func(path, tempDir string, columns []reconcile.Column) (reconcile.RowWriter, error)
	CreateFile    func(path string) (report.File, error)
	// DryRun leaves the outputs alone.
	DryRun bool
	// Print, if set, is called to print the result of a job that has no "out". It must pass each conflict to the
	// function that it is given, unless that is nil.
	Print func(*reconcile.Combination, func(reconcile.Conflict) error) (reconcile.Comparison, error)
}

// Run returns a result whose status is equal unless the job failed.
func (j Job) Run(ctx context.Context) *reconcile.PairResult {
	job, start := j.Datasets.Job, time.Now()
	result := &reconcile.PairResult{Summary: reconcile.NewSummary(cmp.Or(job.Name, "compare"))}
	result.Status, result.Strategy, result.Key = reconcile.StatusEqual, reconcile.Scan, job.Compare.On
	if err := j.run(ctx, result); err != nil {
		result.Status, result.Err, result.Error = reconcile.StatusError, err, err.Error()
	}
	result.Seconds = time.Since(start).Seconds()
	result.Terms.Target = address.Absolute(result.Target)
	return result
}

func (j Job) run(ctx context.Context, summary *reconcile.PairResult) error {
	op, out, err := j.openOperation()
	if err != nil {
		return err
	}
	summary.Source, summary.Target = addresses(op.Inputs, strings.Clone), out.File.Path
	sources := addresses(op.Inputs, address.Absolute)
	summary.Terms.Source = sources
	if op.Stored {
		// Writing to the table uses the other half of the memory.
		j.Tuning.Memory = cmp.Or(j.Tuning.Memory, reconcile.DefaultMemory) / 2
	}
	c, err := reconcile.Combine(ctx, op, j.Tuning)
	if err != nil {
		return err
	}
	defer c.Close()
	summary.Key, summary.LeftOut, summary.Warnings = c.Key, c.LeftOut, c.Warnings
	summary.Terms = c.Terms()
	summary.Terms.Source = sources
	o := output{Job: j, job: j.Datasets.Job, result: c, summary: summary}
	return o.write(ctx, out)
}

func addresses(inputs []reconcile.Input, spell func(string) string) string {
	var all []string
	for _, in := range inputs {
		all = append(all, spell(in.Dataset.String()))
	}
	return strings.Join(all, ", ")
}

// Explain returns the job's plan, without reading a row.
func (j Job) Explain(ctx context.Context) reconcile.Explanation {
	op, out, err := j.openOperation()
	if err != nil {
		return reconcile.Explanation{Name: j.Datasets.Job.Name, Err: err}
	}
	plan := op.Explain(ctx, j.Tuning)
	return reconcile.Explanation{
		Name: j.Datasets.Job.Name, Source: addresses(op.Inputs, strings.Clone),
		Target:   cmp.Or(out.File.Path, out.Table.Name, string(op.Mode)),
		Strategy: reconcile.Scan, Why: "compare reads every dataset whole",
		Key: plan.Key, LeftOut: plan.LeftOut, Warnings: plan.Warnings, Err: plan.Err,
	}
}

// openOperation returns the compare job's operation with its datasets opened, and the location of its output.
func (j Job) openOperation() (op reconcile.Operation, out address.Location, err error) {
	op, locations, out, err := j.buildOperation()
	op.Where, j.Datasets.Stored = j.Datasets.Job.Where, op.Stored
	for n := 0; err == nil && n < len(locations); n++ {
		op.Inputs[n], err = j.Datasets.Input(locations[n], j.Datasets.Job.SharedReading())
	}
	return op, out, err
}

// Validate checks the job without connecting.
func (j Job) Validate() error {
	job := j.Datasets.Job
	for key, set := range map[string]bool{
		"key":          job.Key != nil,
		"out":          job.Out != "",
		"source_where": job.SourceWhere != "",
		"target_where": job.TargetWhere != "",
		"tables":       job.Tables != nil,
		"overrides":    job.Overrides != nil,
		"map_tables":   job.MapTables != nil,
		"match_names":  job.MatchNames != "",
		"structure":    job.Structure != nil,
		"fail_on":      job.FailOn != nil,
		"min_rows":     job.MinRows != nil,
		"which":        job.Which != nil,
		"since":        job.Since.Column != "",
	} {
		if set {
			return config.Under(key, errors.New(`is for a source and a target; "compare" has its own "on" and "out"`))
		}
	}
	_, locations, _, err := j.buildOperation()
	if err != nil {
		return config.Under("compare", err)
	}
	return address.CheckFileOptions(job.SharedReading(), locations...)
}

// buildOperation checks a compare job without opening anything. It returns the operation, whose inputs are still
// empty, the locations of those inputs, and the location of the output.
func (j Job) buildOperation() (op reconcile.Operation, locations []address.Location, out address.Location, err error) {
	job := j.Datasets.Job
	c := job.Compare
	op = reconcile.Operation{
		Mode:       reconcile.Mode(cmp.Or(c.Mode, string(reconcile.ModeDiff))),
		Inputs:     make([]reconcile.Input, len(c.Datasets)),
		Key:        c.On,
		Columns:    job.Columns,
		Ignore:     job.Ignore,
		Fields:     c.CompareFields,
		Newest:     c.Newest,
		RequireAll: c.RequireAll,
	}
	var rulesErr, preferErr, missingKeyErr error
	op.Rules, rulesErr = settings.Rules(job.Pair)
	op.PreferLast, preferErr = settings.Choice(cmp.Or(c.Prefer, "first"), map[string]bool{"first": false, "last": true})
	missingKey := cmp.Or(c.MissingKey, "error")
	op.SkipMissingKeys, missingKeyErr = settings.Choice(missingKey, map[string]bool{"error": false, "skip": true})
	err = cmp.Or(rulesErr, config.Under("prefer", preferErr), config.Under("missing_key", missingKeyErr),
		op.Validate(settings.Spelling(job)))
	if err != nil {
		return op, nil, out, err
	}
	if c.Conflicts != "" && op.Mode != reconcile.ModeMerge {
		return op, nil, out, config.Under("conflicts", fmt.Errorf("is for mode merge, not %s", op.Mode))
	}
	tables := 0
	for _, dataset := range c.Datasets {
		loc, err := address.Locate(j.Config, dataset, job.Dir)
		if err == nil && loc.IsDatabase() {
			err = errors.New("a database is no dataset: name a table after a #")
		}
		if err != nil {
			return op, nil, out, config.Under("datasets", err)
		}
		locations = append(locations, loc)
		if !loc.IsFile() {
			tables++
		}
	}
	if job.Where != "" && tables == 0 {
		return op, nil, out, config.Under("where", errors.New("filters tables, and every dataset is a file"))
	}
	out, err = j.locateOutput(job)
	op.Stored = out.Table.Name != ""
	return op, locations, out, err
}
