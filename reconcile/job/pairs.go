package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// locateSides resolves a job's source and target, and checks that the job's settings suit them.
func (r *Runner) locateSides(job *config.Job) (source, target location, err error) {
	source, err = r.locateSource(job)
	if err != nil {
		return source, target, err
	}
	target, err = r.locate(job.Target, job.Dir)
	if err != nil {
		return source, target, config.Under("target", err)
	}
	if source.parts != nil {
		source, target, err = nameTables(source, target)
	}
	switch {
	case err != nil:
	case job.Write != nil && addsColumns(target.readOptions):
		err = config.Under("target", errors.New("one with added columns can only be audited: add them to the source"))
	case job.Write != nil && (target.isFile() || target.query != ""):
		err = config.Under("target", fmt.Errorf("a file or a query %w", dataset.ErrNotWritable))
	case source.isDatabase() && target.isDatabase():
	case job.Tables != nil || job.Overrides != nil:
		err = errors.New("tables and overrides are for whole databases, where neither address has a #table")
	case job.MapTables != nil && !source.isDatabase() && !target.isDatabase():
		err = config.Under("map_tables", errors.New("has nothing to pair, since both addresses name a table or a file"))
	case source.table.all:
		err = errors.New("the source is a whole schema, so the target must be a database with no #table")
	case source.isDatabase() && target.stem() == "", target.isDatabase() && source.stem() == "":
		err = errors.New("a query or standard input has no name to give the other side's table: add a #table")
	}
	return source, target, cmp.Or(err,
		checkFileSettings(sharedReadOptions(job.Pair), slices.Concat(source.parts, []location{source, target})...))
}

// pairs opens the job's datasets, and returns the pairs to compare.
func (run *jobRun) pairs(ctx context.Context, opts Options) ([]reconcile.Pair, error) {
	source, target, err := run.locateSides(run.job)
	if err == nil {
		target, err = run.narrowToSchema(ctx, target, source)
		err = config.Under("target", err)
	}
	var found partner
	switch {
	case err != nil:
	case source.parts != nil:
		source, err = run.listSources(ctx, source, target, opts)
	case source.isDatabase() && target.isDatabase():
		return run.tablePairs(ctx, source, target, opts)
	case target.isDatabase():
		found, err = run.findPartner(ctx, source, target)
		target = target.withTable(found.name)
	case source.isDatabase():
		found, err = run.findPartner(ctx, source, target)
		source = source.withTable(found.name)
	}
	if err != nil {
		return nil, err
	}
	pair, err := run.pair(source, target, run.job.Pair, opts)
	pair.Name, pair.PairedLoosely, pair.Advice = cmp.Or(run.job.Name, source.name), found.loose, found.advice
	if err == nil {
		err = run.checkParts(ctx, pair.Source.Dataset, source, target, opts)
	}
	return []reconcile.Pair{pair}, err
}

// narrowToSchema restricts a whole database to the schema that the other side's address names. It does so only if
// this database has the other side's table in that schema or, where the other address is schema.*, any table in it.
func (run *jobRun) narrowToSchema(ctx context.Context, loc, other location) (location, error) {
	if !loc.isDatabase() || loc.table.schema != "" || other.table.schema == "" || loc.connection == other.connection {
		return loc, nil
	}
	db, err := run.database(loc.connection)
	if err != nil {
		return loc, err
	}
	all, err := db.AllTables(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return loc, nil
	}
	for _, t := range all {
		sameName := len(naming.Pair([]string{t.Name}, []string{other.table.name}, pairsLoosely(run.job))) > 0
		if t.Schema == other.table.schema && (other.isDatabase() || sameName) {
			loc.table.schema = t.Schema
		}
	}
	return loc, err
}

func (loc location) withTable(name string) location {
	loc.table = table{schema: loc.table.schema, name: name}
	return loc
}

func (run *jobRun) pair(source, target location, settings config.Pair, opts Options) (reconcile.Pair, error) {
	pair, err := pairOptions(settings)
	if err != nil {
		return pair, err
	}
	pair.Limit, pair.Since = opts.Limit, run.since(settings.Since)
	pair.Revision = revision(settings, slices.Concat([]location{source, target}, source.parts)...)
	if pair.Incremental != nil {
		pair.Incremental.Full = opts.Full
	}
	pair.RenamedTables = run.job.MapTables
	if run.job.Limit != nil {
		pair.Limit = cmp.Or(*run.job.Limit, reconcile.NoRows)
	}
	if pair.Write == nil && opts.Script != nil {
		pair.Write = &reconcile.WriteOptions{}
	}
	if pair.Write != nil {
		pair.Write.DryRun, pair.Write.Script, pair.Write.UndoDir = opts.DryRun, opts.Script, run.undoDir()
	}

	source.where = dataset.AllOf(source.where, settings.SourceWhere)
	target.where = dataset.AllOf(target.where, settings.TargetWhere)
	if source.name == target.name && run.job.Name == "" {
		source.file.Scope, target.file.Scope = "source", "target"
	}
	shared := sharedReadOptions(settings)
	ofTarget := shared
	ofTarget.Map, ofTarget.Set, ofTarget.Compute = nil, nil, nil
	pair.Target, err = run.input(target, ofTarget)
	if err != nil {
		return pair, fmt.Errorf("target: %w", err)
	}
	pair.Source, err = run.openSource(source, shared, pair.Target)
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
