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

// runCompare gives one pair, whose status is equal unless the job failed.
func (r *Runner) runCompare(ctx context.Context, job *config.Job, opts Options) *reconcile.Result {
	s := r.session(job)
	defer s.close()
	start := time.Now()
	result := &reconcile.PairResult{Summary: reconcile.NewSummary(cmp.Or(job.Name, "compare"))}
	result.Status, result.Strategy, result.Key = reconcile.StatusEqual, reconcile.Scan, job.Compare.On
	if err := s.compare(ctx, opts, &result.Summary); err != nil {
		result.Status, result.Err, result.Error = reconcile.StatusError, err, err.Error()
	}
	result.Seconds = time.Since(start).Seconds()
	return &reconcile.Result{Pairs: []*reconcile.PairResult{result}}
}

func (s *session) compare(ctx context.Context, opts Options, summary *reconcile.Summary) error {
	op, out, err := s.openOperation()
	if err != nil {
		return err
	}
	summary.Source, summary.Target = addresses(op.Inputs), out.file.Path
	limits := tuning(s.job, opts)
	if op.Stored {
		limits.Memory = cmp.Or(limits.Memory, reconcile.DefaultMemory) / 2 // The append has the other half.
	}
	c, err := reconcile.Combine(ctx, op, limits)
	if err != nil {
		return err
	}
	defer c.Close()
	summary.Key, summary.LeftOut, summary.Warnings = c.Key, c.LeftOut, c.Warnings
	d := delivery{session: s, result: c, opts: opts, summary: summary}
	return d.deliver(ctx, out, limits)
}

func addresses(inputs []reconcile.Input) string {
	var all []string
	for _, in := range inputs {
		all = append(all, in.Dataset.String())
	}
	return strings.Join(all, ", ")
}

func (r *Runner) explainCompare(ctx context.Context, job *config.Job) []reconcile.Explanation {
	s := r.session(job)
	defer s.close()
	op, out, err := s.openOperation()
	if err != nil {
		return []reconcile.Explanation{{Name: job.Name, Err: err}}
	}
	plan := op.Explain(ctx, tuning(job, Options{}))
	e := reconcile.Explanation{
		Strategy: reconcile.Scan, Why: "compare reads every dataset whole",
		Key: plan.Key, LeftOut: plan.LeftOut, Warnings: plan.Warnings, Err: plan.Err,
	}
	e.Name, e.Source, e.Target = job.Name, addresses(op.Inputs), cmp.Or(out.file.Path, out.table.name, string(op.Mode))
	return []reconcile.Explanation{e}
}

// openOperation returns the session's job with its datasets opened, and the place for its result.
func (s *session) openOperation() (op reconcile.Operation, out place, err error) {
	op, places, out, err := s.operation(s.job)
	op.Where = s.job.Where
	for n := 0; err == nil && n < len(places); n++ {
		op.Inputs[n], err = s.input(places[n], reading(s.job.Pair))
	}
	return op, out, err
}

func (r *Runner) validateCompare(job *config.Job) error {
	for key, set := range map[string]bool{
		"key": job.Key != nil, "out": job.Out != "", "source_where": job.SourceWhere != "", "target_where": job.TargetWhere != "",
		"tables": job.Tables != nil, "overrides": job.Overrides != nil, "fail_on": job.FailOn != nil, "which": job.Which != nil,
		"since": job.Since.Column != "",
	} {
		if set {
			return config.Under(key, errors.New(`is for a source and a target; "compare" has its own "on" and "out"`))
		}
	}
	_, places, _, err := r.operation(job)
	if err != nil {
		return config.Under("compare", err)
	}
	return checkFileSettings(reading(job.Pair), places...)
}

// operation checks a compare job without opening anything. It returns the
// operation with empty inputs, the places of its datasets and that of its result.
func (r *Runner) operation(job *config.Job) (op reconcile.Operation, places []place, out place, err error) {
	c := job.Compare
	op = reconcile.Operation{
		Mode: reconcile.Mode(
			cmp.Or(c.Mode, string(reconcile.ModeDiff)),
		),
		Inputs:     make([]reconcile.Input, len(c.Datasets)),
		Key:        c.On,
		Columns:    job.Columns,
		Ignore:     job.Ignore,
		Fields:     c.CompareFields,
		Newest:     c.Newest,
		RequireAll: c.RequireAll,
	}
	var faults [3]error
	op.Rules, faults[0] = rules(job.Pair)
	op.PreferLast, faults[1] = choose(cmp.Or(c.Prefer, "first"), map[string]bool{"first": false, "last": true})
	op.SkipMissingKeys, faults[2] = choose(cmp.Or(c.MissingKey, "error"), map[string]bool{"error": false, "skip": true})
	err = cmp.Or(
		faults[0],
		config.Under("prefer", faults[1]),
		config.Under("missing_key", faults[2]),
		op.Validate(spelling(job)),
	)
	if err != nil {
		return op, nil, out, err
	}
	if c.Conflicts != "" && op.Mode != reconcile.ModeMerge {
		return op, nil, out, config.Under("conflicts", fmt.Errorf("is for mode merge, not %s", op.Mode))
	}
	tables := 0
	for _, dataset := range c.Datasets {
		p, err := r.locate(dataset, job.Dir)
		if err == nil && p.whole() {
			err = errors.New("a database is no dataset: name a table after a #")
		}
		if err != nil {
			return op, nil, out, config.Under("datasets", err)
		}
		places = append(places, p)
		if !p.isFile() {
			tables++
		}
	}
	if job.Where != "" && tables == 0 {
		return op, nil, out, config.Under("where", errors.New("filters tables, and every dataset is a file"))
	}
	out, err = r.destination(job)
	op.Stored = out.table.name != ""
	return op, places, out, err
}
