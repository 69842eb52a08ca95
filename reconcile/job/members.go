package job

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/members"
	"github.com/reconcile/reconcile/reconcile/job/internal/tables"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/state"
)

// memberRun is the run of one member of a job that has for_each.
type memberRun struct {
	members.Member
	// run is nil if the member's values could not be put in place.
	run *jobRun
	// skipped is set for a member that this run leaves out.
	skipped bool
	// opened is set once the member's turn has come.
	opened tables.Pairing
}

// listMembers returns the job's members as they are now, and the matches of its globs that are none.
func (run *jobRun) listMembers(ctx context.Context) ([]*memberRun, []reconcile.Omission, error) {
	listed, leftOut, err := members.List(ctx, run.Config, run.job, run.datasets.Pools)
	if err != nil {
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	run.datasets.MemberSets = members.Sets(listed)
	targets, all := members.Targets(run.datasets, listed), make([]*memberRun, len(listed))
	for i, m := range listed {
		all[i] = &memberRun{Member: m}
		if m.Job == nil {
			continue
		}
		own := *run
		own.Runner, own.job, own.datasets = run.withConfig(m.Config), m.Job, run.datasets.For(m.Job)
		own.state.Member, own.memberTargets = m.Name, targets
		all[i].run = &own
		if tracer := run.datasets.Pools.Tracer; tracer != nil {
			tracer.Add(m.Config, m.Job)
		}
	}
	return all, leftOut, nil
}

// skipMembers marks the members that the options leave out.
func (opts Options) skipMembers(all []*memberRun) error {
	names := make([]string, len(all))
	for i, m := range all {
		names[i] = m.Name
	}
	picked, err := naming.PickNames(names, opts.Members, "member")
	if err != nil {
		return err
	}
	databases := map[string]bool{}
	for _, m := range all {
		mayBePicked := m.Unlisted && slices.ContainsFunc(opts.Members, naming.HasWildcard)
		m.skipped = !slices.Contains(picked, m.Name) && !mayBePicked || !opts.Review.covers(m.Member)
		if database := m.TargetDatabase(); !m.skipped && database != "" {
			databases[database] = true
		}
	}
	if opts.Script != nil && len(databases) > 1 {
		return errors.New(`a script is for one database, and the members have several: use "diff --job" with --member`)
	}
	return nil
}

// describeMembers returns the members for package reconcile, whose pairs pass through prepare once opened.
func (run *jobRun) describeMembers(
	all []*memberRun, prepare func(*memberRun) []reconcile.Pair,
) []reconcile.Member {
	listed := make([]members.Member, len(all))
	for i, m := range all {
		listed[i] = m.Member
	}
	described := members.Describe(run.Config, run.datasets, listed)
	for i, m := range all {
		described[i].Pairs = func(ctx context.Context) []reconcile.Pair {
			if !m.open(ctx) {
				return nil
			}
			return prepare(m)
		}
	}
	return described
}

// open opens the member's pairs, and names them after it. It returns false if the member fails or is skipped.
func (m *memberRun) open(ctx context.Context) bool {
	if m.Err != nil || m.skipped {
		return false
	}
	opened, err := m.run.openPairs(ctx)
	if err != nil {
		m.Err = cmp.Or(context.Cause(ctx), err)
		return false
	}
	for i, pair := range opened.Pairs {
		opened.Pairs[i].Name = m.Name
		if pair.OneOfMany {
			opened.Pairs[i].Name += "/" + pair.Name
		}
	}
	for i, failure := range opened.Failures {
		opened.Failures[i].Name = m.Name + "/" + failure.Name
	}
	m.opened = opened
	return true
}

// failures returns whatever of the member could not be compared.
func (m *memberRun) failures() []tables.Failure {
	if m.Err != nil && !m.skipped {
		return []tables.Failure{{Name: m.Name, Err: m.Err}}
	}
	return m.opened.Failures
}

// runMembers is [jobRun.runPairs] for a job with for_each.
func (run *jobRun) runMembers(ctx context.Context) *reconcile.Result {
	all, leftOut, err := run.listMembers(ctx)
	if err == nil {
		err = run.opts.skipMembers(all)
	}
	if err != nil {
		return Failed(run.job.Name, err)
	}
	result := run.withMarks(func(store *state.Store) *reconcile.Result {
		forgetFormerMembers(store, all)
		described := run.describeMembers(all, func(m *memberRun) []reconcile.Pair {
			pairs := run.opts.prepare(&m.opened)
			assignSlots(store, m.Name+"/", pairs, len(all))
			return pairs
		})
		return reconcile.RunEach(ctx, described, run.tuning())
	})
	if run.opts.Concluded != nil {
		run.opts.Concluded(result)
	}

	byMember := map[string][]*reconcile.PairResult{}
	for _, pair := range result.Pairs {
		byMember[pair.Member] = append(byMember[pair.Member], pair)
	}
	result.Pairs = nil
	for _, m := range all {
		own := &reconcile.Result{Pairs: append(byMember[m.Name], failedPairs(m.failures())...)}
		for _, pair := range own.Pairs {
			pair.Member = m.Name
		}
		if m.run != nil {
			m.run.stamp(own)
		}
		result.Pairs = append(result.Pairs, own.Pairs...)
	}
	result.Pairs = append(result.Pairs, byMember[""]...)
	result.LeftOut = slices.Concat(leftOutOfAny(all), leftOut, run.vanishedMembers(all))
	return result
}

// vanishedMembers lists those that the last run had, and remembers this run's. A tenant that is dropped, or that the
// account can no longer see, would otherwise leave the job in silence.
func (run *jobRun) vanishedMembers(all []*memberRun) (vanished []reconcile.Omission) {
	var now state.Glob
	for _, m := range all {
		if m.Unlisted {
			return nil // That is reported as a failure.
		}
		if m.Job != nil {
			now.Matches = append(now.Matches, m.Name)
		}
	}
	record := run.state.Members()
	for _, name := range record.Last.Vanished(now) {
		vanished = append(vanished, reconcile.Omission{Name: name, Kind: "vanished member"})
	}
	_ = record.Save(now) // The next run then says the same again.
	return vanished
}

// forgetFormerMembers drops the marks of the members that the job no longer has. Those that fail keep theirs.
func forgetFormerMembers(store *state.Store, all []*memberRun) {
	if store != nil {
		store.Forget(func(pair string) bool {
			return !slices.ContainsFunc(all, func(m *memberRun) bool { return m.Owns(pair) })
		})
	}
}

// leftOutOfAny lists, once each, the views and tables that any member leaves out.
func leftOutOfAny(all []*memberRun) (leftOut []reconcile.Omission) {
	for _, m := range all {
		leftOut = append(leftOut, m.opened.LeftOut...)
	}
	return tables.SortOmissions(leftOut)
}

// explainMembers is [Runner.Explain] for a job with for_each.
func (run *jobRun) explainMembers(ctx context.Context) ([]reconcile.Explanation, []reconcile.Omission) {
	all, leftOut, err := run.listMembers(ctx)
	if err != nil {
		return []reconcile.Explanation{{Name: run.job.Name, Err: err}}, nil
	}
	var explanations []reconcile.Explanation
	if run.job.Compare == nil {
		described := run.describeMembers(all, func(m *memberRun) []reconcile.Pair { return m.opened.Pairs })
		explanations = reconcile.ExplainEach(ctx, described, run.tuning())
	}
	for _, m := range all {
		explanations = append(explanations, explainFailures(m.failures())...)
		if run.job.Compare != nil && m.Err == nil {
			e := m.run.compareJob().Explain(ctx)
			e.Name = m.Name
			explanations = append(explanations, e)
		}
	}
	return explanations, append(leftOutOfAny(all), leftOut...)
}

// compareMembers runs a compare job for each member in turn.
func (run *jobRun) compareMembers(ctx context.Context) *reconcile.Result {
	all, _, err := run.listMembers(ctx)
	if err != nil {
		return Failed(run.job.Name, err)
	}
	result := &reconcile.Result{}
	for _, m := range all {
		pairs := failedPairs(m.failures())
		if pairs == nil {
			pairs = append(pairs, m.run.compareJob().Run(ctx))
		}
		pairs[0].Name, pairs[0].Member = m.Name, m.Name
		result.Pairs = append(result.Pairs, pairs[0])
	}
	return result
}
