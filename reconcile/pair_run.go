package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/advice"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/repair"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/structure"
	"github.com/reconcile/reconcile/reconcile/internal/tally"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// pairRun is the state of one pair, from its plan to its result.
type pairRun struct {
	env  *resources.Set
	pair Pair
	task work.Task
	// member is empty outside [RunEach] and [ExplainEach].
	member string
	// restarted is set for the second try at a pair of which a table has changed during the first.
	restarted bool

	comparison *diff.Comparison
	// written is the comparison whose rows the repair takes. It is another one where comparison has only the keys.
	written *diff.Comparison
	// expected is set for an explanation.
	expected diff.Expectation
	// repair is nil for an audit. outcome is set once it has run.
	repair  *repair.Table
	outcome *repair.Outcome
	// again is the pair as it was compared after the run's writes, if it was.
	again *diff.Comparison
	// sources is for [Summary.Sources].
	sources []SourceCounts
	// shortcuts is for [Explanation.Shortcuts].
	shortcuts []string
	// structure is nil until the tables' definitions are compared, and where one is absent.
	structure *structure.Pair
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
	options := diff.Options{
		Source: pair.Source, Target: pair.Target, OneOfMany: pair.OneOfMany, MatchNames: pair.MatchNames,
		Key: pair.Key, Columns: pair.Columns, Ignore: pair.Ignore, Rules: pair.Rules,
		Where: pair.Where, Since: pair.Since, Secret: pair.Secret, Settle: pair.Settle,
		Which: pair.Which, Limit: pair.Limit, Strategy: pair.Strategy, ChunkRows: pair.ChunkRows,
		KeysOnly: pair.KeysOnly, Incremental: pair.Incremental, State: pair.State, Revision: pair.Revision,
		ForWriting: pair.Write != nil, Review: pair.Review, PairedLoosely: pair.PairedLoosely,
	}
	if w := pair.Write; w != nil && !w.DryRun && w.Script == nil {
		options.Writes = repairedKinds(*w)
	}
	p := &pairRun{env: env, pair: pair, comparison: diff.New(env, options)}
	p.written = p.comparison
	if pair.KeysOnly && pair.Write != nil {
		options.KeysOnly, options.State, options.Limit, options.Which = false, nil, NoRows, 0
		p.written = diff.New(env.WithoutDeadline(), options)
	}
	return p
}

// repairedKinds returns the statuses of the rows that some options have written.
func repairedKinds(w WriteOptions) Drift {
	kinds := Missing
	if w.Update {
		kinds |= Changed
	}
	if w.Delete {
		kinds |= Extra
	}
	return kinds
}

func (p *pairRun) creates() bool {
	return p.task.Err == nil && p.repair != nil && p.comparison.Describe().Schema.Absent == "target"
}

func (p *pairRun) deletes() bool {
	return p.repair != nil && p.pair.Write.Delete && p.comparison.Describe().Schema.Absent != "source"
}

func (p *pairRun) updates() bool {
	return p.repair != nil && p.pair.Write.Update && !p.pair.KeysOnly && p.comparison.Describe().Schema.Absent == ""
}

func (p *pairRun) warn(warning string) { p.warnings = append(p.warnings, warning) }

func (p *pairRun) tally() tally.Tally {
	return tally.Tally{Before: p.comparison, Outcome: p.outcome, After: p.again}
}

func (p *pairRun) advice() advice.Pair {
	return advice.Pair{
		Mapping: p.comparison.Mapping(), Spelling: p.env.Spelling, FailOn: p.pair.FailOn,
		Writes: p.repair != nil, Deletes: p.deletes(), OthersRows: p.warnings != nil,
	}
}

// plan pairs the columns, picks the strategy, and prepares the repair if one is asked for.
func (p *pairRun) plan(ctx context.Context) error {
	err := p.comparison.Plan(ctx)
	if errors.Is(err, ErrAbsent) && p.pair.Advice != "" {
		return fmt.Errorf("%w; %s", err, p.pair.Advice)
	}
	if err != nil || p.pair.Write == nil {
		return err
	}
	c, options := p.written, *p.pair.Write
	if c != p.comparison {
		options.Update = false
		if err := c.Plan(ctx); err != nil {
			return err
		}
	}
	if err := c.CheckLooseWrites(*p.pair.Write); err != nil {
		return err
	}
	p.repair = repair.NewTable(p.env, repair.Plan{
		Options: options, Mapping: c.Mapping(), Schema: c.Describe().Schema, OneOfMany: p.pair.OneOfMany,
		SharedFilter: p.pair.Where, Windowed: c.Describe().Since != nil,
		Chunking: c.Chunking(), ChunkingFor: c.ChunkingFor, Followers: c.Followers(),
	})
	return nil
}

// handOverFindings gives the repair the rows to write. If only keys were compared, it first reads their whole rows.
func (p *pairRun) handOverFindings(ctx context.Context) error {
	c, coverage := p.written, p.comparison.Coverage()
	if c != p.comparison {
		if err := c.ReadKeysOf(ctx, p.comparison, repairedKinds(*p.pair.Write)); err != nil {
			return err
		}
		if err := c.SetApartLike(p.comparison); err != nil {
			return err
		}
	}
	if p.deletes() {
		if err := c.CheckDeletes(ctx, p.pair.MinRows, p.sources); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	p.repair.SetFindings(repair.Findings{
		Differences: c.Differences(), Counts: c.Counts(), ChangedRows: c.ChangedRows(),
		Partial:    coverage.Scope == ScopeWindow || coverage.ChangeColumn != "" || c != p.comparison,
		Unfinished: coverage.Unfinished,
	})
	return nil
}

// compare plans the pair and makes its first reading. Writes that can be ruled out beforehand spare that reading.
func (p *pairRun) compare(ctx context.Context) error {
	if whole, sampled := p.comparison, p.comparison.Sampled(); sampled != nil && sampled.Plan(ctx) == nil {
		p.comparison, p.written = sampled, sampled
		if err := p.read(ctx); !errors.Is(err, dataset.ErrBeyondSample) {
			return err
		}
		p.comparison, p.written = whole, whole
	}
	if err := p.plan(ctx); err != nil {
		return err
	}
	if p.repair != nil {
		if err := p.repair.Validate(); err != nil {
			return err
		}
	}
	return p.read(ctx)
}

func (p *pairRun) read(ctx context.Context) error {
	if err := p.comparison.Read(ctx); err != nil {
		return err
	}
	return p.comparison.CheckMinRows(ctx, p.pair.MinRows)
}

// countBySource comes before any write, while the sources are as they were compared.
func (p *pairRun) countBySource(ctx context.Context) (err error) {
	p.sources, err = p.comparison.CountBySource(ctx)
	return err
}

// probe tests the privileges to read, and those to write.
func (p *pairRun) probe(ctx context.Context) (err error) {
	if err := p.comparison.Probe(ctx); err != nil {
		return err
	}
	if p.shortcuts, err = p.comparison.Shortcuts(ctx); err != nil {
		return err
	}
	p.expected, err = p.comparison.Expect(ctx)
	if err != nil || p.repair == nil {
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
	s.Coverage = p.comparison.Coverage()
	s.Schema, s.LeftOut, s.Warnings = planned.Schema, planned.LeftOut, slices.Concat(planned.Warnings, p.warnings)
	s.Member = p.member
	s.Schema.LooseNames = p.comparison.LoosePairs()
	if p.written.Mapping() != nil {
		s.Schema.LooseNames = p.written.LoosePairs()
	}
	if columns := p.comparison.Mapping(); p.task.Err == nil && columns != nil {
		renames := columns.SuggestRenames(s.Schema.SourceOnly, s.Schema.TargetOnly)
		if onNames := cmp.Or(p.pair.Advice, renames); onNames != "" {
			s.Warnings = append(s.Warnings, onNames)
		}
		s.Warnings = append(s.Warnings, p.advice().OnColumns(s.Schema)...)
	}
	p.addStructure(&s)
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
		Shortcuts:   p.shortcuts,
		Warnings:    s.Warnings,
		Err:         p.task.Err,
	}
	if p.repair != nil {
		e.Warnings = append(e.Warnings, p.repair.Finish().Warnings...)
	}
	e.Rows, e.Bytes, e.SentBytes = p.expected.Rows, p.expected.Bytes, p.expected.SentBytes
	return e
}
