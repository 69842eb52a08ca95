package job

import (
	"context"
	"errors"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
)

func (r *Runner) runCompare(_ context.Context, job *config.Job, _ Options) *reconcile.Result {
	return Failed(job.Name, errors.ErrUnsupported)
}

func (r *Runner) explainCompare(_ context.Context, job *config.Job) []reconcile.Explanation {
	return []reconcile.Explanation{{Name: job.Name, Err: errors.ErrUnsupported}}
}

func (r *Runner) validateCompare(*config.Job) error { return nil }
