package reconcile

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/structure"
)

// compareStructures compares the definitions of the pairs' tables. It comes after the writes, which move sequences on
// and may create a target.
func compareStructures(ctx context.Context, env *resources.Set, runs []*pairRun) {
	runPhase(ctx, env, runs, (*pairRun).planStructure)
	var pairs []*structure.Pair
	for _, p := range runs {
		if p.structure != nil {
			pairs = append(pairs, p.structure)
		}
	}
	structure.Compare(ctx, pairs, env.Pairs)
	for _, p := range runs {
		if p.structure != nil {
			p.task.Do(ctx, func(context.Context) error { return p.structure.Err })
		}
	}
}

// planStructure leaves out a pair with an absent table, and one whose target was just created unless
// [Pair.Structure] is set.
func (p *pairRun) planStructure(ctx context.Context) error {
	c := p.comparison
	if p.pair.Structure && p.outcome != nil && p.outcome.Created {
		audit := p.pair
		audit.Write = nil
		c = newPairRun(p.env, audit).comparison
		if err := c.Plan(ctx); err != nil {
			return err
		}
	}
	if c.Describe().Schema.Absent == "" {
		p.structure = &structure.Pair{Mapping: c.Mapping(), Full: p.pair.Structure, Parents: p.pair.RenamedTables}
	}
	return nil
}

// addStructure adds to a summary what the comparison of the structure has found, if there was one.
func (p *pairRun) addStructure(s *Summary) {
	if p.structure == nil {
		return
	}
	found := p.structure.Findings
	s.Schema.Structure, s.Schema.Notes, s.Schema.NotCompared = found.Structure, found.Notes, found.NotCompared
	s.Schema.Types, s.Schema.StructureCompared = found.Types, found.Compared
	if found.Unread != "" {
		s.Warnings = append(s.Warnings, found.Unread)
	}
}
