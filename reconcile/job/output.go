package job

import (
	"context"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/members"
	"github.com/reconcile/reconcile/reconcile/report"
)

// runToFile runs a job that has an out file.
func (r *Runner) runToFile(ctx context.Context, job *config.Job, opts Options) *reconcile.Result {
	format, err := report.ChooseFormat(job.Format, string(job.Out))
	if err == nil {
		err = r.ProtectInputs(string(job.Out), job)
	}
	if err != nil {
		return Failed(job.Name, config.Under("out", err))
	}
	file, err := r.Encoders.CreateFile(string(job.Out))
	if err != nil {
		return Failed(job.Name, config.Under("out", err))
	}
	defer file.Close()

	if format == report.SQL {
		opts.Script = file
	}
	opts.Limit = report.WiderLimit(opts.Limit, format.Limit())
	result := r.run(ctx, job, opts)
	style := report.Style{Format: format, Raw: job.Raw, Encoders: r.Encoders}
	if err := style.Save(ctx, file, Section(job, result)); err != nil {
		result.Pairs = append(result.Pairs, Failed(job.Name, config.Under("out", err)).Pairs...)
	}
	return result
}

// Section returns a job's result as a part of a report.
func Section(job *config.Job, result *reconcile.Result) report.Section {
	asked := func(word string) bool { return slices.Contains(job.Which, word) }
	return report.Section{
		Job: job.Name, Result: result, Unlimited: job.Limit != nil,
		NoLeft:  asked("right_only") && !asked("left_only") && !asked("changed"),
		NoRight: asked("left_only") && !asked("right_only") && !asked("changed"),
	}
}

// ProtectInputs fails if writing to path would replace a file that a job reads, under whatever name.
func (r *Runner) ProtectInputs(path string, jobs ...*config.Job) error {
	for _, job := range jobs {
		for _, m := range append(r.samples(job), members.Member{Config: r.Config, Job: job}) {
			if err := address.ProtectInputs(m.Config, m.Job, path); err != nil {
				return err
			}
		}
	}
	return nil
}
