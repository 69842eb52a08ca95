package job

import "github.com/reconcile/reconcile/config"

// PairsTables reports whether a job compares whole databases. Any other job has one pair, which has the job's name, or
// one for each member.
func (r *Runner) PairsTables(job *config.Job) bool {
	r, job = r.sampleOf(job)
	if job.Compare != nil {
		return false
	}
	source, target, err := r.locateSides(job)
	return err == nil && source.isDatabase() && target.isDatabase()
}

// TargetIsWritable reports whether a job's target is a table or a database, and not a file or a query.
func (r *Runner) TargetIsWritable(job *config.Job) bool {
	r, job = r.sampleOf(job)
	target, err := r.locate(job.Target, job.Dir)
	return err == nil && !target.isFile() && target.query == ""
}
