package job

import (
	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/members"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
)

// What the configuration tells of a job, without connecting.

// Name returns the name by which results and flags refer to a dataset. Its relative paths start at dir.
func (r *Runner) Name(dataset config.Dataset, dir string) (string, error) {
	loc, err := address.Locate(r.Config, dataset, dir)
	return loc.Name, err
}

// NeedsConfig reports whether an address from the command line is neither a URL nor a file, and so may be a name.
func NeedsConfig(dataset config.Dataset) bool {
	return address.NeedsConfig(dataset)
}

// PairsTables reports whether a job compares whole databases. Any other job has one pair, which has the job's name, or
// one for each member.
func (r *Runner) PairsTables(job *config.Job) bool {
	cfg, job := r.sampleOf(job)
	if job.Compare != nil {
		return false
	}
	source, target, err := address.Sides(cfg, job)
	return err == nil && source.IsDatabase() && target.IsDatabase()
}

// TargetIsWritable reports whether a job's target is a table or a database, and not a file or a query.
func (r *Runner) TargetIsWritable(job *config.Job) bool {
	cfg, job := r.sampleOf(job)
	target, err := address.Locate(cfg, job.Target, job.Dir)
	return err == nil && !target.IsFile() && target.Query == ""
}

// Masks returns the globs of the columns that a job masks, by the glob of the tables that they apply to. It has none
// for an unknown job.
func (r *Runner) Masks(name string) map[string][]string {
	if job := r.Config.Jobs[name]; job != nil {
		return settings.Masks(r.Config, job)
	}
	return nil
}

// samples returns those of the [members.Samples] of a job that could run. A job without for_each has none.
func (r *Runner) samples(job *config.Job) []members.Member {
	if job.ForEach == nil {
		return nil
	}
	samples, _ := members.Samples(r.Config, job) // Validation reports any error.
	return members.Runnable(samples)
}

// sampleOf returns a job that has the shape of the given one, and its configuration: itself, or else its first member.
func (r *Runner) sampleOf(job *config.Job) (*config.Config, *config.Job) {
	if samples := r.samples(job); len(samples) > 0 {
		return samples[0].Config, samples[0].Job
	}
	return r.Config, job
}
