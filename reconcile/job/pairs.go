package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// sides locates a job's source and target.
func (r *Runner) sides(job *config.Job) (source, target place, err error) {
	source, err = r.locate(job.Source, job.Dir)
	if err != nil {
		return source, target, config.Under("source", err)
	}
	target, err = r.locate(job.Target, job.Dir)
	if err != nil {
		return source, target, config.Under("target", err)
	}
	switch {
	case job.Write != nil && (target.isFile() || target.query != ""):
		err = config.Under("target", fmt.Errorf("a file or a query %w", dataset.ErrNotWritable))
	case source.whole() && target.whole():
	case job.Tables != nil || job.Overrides != nil:
		err = errors.New("tables and overrides are for whole databases, where neither address has a #table")
	case source.table.all:
		err = errors.New("the source is a whole schema, so the target must be a database with no #table")
	case source.whole() && target.stem() == "", target.whole() && source.stem() == "":
		err = errors.New("a query has no name to give the other side's table: add a #table")
	}
	return source, target, cmp.Or(err, checkFileSettings(reading(job.Pair), source, target))
}

// pairs opens the datasets of the session's job.
func (s *session) pairs(ctx context.Context, opts Options) ([]reconcile.Pair, error) {
	source, target, err := s.sides(s.job)
	if err == nil {
		target, err = s.inSchemaOf(ctx, target, source)
		err = config.Under("target", err)
	}
	switch {
	case err != nil:
	case source.whole() && target.whole():
		return s.tablePairs(ctx, source, target, opts)
	case target.whole():
		target, err = s.namesake(ctx, target, source.stem())
		err = config.Under("target", err)
	case source.whole():
		source, err = s.namesake(ctx, source, target.stem())
		err = config.Under("source", err)
	}
	if err != nil {
		return nil, err
	}
	pair, err := s.pair(source, target, s.job.Pair, opts)
	pair.Name = cmp.Or(s.job.Name, source.name)
	return []reconcile.Pair{pair}, err
}

// inSchemaOf narrows a whole database to the schema that the other side names,
// if that schema holds the other side's table here, or for schema.* any table.
func (s *session) inSchemaOf(ctx context.Context, p, other place) (place, error) {
	if !p.whole() || p.table.schema != "" || other.table.schema == "" || p.connection == other.connection {
		return p, nil
	}
	db, err := s.database(p.connection)
	if err != nil {
		return p, err
	}
	all, err := db.AllTables(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return p, nil
	}
	for _, t := range all {
		if t.Schema == other.table.schema && (other.whole() || strings.EqualFold(t.Name, other.table.name)) {
			p.table.schema = t.Schema
		}
	}
	return p, err
}

// namesake returns the table of a database that has the given name, in any letter case.
func (s *session) namesake(ctx context.Context, db place, name string) (place, error) {
	listed, err := s.list(ctx, db, false)
	if errors.Is(err, reconcile.ErrAbsent) {
		err = nil // Whether an absent table is a fault is for the core to say.
	}
	names := slices.Collect(maps.Keys(listed.tables))
	return db.withTable(cmp.Or(matchNames([]string{name}, names)[name], name)), err
}

func (p place) withTable(name string) place {
	p.table = table{schema: p.table.schema, name: name}
	return p
}

func (s *session) pair(source, target place, settings config.Pair, opts Options) (reconcile.Pair, error) {
	pair, err := options(settings)
	if err != nil {
		return pair, err
	}
	pair.Limit, pair.Since = opts.Limit, s.since(settings.Since)
	if s.job.Limit != nil {
		pair.Limit = cmp.Or(*s.job.Limit, reconcile.NoRows)
	}
	if pair.Write == nil && opts.Script != nil {
		pair.Write = &reconcile.WriteOptions{}
	}
	if pair.Write != nil {
		pair.Write.DryRun, pair.Write.Script, pair.Write.UndoDir = opts.DryRun, opts.Script, s.undoDir()
	}

	source.where = dataset.AllOf(source.where, settings.SourceWhere)
	target.where = dataset.AllOf(target.where, settings.TargetWhere)
	shared := reading(settings)
	pair.Source, err = s.input(source, shared)
	if err != nil {
		return pair, fmt.Errorf("source: %w", err)
	}
	shared.Map = nil
	pair.Target, err = s.input(target, shared)
	if err != nil {
		return pair, fmt.Errorf("target: %w", err)
	}
	return pair, nil
}

// since counts every span back from the start of the run, so that all its tables share one cutoff.
func (s *session) since(since config.Since) *reconcile.Since {
	switch {
	case since.Column == "":
		return nil
	case since.Span > 0:
		return &reconcile.Since{Column: since.Column, Cutoff: s.started.Add(-since.Span)}
	}
	return &reconcile.Since{Column: since.Column, Cutoff: since.Time, Local: since.Local}
}
