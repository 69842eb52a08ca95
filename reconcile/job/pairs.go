package job

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/globs"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/job/internal/tables"
)

// openPairs opens the job's datasets, and returns the pairs to compare.
func (run *jobRun) openPairs(ctx context.Context) (tables.Pairing, error) {
	source, target, err := address.Sides(run.Config, run.job)
	if err != nil {
		return tables.Pairing{}, err
	}
	finder := tables.Finder{Pools: run.datasets.Pools, Job: run.job}
	if target, err = finder.NarrowToSchema(ctx, target, source); err != nil {
		return tables.Pairing{}, config.Under("target", err)
	}
	sourceGlobs := globs.Globs{Datasets: run.datasets, State: run.state, MemberTargets: run.memberTargets}
	if err := sourceGlobs.CheckTarget(ctx, target); err != nil {
		return tables.Pairing{}, err
	}
	var partner tables.Partner
	var leftOut []reconcile.Omission
	switch {
	case source.Parts != nil:
		source, leftOut, err = sourceGlobs.Expand(ctx, source, target)
	case source.IsDatabase() && target.IsDatabase():
		return finder.PairAll(ctx, source, target, run.opts.Tables, run.openPair)
	case target.IsDatabase():
		partner, err = finder.Partner(ctx, source, target)
		target = target.WithTable(partner.Name)
	case source.IsDatabase():
		partner, err = finder.Partner(ctx, source, target)
		source = source.WithTable(partner.Name)
	}
	if err != nil {
		return tables.Pairing{}, err
	}
	pair, err := run.openPair(source, target, run.job.Pair)
	if err != nil {
		return tables.Pairing{}, err
	}
	pair.Name, pair.PairedLoosely, pair.Advice = cmp.Or(run.job.Name, source.Name), partner.Loose, partner.Advice
	err = sourceGlobs.CheckFiles(ctx, pair.Source.Dataset, source, target)
	return tables.Pairing{Pairs: []reconcile.Pair{pair}, LeftOut: tables.SortOmissions(leftOut)}, err
}

// openPair is a [tables.OpenPair].
func (run *jobRun) openPair(source, target address.Location, given config.Pair) (reconcile.Pair, error) {
	pair, err := settings.Pair(given)
	if err != nil {
		return pair, err
	}
	pair.Limit, pair.Since = run.opts.Limit, run.since(given.Since)
	pair.Revision = revision(given, slices.Concat([]address.Location{source, target}, source.Parts)...)
	if pair.Incremental != nil {
		pair.Incremental.Full = run.opts.Full
	}
	pair.RenamedTables = run.job.MapTables
	if run.job.Limit != nil {
		pair.Limit = cmp.Or(*run.job.Limit, reconcile.NoRows)
	}
	if pair.Write == nil && run.opts.Script != nil {
		pair.Write = &reconcile.WriteOptions{}
	}
	if pair.Write != nil {
		pair.Write.DryRun, pair.Write.Script, pair.Write.UndoDir = run.opts.DryRun, run.opts.Script, run.undoDir()
	}

	source.Where = dataset.AllOf(source.Where, given.SourceWhere)
	target.Where = dataset.AllOf(target.Where, given.TargetWhere)
	if source.Name == target.Name && run.job.Name == "" {
		source.File.Scope, target.File.Scope = "source", "target"
	}
	shared := given.SharedReading()
	ofTarget := shared
	ofTarget.Map, ofTarget.Set, ofTarget.Compute = nil, nil, nil
	pair.Target, err = run.datasets.Input(target, ofTarget)
	if err != nil {
		return pair, fmt.Errorf("target: %w", err)
	}
	pair.Source, err = run.datasets.Source(source, shared, pair.Target)
	if err != nil {
		return pair, fmt.Errorf("source: %w", err)
	}
	describeParts(&pair, source, target, shared)
	return pair, nil
}

// since turns a since setting into a cutoff time. A span is counted back from the start of the run, so that all the
// tables of a run have the same cutoff.
func (run *jobRun) since(since config.Since) *reconcile.Since {
	switch {
	case since.Column == "":
		return nil
	case since.Span > 0:
		return &reconcile.Since{Column: since.Column, Cutoff: run.started.Add(-since.Span)}
	}
	return &reconcile.Since{Column: since.Column, Cutoff: since.Time, Local: since.Local}
}

// describeParts tells a pair what its datasets hide: the columns that they add, and the filters of several sources.
func describeParts(pair *reconcile.Pair, source, target address.Location, shared config.Reading) {
	pair.AddedColumns = slices.Concat(settings.AddedColumns("source", shared.Override(source.Reading)),
		settings.AddedColumns("target", target.Reading))
	for i, part := range source.Parts {
		name := pair.Source.Dataset.(dataset.Composite).Shards()[i].Name
		pair.AddedColumns = append(pair.AddedColumns, settings.AddedColumns(name, part.Reading)...)
		if part.Where != "" {
			pair.SourceFilters = append(pair.SourceFilters, reconcile.Filter{On: name, Condition: part.Where})
		}
	}
}

// revision returns the [reconcile.Pair.Revision] for some settings and locations.
func revision(given config.Pair, locations ...address.Location) string {
	// These change no row's status.
	given.Settle, given.FailOn, given.Which, given.Strategy = nil, nil, nil, ""
	given.ChunkRows, given.FullEvery, given.MinRows = 0, 0, nil
	text, _ := json.Marshal(given) // It holds only text, numbers and times.
	for _, loc := range locations {
		reading, _ := json.Marshal(loc.Reading)
		text = fmt.Appendf(text, "%q %q %q %q %s %v %q", loc.Name, loc.Table.Schema, loc.Query, loc.Where, reading,
			loc.Connection.Timezone.Location, loc.Connection.ZeroDates)
	}
	return string(text)
}

func (r *Runner) undoDir() string {
	if r.Config.State == "" {
		return ""
	}
	return filepath.Join(string(r.Config.State), "undo")
}
