package job

import (
	"context"
	"fmt"
	"io"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/compare"
	"github.com/reconcile/reconcile/reconcile/job/internal/tables"
	"github.com/reconcile/reconcile/reconcile/report"
)

// Runner runs jobs. Its methods may be called from several goroutines at once.
type Runner struct {
	// Config holds the named connections and datasets, and the state folder.
	Config       *config.Config
	OpenDatabase func(reconcile.Connection) (reconcile.Database, error)
	OpenFile     func(reconcile.File) (reconcile.Dataset, error)
	// CreateFile creates the output file of a compare job.
	CreateFile func(path, tempDir string, columns []reconcile.Column) (reconcile.RowWriter, error)
	// Encoders write a job's report.
	Encoders report.Encoders
	// Version is the program's, for the terms of reports.
	Version string
	// Trace, if set, is told of each SQL statement that a job has run. They hold no masked value.
	Trace func(job string, statement dataset.Statement)
}

// Options belong to one run of a job.
type Options struct {
	// DryRun plans the writes but makes none, and leaves the job's out file alone.
	DryRun bool
	// AppendOnly withholds the job's updates and deletes, for want of a place to keep their undo script.
	AppendOnly bool
	// Tables, if set, picks among the tables of the job by glob. The job's settings must still suit only all of them.
	Tables []string
	// Members, if set, picks among the members of a job with for_each by glob.
	Members []string
	// Aside is for a run that does not stand for its job, as with other flags. It neither uses nor moves the job's
	// marks and checkpoint.
	Aside bool
	// Full compares every row: it drops the checkpoints, and does not go by the marks of an incremental job.
	Full bool
	// Checkpoint, if set, is the file that holds the run's checkpoint, in place of the job's own.
	Checkpoint string
	// Script, if set, receives SQL that makes the writes, and the target is left alone.
	Script io.Writer
	// Limit is the [reconcile.Pair.Limit] of a job that sets none.
	Limit int
	// Print, if set, is called to print the result of a compare job that has no "out". It must pass each conflict to
	// the function that it is given, unless that is nil.
	Print func(*reconcile.Combination, func(reconcile.Conflict) error) (reconcile.Comparison, error)
	// Meter, if set, follows the run's progress.
	Meter *reconcile.Meter
	// Review, if set, has the job's accepted differences.
	Review *Review
	// Refused has, by name, the pairs that must fail instead of being compared, and why.
	Refused map[string]error
	// Concluded, if set, is given the result of a source and a target before the job's out file is written.
	Concluded func(*reconcile.Result)
	// Paired, if set, is given the name of each pair before it is compared. Calls may overlap.
	Paired func(name string)
}

// RejectionError reports that the output table of a compare job rejected some records.
type RejectionError = compare.RejectionError

// Run runs a job and closes its connections. Whatever fails is a pair with
// [reconcile.StatusError]. The caller closes the result.
func (r *Runner) Run(ctx context.Context, job *config.Job, opts Options) *reconcile.Result {
	if err := r.Config.Unset(config.InJobs, job.Name); err != nil {
		return Failed(job.Name, err)
	}
	if job.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, job.Timeout,
			fmt.Errorf("stopped at the job's timeout of %s", job.Timeout))
		defer cancel()
	}
	if job.Out == "" || job.Compare != nil || opts.DryRun {
		return r.run(ctx, job, opts)
	}
	return r.runToFile(ctx, job, opts)
}

// run is [Runner.Run] without the job's report.
func (r *Runner) run(ctx context.Context, job *config.Job, opts Options) *reconcile.Result {
	run := r.newJobRun(job, opts)
	defer run.close()
	switch {
	case job.Compare != nil && job.ForEach != nil:
		return run.stamp(run.compareMembers(ctx))
	case job.Compare != nil:
		return run.stamp(&reconcile.Result{Pairs: []*reconcile.PairResult{run.compareJob().Run(ctx)}})
	case job.ForEach != nil:
		return run.stamp(run.runMembers(ctx))
	}
	return run.stamp(run.runPairs(ctx))
}

// Explain connects, and returns the plan for each pair of a job without comparing any row,
// and what the job leaves out of whole databases.
func (r *Runner) Explain(ctx context.Context, job *config.Job) ([]reconcile.Explanation, []reconcile.Omission) {
	if err := r.Config.Unset(config.InJobs, job.Name); err != nil {
		return []reconcile.Explanation{{Name: job.Name, Err: err}}, nil
	}
	run := r.newJobRun(job, Options{Aside: true})
	defer run.close()
	run.datasets.Pools.GivesWay = false
	switch {
	case job.ForEach != nil:
		return run.explainMembers(ctx)
	case job.Compare != nil:
		return []reconcile.Explanation{run.compareJob().Explain(ctx)}, nil
	}
	opened, err := run.openPairs(ctx)
	if err != nil {
		return []reconcile.Explanation{{Name: job.Name, Err: err}}, nil
	}
	explanations := reconcile.Explain(ctx, opened.Pairs, run.tuning())
	return append(explanations, explainFailures(opened.Failures)...), opened.LeftOut
}

// Failed returns the result of a job that could not run.
func Failed(name string, err error) *reconcile.Result {
	failed := &reconcile.PairResult{Err: err, Summary: reconcile.NewSummary(name)}
	failed.Status, failed.Error = reconcile.StatusError, err.Error()
	return &reconcile.Result{Pairs: []*reconcile.PairResult{failed}}
}

func failedPairs(failures []tables.Failure) (pairs []*reconcile.PairResult) {
	for _, failure := range failures {
		pairs = append(pairs, Failed(failure.Name, failure.Err).Pairs...)
	}
	return pairs
}

func explainFailures(failures []tables.Failure) (explanations []reconcile.Explanation) {
	for _, failure := range failures {
		explanations = append(explanations, reconcile.Explanation{Name: failure.Name, Err: failure.Err})
	}
	return explanations
}
