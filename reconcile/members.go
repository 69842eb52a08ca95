package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/sharing"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// Member is one of many like sets of pairs, such as the tables of one tenant.
type Member struct {
	// Name is the [Summary.Member] of its pairs.
	Name string
	// Pairs is called when the member's turn comes, beside that of other members. It returns none for a member that
	// cannot run or is left out, whose rows in a shared target are still kept from the others' writes.
	Pairs func(context.Context) []Pair
	Sharing
}

// memberRun is the state of one member.
type memberRun struct {
	Member
	runs []*pairRun
	// done is set for a member that had nothing to wait for and nothing to write.
	done bool
}

// RunEach is [Run] for the pairs of many members. It takes a few members at a time, so that few databases need be
// connected at once. Those with rows to read again or to write wait for the rest, so that they all settle together
// and no row is changed before it is known which members share a target.
func RunEach(ctx context.Context, members []Member, tuning Tuning) *Result {
	started, env := time.Now(), resources.New(tuning)
	env.Meter.Begin("comparing", 0)
	all := eachMember(ctx, env, members, func(env *resources.Set, m *memberRun) {
		runPhase(ctx, env, m.runs, (*pairRun).compare)
		m.done = !slices.ContainsFunc(m.runs, (*pairRun).hasMoreToDo)
		if m.done {
			m.finishEarly(ctx, env.WithoutProgress())
		}
	})
	var runs, waiting []*pairRun
	for _, m := range all {
		runs = append(runs, m.runs...)
		if !m.done {
			waiting = append(waiting, m.runs...)
		}
	}
	settleAll(ctx, env, waiting)
	checkHierarchies(ctx, waiting)
	checkSharing(ctx, env, all, runs, (*pairRun).checkSharedRows)
	first, later := divideByCreation(waiting)
	repairAll(ctx, env, first)
	if len(later) > 0 {
		for _, p := range later {
			p.restart()
		}
		compareAll(ctx, env, later)
		checkSharing(ctx, env, all, later, (*pairRun).checkSharedRows)
		repairAll(ctx, env, later)
	}
	confirmAll(ctx, env, waiting)
	compareStructures(ctx, env, waiting)
	return concludeAll(ctx, runs, started)
}

// finishEarly completes a member while it is still connected. A table that was altered meanwhile is compared again,
// and may then have rows to write, so such a member waits after all.
func (m *memberRun) finishEarly(ctx context.Context, env *resources.Set) {
	settleOnce(ctx, env, m.runs)
	altered := func(p *pairRun) bool { return errors.Is(p.task.Err, errAlteredTable) }
	m.done = !slices.ContainsFunc(m.runs, altered)
	if m.done {
		checkHierarchies(ctx, m.runs)
		repairAll(ctx, env, m.runs)
		compareStructures(ctx, env, m.runs)
	}
}

// ExplainEach is [Explain] for the pairs of many members.
func ExplainEach(ctx context.Context, members []Member, tuning Tuning) []Explanation {
	env := resources.New(tuning)
	all := eachMember(ctx, env, members, func(env *resources.Set, m *memberRun) {
		runPhase(ctx, env, m.runs, (*pairRun).plan)
		runPhase(ctx, env, m.runs, (*pairRun).probe)
	})
	var runs []*pairRun
	for _, m := range all {
		runs = append(runs, m.runs...)
	}
	checkSharing(ctx, env, all, runs, func(_ *pairRun, ctx context.Context, shared *sharing.Pair) error {
		return shared.CheckDivision(ctx)
	})
	return explainAll(runs)
}

// checkSharing makes a check of some pairs, against the targets of all the members as they are planned now.
func checkSharing(
	ctx context.Context, env *resources.Set, all []*memberRun, runs []*pairRun,
	check func(*pairRun, context.Context, *sharing.Pair) error,
) {
	members, shared := make([]*sharing.Member, len(all)), map[*pairRun]*sharing.Pair{}
	for i, m := range all {
		members[i] = &sharing.Member{Name: m.Name, Sharing: m.Sharing}
		for _, p := range m.runs {
			shared[p] = &sharing.Pair{
				Comparison: p.comparison, Failed: p.task.Err != nil, Deletes: p.deletes(), Updates: p.updates(),
			}
			members[i].Pairs = append(members[i].Pairs, shared[p])
		}
	}
	sharing.Survey(members)
	runPhase(ctx, env, runs, func(p *pairRun, ctx context.Context) error { return check(p, ctx, shared[p]) })
}

func (p *pairRun) checkSharedRows(ctx context.Context, shared *sharing.Pair) error {
	warning, err := shared.CheckFindings(ctx)
	if warning != "" {
		p.warn(warning)
	}
	return err
}

// eachMember opens the members and calls visit for each, several at a time. The run's workers are divided among them.
func eachMember(
	ctx context.Context, env *resources.Set, members []Member, visit func(*resources.Set, *memberRun),
) []*memberRun {
	all := make([]*memberRun, len(members))
	for i, member := range members {
		all[i] = &memberRun{Member: member}
	}
	share := *env
	share.Pairs = max(env.Pairs/max(len(members), 1), 1)
	work.ForEach(all, env.Pairs, func(m *memberRun) {
		m.runs = newPairRuns(env, m.Pairs(ctx))
		for _, p := range m.runs {
			p.member = m.Name
		}
		visit(&share, m)
	})
	return all
}

// hasMoreToDo reports whether a pair that has had its first reading is to read rows again, or may write.
func (p *pairRun) hasMoreToDo() bool {
	if p.task.Err != nil {
		return false
	}
	found := p.comparison.Amounts()
	return p.comparison.NeedsRecheck() || p.creates() || p.repair != nil && found.Total() > found.Schema
}

var errCreatedByScript = errors.New("the script creates the target for another member: apply it, and make a second")

// divideByCreation sets apart the pairs whose absent target an earlier pair is going to create.
func divideByCreation(runs []*pairRun) (first, later []*pairRun) {
	created := map[string]bool{}
	for _, p := range runs {
		target := address(p.pair.Target)
		switch {
		case !p.creates() || !created[target] || p.pair.Write.DryRun && p.pair.Write.Script == nil:
			first, created[target] = append(first, p), created[target] || p.creates()
		case p.pair.Write.Script != nil:
			p.task.Err = errCreatedByScript
		default:
			later = append(later, p)
		}
	}
	return first, later
}
