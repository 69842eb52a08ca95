package tables

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// Partner is the table of a database that goes with the one table, query or file on the other side.
type Partner struct {
	// Name is the one that was looked for if there is no such table. Package reconcile decides whether that is an
	// error, and Advice is then for the user.
	Name, Advice string
	// Loose is set if the two names differ in underscores or spaces.
	Loose bool
}

// Partner pairs a source and a target of which one is a database, and the other is not.
func (f Finder) Partner(ctx context.Context, source, target address.Location) (found Partner, err error) {
	database, single, side := target, source, "target"
	if source.IsDatabase() {
		database, single, side = source, target, "source"
	}
	listed, err := f.list(ctx, database, false)
	if err != nil && !errors.Is(err, reconcile.ErrAbsent) {
		return found, config.Under(side, err)
	}
	name := single.Stem()
	own := listing{tables: map[string]address.Table{name: single.Table}, schema: single.Table.Schema}
	if single.Table.Name != "" && (f.Job.MapTables != nil || naming.Find(listed.keys(), name) < 0) {
		// A table beside the named one may have a better claim to the partner.
		if own, name, err = f.listBeside(ctx, single); err != nil {
			return found, err
		}
	}

	sources, targets, isOwn := own, listed, func(p namePair) bool { return p.source == name }
	if source.IsDatabase() {
		sources, targets = listed, own
		isOwn = func(p namePair) bool { return p.target == name }
	}
	pairs, err := pairNames(f.Job, sources, targets)
	if err != nil {
		return found, err
	}
	p := pairs[slices.IndexFunc(pairs, isOwn)]
	found = Partner{Name: cmp.Or(p.target, p.wanted), Loose: p.isLoose()}
	if source.IsDatabase() {
		found.Name = cmp.Or(p.source, name)
	}
	switch err := p.check(f.Job); {
	case err != nil || p.isPaired():
		return found, err
	case p.rivals != nil:
		found.Advice = p.describeRivals(settings.Spelling(f.Job))
		return found, nil
	}
	found.Advice, err = listed.suggestElsewhere(ctx, found.Name, own)
	return found, config.Under(side, err)
}

// listBeside lists the tables of the schema that a table is in, and returns that table's key too. A view is added.
func (f Finder) listBeside(ctx context.Context, loc address.Location) (l listing, key string, err error) {
	l, err = f.list(ctx, loc, false)
	keys := l.keys()
	if i := naming.Find(keys, loc.Table.Name); i >= 0 {
		return l, keys[i], err
	}
	l.tables[loc.Table.Name] = loc.Table
	if errors.Is(err, reconcile.ErrAbsent) {
		err = nil
	}
	return l, loc.Table.Name, err
}

// NarrowToSchema restricts a whole database to the schema that the other side's address names. It does so only if
// this database has the other side's table in that schema or, where the other address is schema.*, any table in it.
func (f Finder) NarrowToSchema(ctx context.Context, loc, other address.Location) (address.Location, error) {
	if !loc.IsDatabase() || loc.Table.Schema != "" || other.Table.Schema == "" || loc.Connection == other.Connection {
		return loc, nil
	}
	db, err := f.Pools.Database(loc.Connection)
	if err != nil {
		return loc, err
	}
	all, err := db.AllTables(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return loc, nil
	}
	for _, t := range all {
		sameName := len(naming.Pair([]string{t.Name}, []string{other.Table.Name}, pairsLoosely(f.Job))) > 0
		if t.Schema == other.Table.Schema && (other.IsDatabase() || sameName) {
			loc.Table.Schema = t.Schema
		}
	}
	return loc, err
}
