package reconcile

import (
	"cmp"
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/repair"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// pairRun is the state of one pair, from its plan to its result.
type pairRun struct {
	env  *resources.Set
	pair Pair
	task work.Task

	comparison *diff.Comparison
	// repair is nil for an audit. outcome is set once it has run.
	repair  *repair.Table
	outcome *repair.Outcome
	// again is the pair as it was compared after the run's writes, if it was.
	again *diff.Comparison
	// warnings are those that concern the pair's relation to others.
	warnings []string
}

func newPairRuns(env *resources.Set, pairs []Pair) []*pairRun {
	runs := make([]*pairRun, len(pairs))
	for i, pair := range pairs {
		runs[i] = newPairRun(env, pair)
	}
	return runs
}

func newPairRun(env *resources.Set, pair Pair) *pairRun {
	return &pairRun{env: env, pair: pair, comparison: diff.New(env, diff.Options{
		Source: pair.Source, Target: pair.Target, OneOfMany: pair.OneOfMany,
		Key: pair.Key, Columns: pair.Columns, Ignore: pair.Ignore, Rules: pair.Rules,
		Where: pair.Where, Since: pair.Since, Secret: pair.Secret, Settle: pair.Settle,
		Which: pair.Which, Limit: pair.Limit, Strategy: pair.Strategy, ChunkRows: pair.ChunkRows,
		ForWriting: pair.Write != nil,
	})}
}

// plan pairs the columns, picks the strategy, and prepares the repair if one is asked for.
func (p *pairRun) plan(ctx context.Context) error {
	c := p.comparison
	if err := c.Plan(ctx); err != nil || p.pair.Write == nil {
		return err
	}
	planned := c.Describe()
	p.repair = repair.NewTable(p.env, repair.Plan{
		Options: *p.pair.Write, Mapping: c.Mapping(), Schema: planned.Schema, OneOfMany: p.pair.OneOfMany,
		SharedFilter: p.pair.Where, Windowed: planned.Since != nil, Chunking: c.Chunking(), ChunkingFor: c.ChunkingFor,
		Followers: c.Followers(),
	})
	return nil
}

// compare plans the pair and makes its first reading. Writes that can be ruled out beforehand spare that reading.
func (p *pairRun) compare(ctx context.Context) error {
	if err := p.plan(ctx); err != nil {
		return err
	}
	if p.repair != nil {
		if err := p.repair.Validate(); err != nil {
			return err
		}
	}
	return p.comparison.Read(ctx)
}

// probe tests the privileges to read, and those to write.
func (p *pairRun) probe(ctx context.Context) error {
	if err := p.comparison.Probe(ctx); err != nil || p.repair == nil {
		return err
	}
	return p.repair.Probe(ctx)
}

// describe returns the summary of the pair as far as planning tells it.
func (p *pairRun) describe() Summary {
	planned, sourceAddress := p.comparison.Describe(), address(p.pair.Source)
	s := NewSummary(cmp.Or(p.pair.Name, planned.Name, p.pair.Source.Name, sourceAddress))
	s.Source, s.Target = sourceAddress, address(p.pair.Target)
	s.Strategy, s.Key, s.Since, s.Replication = planned.Strategy, planned.Key, planned.Since, planned.Replication
	s.Schema, s.LeftOut, s.Warnings = planned.Schema, planned.LeftOut, slices.Concat(planned.Warnings, p.warnings)
	return s
}

func address(in Input) string {
	if in.Dataset == nil {
		return ""
	}
	return in.Dataset.String()
}

func (p *pairRun) explain() Explanation {
	s, planned := p.describe(), p.comparison.Describe()
	e := Explanation{
		Name:        s.Name,
		Source:      s.Source,
		Target:      s.Target,
		Strategy:    s.Strategy,
		Why:         planned.Why,
		Advice:      planned.Advice,
		Key:         s.Key,
		Schema:      s.Schema,
		LeftOut:     s.LeftOut,
		Replication: s.Replication,
		Warnings:    s.Warnings,
		Err:         p.task.Err,
	}
	if p.repair != nil {
		e.Warnings = append(e.Warnings, p.repair.Finish().Warnings...)
	}
	if columns := p.comparison.Mapping(); columns != nil {
		e.Rows = columns.Sides[mapping.Source].Schema.Rows
	}
	return e
}
