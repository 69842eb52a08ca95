package members

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/open"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// List returns a job's members as they are now. It leaves out those that a glob has matched although they are another
// member's target, since each run would otherwise copy the copies.
func List(
	ctx context.Context, cfg *config.Config, job *config.Job, pools *open.Pools,
) (members []Member, leftOut []reconcile.Omission, err error) {
	hasGlob := false
	members, err = expand(cfg, job, func(name string, earlier map[string]string) ([]string, map[string]error, error) {
		if values := job.ForEach[name].List; values != nil {
			return values, nil, nil
		}
		hasGlob = true
		loc, err := locateServer(cfg, job, name, earlier)
		if err != nil {
			return nil, nil, err
		}
		db, err := pools.Database(loc.Connection)
		if err != nil {
			return nil, nil, err
		}
		return listValues(ctx, db, job.ForEach[name])
	})
	if hasGlob && job.Compare == nil {
		members, leftOut = withoutTargets(members)
	}
	return members, leftOut, err
}

// withoutTargets drops the members whose source is where another member has its target.
func withoutTargets(members []Member) (kept []Member, leftOut []reconcile.Omission) {
	sources, targets := make([]address.Location, len(members)), map[string][]int{}
	tables := make([]string, len(members))
	for i, m := range members {
		if m.Job == nil {
			continue
		}
		if source, target, err := address.Sides(m.Config, m.Job); err == nil {
			sources[i], tables[i] = source, target.Table.Name
			targets[target.Place()] = append(targets[target.Place()], i)
		}
	}
	for i, m := range members {
		table, place := sources[i].Table.Name, sources[i].Place()
		writesThere := func(other int) bool {
			return other != i && (table == "" || tables[other] == "" || tables[other] == table)
		}
		if place != "" && slices.ContainsFunc(targets[place], writesThere) {
			leftOut = append(leftOut, reconcile.Omission{Name: m.Name, Kind: "target"})
		} else {
			kept = append(kept, m)
		}
	}
	return kept, leftOut
}

// locateServer resolves the connection whose databases or schemas are to be listed. If the name that they are for
// stands as the database in its URL, the engine's own database takes that place.
func locateServer(
	cfg *config.Config, job *config.Job, name string, earlier map[string]string,
) (address.Location, error) {
	const absent = "reconcile-unnamed"
	values, given := job.ForEach[name], config.WithEntry(earlier, name, absent)
	cfg = cfg.With(given)
	from, err := cfg.Address(values.From, given)
	if err != nil {
		return address.Location{}, err
	}
	loc, err := address.Locate(cfg, config.Dataset{From: from}, job.Dir)
	if err != nil {
		return loc, config.Under("from", err)
	}
	server, database, options := address.SplitURL(loc.Connection.URL.Reveal())
	if strings.Contains(database, absent) && values.Databases != nil {
		database = "/"
		if strings.HasPrefix(strings.ToLower(server), "postgres") {
			database = "/postgres" // PostgreSQL takes no connection without a database.
		}
	}
	loc.Connection.URL = config.Secret(server + database + options)
	switch {
	case !loc.IsDatabase() || loc.Table != address.Table{}:
		err = errors.New("want a connection or a URL, with no #table")
	case strings.Contains(loc.Connection.URL.Reveal()+string(loc.Connection.PasswordFile), absent):
		err = fmt.Errorf("the connection needs {{%s}}, which it is to list: name another", name)
	}
	return loc, config.Under("from", err)
}

// listValues asks a server for the databases or schemas that some globs match. Its results are a [lister]'s.
func listValues(
	ctx context.Context, db reconcile.Database, values config.Values,
) (picked []string, unmatched map[string]error, err error) {
	kind, globs, list := "database", values.Databases, dataset.ServerLister.Databases
	if globs == nil {
		kind, globs, list = "schema", values.Schemas, dataset.ServerLister.Schemas
	}
	all, err := []string(nil), errors.ErrUnsupported
	if server, ok := db.(dataset.ServerLister); ok {
		all, err = list(server, ctx)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil, fmt.Errorf("%s has no %ss to list: write out the values, as in [a, b]", db, kind)
	}
	if err != nil {
		return nil, nil, err
	}
	wanted, _ := naming.SplitGlobs(globs)
	unmatched = map[string]error{}
	for _, glob := range wanted {
		if _, err := naming.PickNames(all, []string{glob}, kind); err != nil {
			unmatched[glob] = fmt.Errorf("%s: %w", db, err)
		}
	}
	if len(unmatched) < len(wanted) {
		globs = slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return unmatched[glob] != nil })
	}
	if picked, err = naming.PickNames(all, globs, kind); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", db, err)
	}
	return picked, unmatched, nil
}
