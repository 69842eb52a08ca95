package job

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// partner is the table of a database that goes with the one table, query or file on the other side.
type partner struct {
	// name is the one that was looked for if there is no such table. Package reconcile decides whether that is an
	// error, and advice is then for the user.
	name, advice string
	loose        bool
}

// findPartner pairs a source and a target of which one is a database, and the other is not.
func (run *jobRun) findPartner(ctx context.Context, source, target location) (found partner, err error) {
	database, single, side := target, source, "target"
	if source.isDatabase() {
		database, single, side = source, target, "source"
	}
	listed, err := run.list(ctx, database, false)
	if err != nil && !errors.Is(err, reconcile.ErrAbsent) {
		return found, config.Under(side, err)
	}
	name := single.stem()
	own := listing{tables: map[string]table{name: single.table}, schema: single.table.schema}
	if single.table.name != "" && (run.job.MapTables != nil || naming.Find(listed.keys(), name) < 0) {
		// A table beside the named one may have a better claim to the partner.
		if own, name, err = run.listBeside(ctx, single); err != nil {
			return found, err
		}
	}

	sources, targets, isOwn := own, listed, func(p namePair) bool { return p.source == name }
	if source.isDatabase() {
		sources, targets = listed, own
		isOwn = func(p namePair) bool { return p.target == name }
	}
	pairs, err := pairNames(run.job, sources, targets)
	if err != nil {
		return found, err
	}
	p := pairs[slices.IndexFunc(pairs, isOwn)]
	found = partner{name: cmp.Or(p.target, p.wanted), loose: p.isLoose()}
	if source.isDatabase() {
		found.name = cmp.Or(p.source, name)
	}
	switch err := p.check(run.job); {
	case err != nil || p.isPaired():
		return found, err
	case p.rivals != nil:
		found.advice = p.describeRivals(spelling(run.job))
		return found, nil
	}
	found.advice, err = listed.suggestElsewhere(ctx, found.name, own)
	return found, config.Under(side, err)
}

// listBeside lists the tables of the schema that a table is in, and returns that table's key too. A view is added.
func (run *jobRun) listBeside(ctx context.Context, loc location) (l listing, key string, err error) {
	l, err = run.list(ctx, loc, false)
	keys := l.keys()
	if i := naming.Find(keys, loc.table.name); i >= 0 {
		return l, keys[i], err
	}
	l.tables[loc.table.name] = loc.table
	if errors.Is(err, reconcile.ErrAbsent) {
		err = nil
	}
	return l, loc.table.name, err
}
