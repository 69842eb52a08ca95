package members

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/open"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// List returns a job's members as they are now.
func List(ctx context.Context, cfg *config.Config, job *config.Job, pools *open.Pools) ([]Member, error) {
	return expand(cfg, job, func(name string, earlier map[string]string) ([]string, error) {
		loc, err := locateServer(cfg, job, name, earlier)
		if err != nil {
			return nil, err
		}
		db, err := pools.Database(loc.Connection)
		if err != nil {
			return nil, err
		}
		return listValues(ctx, db, job.ForEach[name])
	})
}

// locateServer resolves the connection whose databases or schemas are to be listed. If the name that they are for
// stands as the database in its URL, the engine's own database takes that place.
func locateServer(
	cfg *config.Config, job *config.Job, name string, earlier map[string]string,
) (address.Location, error) {
	const absent = "reconcile-unnamed"
	values, given := job.ForEach[name], withValue(earlier, name, absent)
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

// listValues asks a server for the databases or schemas that some globs match.
func listValues(ctx context.Context, db reconcile.Database, values config.Values) ([]string, error) {
	kind, globs, list := "database", values.Databases, dataset.ServerLister.Databases
	if globs == nil {
		kind, globs, list = "schema", values.Schemas, dataset.ServerLister.Schemas
	}
	all, err := []string(nil), errors.ErrUnsupported
	if server, ok := db.(dataset.ServerLister); ok {
		all, err = list(server, ctx)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%s has no %ss to list: write out the values, as in [a, b]", db, kind)
	}
	if err != nil {
		return nil, err
	}
	picked, err := naming.PickNames(all, globs, kind)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", db, err)
	}
	return picked, nil
}
