package members

import (
	"context"
	"slices"
	"sync"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/open"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// Describe tells package reconcile how the members of a job share their targets. The caller adds their pairs.
func Describe(cfg *config.Config, datasets open.Datasets, all []Member) []reconcile.Member {
	samples := possible(cfg, datasets.Job)
	dividedByFilter := func(override string) bool {
		return !repeats(samples, func(m Member) footprint {
			f := m.footprint(override)
			return footprint{target: f.target, filter: f.filter}
		})
	}
	needsConstant := !dividedByFilter("") &&
		!slices.ContainsFunc(naming.GlobsFirst(datasets.Job.Overrides), dividedByFilter)
	constants := varyingConstants(Runnable(samples))

	described, byName := make([]reconcile.Member, len(all)), map[string]Member{}
	for i, m := range all {
		byName[m.Name] = m
		finder := &targetFinder{Member: m, datasets: datasets.For(m.Job)}
		described[i].Name = m.Name
		described[i].Sharing = reconcile.Sharing{
			NeedsConstant: needsConstant, Constants: constants,
			Claim: func(ctx context.Context, other string, table reconcile.Schema) *reconcile.Claim {
				return finder.claim(ctx, byName[other], table)
			},
		}
	}
	return described
}

// Targets returns a function that gives the target tables of all the members. It describes them on its first call.
func Targets(datasets open.Datasets, all []Member) func(context.Context) []open.Described {
	var once sync.Once
	var targets []open.Described
	return func(ctx context.Context) []open.Described {
		once.Do(func() {
			for _, m := range Runnable(all) {
				target, err := address.Locate(m.Config, m.Job.Target, m.Job.Dir)
				if err == nil && target.Table.Name != "" {
					schema, err := datasets.For(m.Job).Describe(ctx, target)
					targets = append(targets, open.Described{Location: target, Schema: schema, Err: err})
				}
			}
		})
		return targets
	}
}

// Sets returns the constants of all the members.
func Sets(all []Member) (sets []map[string]*string) {
	for _, m := range Runnable(all) {
		sets = append(sets, m.Job.Set)
		for _, override := range m.Job.Overrides {
			sets = append(sets, override.Set)
		}
		source, _ := address.Source(m.Config, m.Job) // The member reports a bad address.
		for _, part := range append(source.Parts, source) {
			sets = append(sets, part.Reading.Set)
		}
	}
	return slices.DeleteFunc(sets, func(set map[string]*string) bool { return len(set) == 0 })
}
