package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
)

// PairsTables reports whether a job compares whole databases. Any other job has one pair, which has the job's name.
func (r *Runner) PairsTables(job *config.Job) bool {
	if job.Compare != nil {
		return false
	}
	source, target, err := r.locateSides(job)
	return err == nil && source.isDatabase() && target.isDatabase()
}

// TargetIsWritable reports whether a job's target is a table or a database, and not a file or a query.
func (r *Runner) TargetIsWritable(job *config.Job) bool {
	target, err := r.locate(job.Target, job.Dir)
	return err == nil && !target.isFile() && target.query == ""
}

// narrow keeps the pairs that some globs select, and notes the others as left out.
func (run *jobRun) narrow(ctx context.Context, pairs []reconcile.Pair, globs []string) ([]reconcile.Pair, error) {
	names := make([]string, len(pairs))
	for i, pair := range pairs {
		names[i] = pair.Name
	}
	picked, err := selectTables(names, globs)
	if err != nil {
		return nil, fmt.Errorf("among the job's tables, %w", err)
	}
	for _, name := range without(names, slices.Values(picked)) {
		run.leftOut = append(run.leftOut, reconcile.Omission{Name: name, Kind: "excluded table"})
	}
	if namesEachTable(globs) {
		run.hiddenTables = nil
	}
	pairs = slices.DeleteFunc(pairs, func(pair reconcile.Pair) bool { return !slices.Contains(picked, pair.Name) })
	narrowed := *run.job
	narrowed.Tables = globs
	return pairs, run.newJobRun(&narrowed, nil).checkExcludedPartitions(ctx, pairs)
}
