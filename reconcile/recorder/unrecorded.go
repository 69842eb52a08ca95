package recorder

import (
	"context"
	"fmt"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/value"
)

// RunAside runs a variant of a job, such as one with other flags. It is not recorded and alerts nobody. If it may
// write, it waits for the job's other runs, and they for it.
func (r *Recorder) RunAside(ctx context.Context, j *config.Job, options job.Options) *reconcile.Result {
	if j.Write != nil && !options.DryRun && options.Script == nil {
		unlock, err := r.Store.LockJob(ctx, j.Name, func() { r.logWait(j.Name) })
		if err != nil {
			return job.Failed(j.Name, err)
		}
		defer unlock()
	}
	return r.execute(ctx, j, options, nil)
}

// Inspect compares some pairs of a job as they are now: only the given keys of each, or all of it if they are nil.
// It writes and records nothing. The caller closes the result.
func (r *Recorder) Inspect(
	ctx context.Context, j *config.Job, only map[string][]value.Cells,
) (*reconcile.Result, error) {
	if j.Compare != nil {
		return nil, fmt.Errorf(`%s is a "compare" job, which has no source and target`, j.Name)
	}
	result := r.execute(ctx, j, job.Options{DryRun: true, Aside: true}, only)
	for _, pair := range result.Pairs {
		_, asked := only[pair.Name]
		if pair.Status == reconcile.StatusError && (asked || len(result.Pairs) == 1) {
			result.Close()
			return nil, fmt.Errorf("cannot read the rows of %s: %w", pair.Name, pair.Err)
		}
	}
	return result, nil
}

// execute runs the job with its accepted differences. Without those it could overwrite them, so it does not run.
// only is [job.Review.Only].
func (r *Recorder) execute(
	ctx context.Context, j *config.Job, options job.Options, only map[string][]value.Cells,
) (result *reconcile.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Error("the job panicked", zap.String("job", j.Name), zap.Stack("stack"))
			result = job.Failed(j.Name, fmt.Errorf("internal error: %v", cause))
		}
	}()
	salt, accepted, err := r.Store.Accepted(ctx, j.Name)
	if err != nil {
		return job.Failed(j.Name, fmt.Errorf("state folder: read the accepted differences: %w", err))
	}
	options.Review = &job.Review{Salt: salt, Accepted: accepted, Only: only}
	return r.Runner.Run(ctx, j, options)
}
