package job

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/state"
)

// chosenMembers lists the job's members, and marks as skipped those that [Options.Members] leaves out.
func (run *jobRun) chosenMembers(ctx context.Context, opts Options) ([]member, error) {
	members, err := run.members(ctx)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.name
	}
	if names, err = pickNames(names, opts.Members, "member"); err != nil {
		return nil, err
	}
	databases := map[string]bool{}
	for i, m := range members {
		// A glob might match one of the members that could not be listed.
		unlisted := len(m.values) < len(run.job.ForEach) && slices.ContainsFunc(opts.Members, hasWildcard)
		members[i].skipped = !slices.Contains(names, m.name) && !unlisted || !opts.Review.covers(m.name)
		if database := m.footprint("").database; !members[i].skipped && database != "" {
			databases[database] = true
		}
	}
	if opts.Script != nil && len(databases) > 1 {
		return nil, errors.New(
			`a script is for one database, and the members have several: use "diff --job" with --member`)
	}
	return members, nil
}

// openMembers describes the members to package reconcile. Each one's pairs pass through prepare once they are opened.
func (run *jobRun) openMembers(
	members []member, opts Options, prepare func(member, []reconcile.Pair) []reconcile.Pair,
) []reconcile.Member {
	describe, described := run.describeSharing(run.job), make([]reconcile.Member, len(members))
	byName := map[string]member{}
	for i := range members {
		m := &members[i]
		described[i], byName[m.name] = describe(*m), *m
		claims := &claimant{member: *m, unlisted: len(m.values) < len(run.job.ForEach)}
		described[i].Claim = func(ctx context.Context, other string, table reconcile.Schema) *reconcile.Claim {
			return claims.claim(ctx, byName[other], table)
		}
		described[i].Pairs = func(ctx context.Context) []reconcile.Pair {
			if m.err != nil || m.skipped {
				return nil
			}
			pairs, err := m.pairs(ctx, opts)
			if err != nil {
				m.err = cmp.Or(context.Cause(ctx), err)
				return nil
			}
			for n, pair := range pairs {
				if pairs[n].Name = m.name; pair.OneOfMany {
					pairs[n].Name = m.name + "/" + pair.Name
				}
			}
			return prepare(*m, pairs)
		}
	}
	return described
}

// failures returns a pair for whatever of a member could not be compared.
func (m member) failures() (failed []*reconcile.PairResult) {
	switch {
	case m.skipped:
	case m.err != nil:
		failed = Failed(m.name, m.err).Pairs
	default:
		for _, pair := range m.failed {
			failed = append(failed, Failed(m.name+"/"+pair.Name, pair.Err).Pairs...)
		}
	}
	return failed
}

// runMembers is [Runner.runPairs] for a job with for_each.
func (run *jobRun) runMembers(ctx context.Context, opts Options) *reconcile.Result {
	members, err := run.chosenMembers(ctx, opts)
	if err != nil {
		return run.stamp(Failed(run.job.Name, err))
	}
	result := run.withState(opts, func(store *state.Store) *reconcile.Result {
		forgetFormerMembers(store, members)
		described := run.openMembers(members, opts, func(m member, pairs []reconcile.Pair) []reconcile.Pair {
			pairs = opts.prepare(pairs)
			assignSlots(store, m.name+"/", pairs, len(members))
			return pairs
		})
		return reconcile.RunEach(ctx, described, tuning(run.job, opts))
	})
	if opts.Concluded != nil {
		opts.Concluded(result)
	}

	byMember := map[string][]*reconcile.PairResult{}
	for _, pair := range result.Pairs {
		byMember[pair.Member] = append(byMember[pair.Member], pair)
	}
	result.Pairs = nil
	for _, m := range members {
		own := &reconcile.Result{Pairs: append(byMember[m.name], m.failures()...)}
		for _, pair := range own.Pairs {
			pair.Member = m.name
		}
		if m.jobRun != nil {
			m.stamp(own)
		}
		result.Pairs = append(result.Pairs, own.Pairs...)
	}
	result.Pairs, result.LeftOut = append(result.Pairs, byMember[""]...), leftOutOfAny(members)
	result.LeftOut = append(result.LeftOut, run.vanishedMembers(members, opts)...)
	return run.stamp(result)
}

// vanishedMembers lists those that the last run had, and remembers this run's. A tenant that is dropped, or that the
// account can no longer see, would otherwise leave the job in silence.
func (run *jobRun) vanishedMembers(members []member, opts Options) (vanished []reconcile.Omission) {
	path := run.globPath("for_each:")
	if path == "" {
		return nil
	}
	stored, _ := os.ReadFile(path) // Without the file, as on a first run, there is nothing to miss.
	before, now := state.ParseGlob(stored), state.Glob{}
	for _, m := range members {
		if len(m.values) < len(run.job.ForEach) {
			return nil // Some could not be listed, which is reported.
		}
		now.Members = append(now.Members, m.name)
	}
	for _, name := range before.Vanished(now) {
		vanished = append(vanished, reconcile.Omission{Name: name, Kind: "vanished member"})
	}
	if !opts.DryRun && !opts.Aside && !before.Equal(now) {
		_ = run.saveState(path, now.Document()) // The next run then says the same again.
	}
	return vanished
}

// forgetFormerMembers drops the marks of the members that the job no longer has. Those that fail keep theirs.
func forgetFormerMembers(store *state.Store, members []member) {
	if store == nil {
		return
	}
	store.Forget(func(pair string) bool {
		return !slices.ContainsFunc(members, func(m member) bool { return isWithin(pair, m.name) })
	})
}

// isWithin reports whether a pair's name is that of a member, or of one of its tables.
func isWithin(pair, member string) bool {
	rest, found := strings.CutPrefix(pair, member)
	return found && (rest == "" || rest[0] == '/')
}

// leftOutOfAny lists, once each, the views and tables that any member leaves out.
func leftOutOfAny(members []member) (all []reconcile.Omission) {
	for _, m := range runnable(members) {
		all = append(all, m.leftOut...)
	}
	return sortOmissions(all)
}

// explainMembers is [Runner.Explain] for a job with for_each.
func (r *Runner) explainMembers(ctx context.Context, job *config.Job) ([]reconcile.Explanation, []reconcile.Omission) {
	run := r.newJobRun(job, nil)
	defer run.close()
	members, err := run.members(ctx)
	if err != nil {
		return []reconcile.Explanation{{Name: job.Name, Err: err}}, nil
	}
	var explanations []reconcile.Explanation
	if job.Compare == nil {
		unchanged := func(_ member, pairs []reconcile.Pair) []reconcile.Pair { return pairs }
		described := run.openMembers(members, Options{}, unchanged)
		explanations = reconcile.ExplainEach(ctx, described, tuning(job, Options{}))
	}
	for _, m := range members {
		for _, failed := range m.failures() {
			explanations = append(explanations, reconcile.Explanation{Name: failed.Name, Err: failed.Err})
		}
		if job.Compare != nil && m.err == nil {
			e := m.explainCompare(ctx, m.job)[0]
			e.Name = m.name
			explanations = append(explanations, e)
		}
	}
	return explanations, leftOutOfAny(members)
}

// compareMembers runs a compare job for each member in turn.
func (r *Runner) compareMembers(ctx context.Context, job *config.Job, opts Options) *reconcile.Result {
	run := r.newJobRun(job, &opts)
	defer run.close()
	members, err := run.members(ctx)
	if err != nil {
		return run.stamp(Failed(job.Name, err))
	}
	result := &reconcile.Result{}
	for _, m := range members {
		pairs := m.failures()
		if pairs == nil {
			pairs = m.runCompare(ctx, m.job, opts).Pairs
		}
		pairs[0].Name, pairs[0].Member = m.name, m.name
		result.Pairs = append(result.Pairs, pairs[0])
	}
	return run.stamp(result)
}
