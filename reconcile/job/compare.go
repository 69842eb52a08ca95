package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
)

// runCompare runs a compare job: a set operation, field analysis or merge. The result has a single pair, whose
// status is equal unless the job failed.
func (r *Runner) runCompare(ctx context.Context, job *config.Job, opts Options) *reconcile.Result {
	run := r.newJobRun(job, &opts)
	defer run.close()
	start := time.Now()
	result := &reconcile.PairResult{Summary: reconcile.NewSummary(cmp.Or(job.Name, "compare"))}
	result.Status, result.Strategy, result.Key = reconcile.StatusEqual, reconcile.Scan, job.Compare.On
	if err := run.compare(ctx, opts, result); err != nil {
		result.Status, result.Err, result.Error = reconcile.StatusError, err, err.Error()
	}
	result.Seconds = time.Since(start).Seconds()
	result.Terms.Target = absolute(result.Target)
	return run.stamp(&reconcile.Result{Pairs: []*reconcile.PairResult{result}})
}

func (run *jobRun) compare(ctx context.Context, opts Options, summary *reconcile.PairResult) error {
	op, out, err := run.openOperation()
	if err != nil {
		return err
	}
	summary.Source, summary.Target = addresses(op.Inputs, strings.Clone), out.file.Path
	sources := addresses(op.Inputs, absolute)
	summary.Terms.Source = sources
	resources := tuning(run.job, opts)
	if op.Stored {
		// Writing to the table uses the other half of the memory.
		resources.Memory = cmp.Or(resources.Memory, reconcile.DefaultMemory) / 2
	}
	c, err := reconcile.Combine(ctx, op, resources)
	if err != nil {
		return err
	}
	defer c.Close()
	summary.Key, summary.LeftOut, summary.Warnings = c.Key, c.LeftOut, c.Warnings
	summary.Terms = c.Terms()
	summary.Terms.Source = sources
	o := compareOutput{jobRun: run, result: c, opts: opts, summary: summary}
	return o.write(ctx, out, resources)
}

func addresses(inputs []reconcile.Input, spell func(string) string) string {
	var all []string
	for _, in := range inputs {
		all = append(all, spell(in.Dataset.String()))
	}
	return strings.Join(all, ", ")
}

func (r *Runner) explainCompare(ctx context.Context, job *config.Job) []reconcile.Explanation {
	run := r.newJobRun(job, nil)
	defer run.close()
	op, out, err := run.openOperation()
	if err != nil {
		return []reconcile.Explanation{{Name: job.Name, Err: err}}
	}
	plan := op.Explain(ctx, tuning(job, Options{}))
	e := reconcile.Explanation{
		Strategy: reconcile.Scan, Why: "compare reads every dataset whole",
		Key: plan.Key, LeftOut: plan.LeftOut, Warnings: plan.Warnings, Err: plan.Err,
	}
	e.Name, e.Source = job.Name, addresses(op.Inputs, strings.Clone)
	e.Target = cmp.Or(out.file.Path, out.table.name, string(op.Mode))
	return []reconcile.Explanation{e}
}

// openOperation returns the compare job's operation with its datasets opened, and the location of its output.
func (run *jobRun) openOperation() (op reconcile.Operation, out location, err error) {
	op, locations, out, err := run.buildOperation(run.job)
	op.Where = run.job.Where
	for n := 0; err == nil && n < len(locations); n++ {
		op.Inputs[n], err = run.input(locations[n], sharedReadOptions(run.job.Pair))
	}
	return op, out, err
}

func (r *Runner) validateCompare(job *config.Job) error {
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
	_, locations, _, err := r.buildOperation(job)
	if err != nil {
		return config.Under("compare", err)
	}
	return checkFileSettings(sharedReadOptions(job.Pair), locations...)
}

// buildOperation checks a compare job without opening anything. It returns the operation, whose inputs are still
// empty, the locations of those inputs, and the location of the output.
func (r *Runner) buildOperation(
	job *config.Job,
) (op reconcile.Operation, locations []location, out location, err error) {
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
	op.Rules, rulesErr = rules(job.Pair)
	op.PreferLast, preferErr = parseChoice(cmp.Or(c.Prefer, "first"), map[string]bool{"first": false, "last": true})
	missingKey := cmp.Or(c.MissingKey, "error")
	op.SkipMissingKeys, missingKeyErr = parseChoice(missingKey, map[string]bool{"error": false, "skip": true})
	err = cmp.Or(rulesErr, config.Under("prefer", preferErr), config.Under("missing_key", missingKeyErr),
		op.Validate(spelling(job)))
	if err != nil {
		return op, nil, out, err
	}
	if c.Conflicts != "" && op.Mode != reconcile.ModeMerge {
		return op, nil, out, config.Under("conflicts", fmt.Errorf("is for mode merge, not %s", op.Mode))
	}
	tables := 0
	for _, dataset := range c.Datasets {
		loc, err := r.locate(dataset, job.Dir)
		if err == nil && loc.isDatabase() {
			err = errors.New("a database is no dataset: name a table after a #")
		}
		if err != nil {
			return op, nil, out, config.Under("datasets", err)
		}
		locations = append(locations, loc)
		if !loc.isFile() {
			tables++
		}
	}
	if job.Where != "" && tables == 0 {
		return op, nil, out, config.Under("where", errors.New("filters tables, and every dataset is a file"))
	}
	out, err = r.locateOutput(job)
	op.Stored = out.table.name != ""
	return op, locations, out, err
}
