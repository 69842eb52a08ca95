package job

import "github.com/reconcile/reconcile/config"

// PairsTables reports whether a job compares whole databases. Any other job has one pair, which has the job's name.
func (r *Runner) PairsTables(job *config.Job) bool {
	if job.Compare != nil {
		return false
	}
	source, target, err := r.locateSides(job)
	return err == nil && source.isDatabase() && target.isDatabase()
}
