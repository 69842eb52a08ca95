package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/compare"
	"github.com/reconcile/reconcile/reconcile/job/internal/open"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/job/internal/statedir"
	"github.com/reconcile/reconcile/reconcile/job/internal/tables"
	"github.com/reconcile/reconcile/reconcile/state"
)

// jobRun is one run of a job, or of one of its members.
type jobRun struct {
	*Runner
	job     *config.Job
	opts    Options
	started time.Time
	// The members of a job share the pools of its datasets.
	datasets open.Datasets
	state    statedir.Folder
	// memberTargets is [globs.Globs.MemberTargets].
	memberTargets func(context.Context) []open.Described
}

func (r *Runner) newJobRun(job *config.Job, opts Options) *jobRun {
	pools := &open.Pools{Open: r.OpenDatabase, Job: job, Dir: r.Config.Dir, GivesWay: true, Meter: opts.Meter}
	if r.Trace != nil {
		pools.Tracer = open.NewTracer(r.Config, job, func(s dataset.Statement) { r.Trace(job.Name, s) })
	}
	return &jobRun{
		Runner: r, job: job, opts: opts, started: time.Now(),
		datasets: open.Datasets{Pools: pools, OpenFile: r.OpenFile, Config: r.Config, Job: job},
		state: statedir.Folder{
			Dir: string(r.Config.State), Job: job.Name, CreateFile: r.Encoders.CreateFile,
			ReadOnly: opts.DryRun || opts.Aside,
		},
	}
}

// withConfig returns the runner for the configuration of one member.
func (r *Runner) withConfig(cfg *config.Config) *Runner {
	runner := *r
	runner.Config = cfg
	return &runner
}

func (run *jobRun) close() { run.datasets.Pools.Close() }

// runPairs compares the pairs of a job without for_each.
func (run *jobRun) runPairs(ctx context.Context) *reconcile.Result {
	opened, err := run.openPairs(ctx)
	if err != nil {
		name, _ := run.Name(run.job.SourceList()[0], run.job.Dir) // If the address is bad, err already says so.
		return Failed(cmp.Or(run.job.Name, name), cmp.Or(context.Cause(ctx), err))
	}
	pairs := run.opts.prepare(&opened)
	result := run.withMarks(func(store *state.Store) *reconcile.Result {
		assignSlots(store, "", pairs, 1)
		return reconcile.Run(ctx, pairs, run.tuning())
	})
	suggestShortcuts(run.job, pairs, result)
	if run.opts.Concluded != nil {
		run.opts.Concluded(result)
	}
	result.Pairs, result.LeftOut = append(result.Pairs, failedPairs(opened.Failures)...), opened.LeftOut
	return result
}

// prepare returns the pairs to compare, with the options that depend on their names. It adds those that are
// refused to the failures.
func (opts Options) prepare(opened *tables.Pairing) []reconcile.Pair {
	var pairs []reconcile.Pair
	for _, pair := range opened.Pairs {
		if err := opts.Refused[pair.Name]; err != nil {
			opened.Failures = append(opened.Failures, tables.Failure{Name: pair.Name, Err: err})
		} else {
			pairs = append(pairs, pair)
		}
	}
	pairs = opts.Review.apply(pairs)
	for _, pair := range pairs {
		if opts.Paired != nil {
			opts.Paired(pair.Name)
		}
		if w := pair.Write; w != nil && opts.AppendOnly && opts.Script == nil {
			w.Update, w.Delete = false, false
		}
	}
	return pairs
}

func (run *jobRun) compareJob() compare.Job {
	return compare.Job{
		Config: run.Config, Datasets: run.datasets, Tuning: run.tuning(),
		CreateRecords: run.CreateFile, CreateFile: run.Encoders.CreateFile,
		DryRun: run.opts.DryRun, Print: run.opts.Print,
	}
}

func (run *jobRun) tuning() reconcile.Tuning {
	job, opts := run.job, run.opts
	tuning := reconcile.Tuning{
		Workers: job.Workers, Memory: int64(job.Memory), TempDir: string(job.TempDir),
		MaxRowsPerSecond: job.MaxRowsPerSecond, Meter: opts.Meter, Spelling: settings.Spelling(job),
	}
	// A script must be whole, and a run without a checkpoint could not be resumed.
	if opts.Script == nil && (!opts.Aside || opts.Checkpoint != "") {
		tuning.MaxRuntime = job.MaxRuntime
	}
	return tuning
}

// stamp completes the terms of a run's result with what only the job knows.
func (run *jobRun) stamp(result *reconcile.Result) *reconcile.Result {
	result.Version, result.Started, result.Finished = run.Version, run.started, time.Now()
	source, target, err := address.Sides(run.Config, run.job)
	if err != nil || run.job.Compare != nil || run.job.ForEach != nil {
		return result
	}
	var zones []string
	source.Name, target.Name = "source", "target"
	for _, loc := range slices.Concat(source.Parts, []address.Location{source, target}) {
		if zone := loc.Connection.Timezone.Location; zone != nil {
			zones = append(zones, fmt.Sprint(loc.Name, ": ", zone))
		}
	}
	for _, pair := range result.Pairs {
		terms := &pair.Terms
		if terms.Source == "" && terms.Target == "" { // The job failed before it had a pair.
			terms.Source, terms.Target = run.datasets.Address(source), run.datasets.Address(target)
		}
		terms.Source, terms.Target, terms.Zones = address.Absolute(terms.Source), address.Absolute(terms.Target), zones
	}
	return result
}
