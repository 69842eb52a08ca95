package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// maxMembers keeps a product of lists from exhausting the memory.
const maxMembers = 10_000

// member is one repetition of a job that has for_each.
type member struct {
	// jobRun has the member's own job and configuration, and the pools of the whole run. It is nil if err is set.
	*jobRun
	// ownTables is set if the job picks only tables whose names hold a value.
	ownTables bool
	// name is the member's values, joined by slashes.
	name   string
	values map[string]string
	// err is why the member cannot run. It may stand for several, whose values could not be listed.
	err error
	// skipped is set for a member that this run leaves out.
	skipped bool
}

// with returns the member with a value for one more name.
func (m member) with(name, value string) member {
	m.values = mergeMaps(m.values, map[string]string{name: value})
	if strings.ContainsAny(value, `/"`) {
		value = strconv.Quote(value)
	}
	m.name = strings.TrimPrefix(m.name+"/"+value, "/")
	return m
}

// lister returns the values of one name of for_each, given those of the names before it.
type lister func(name string, earlier map[string]string) ([]string, error)

// expand returns a member for each combination of the job's values.
func (run *jobRun) expand(list lister) ([]member, error) {
	members := []member{{ownTables: run.job.PicksTablesByValue()}}
	for _, name := range run.job.Names() {
		var longer []member
		for _, m := range members {
			values := run.job.ForEach[name].List
			if values == nil && m.err == nil {
				values, m.err = list(name, m.values)
				m.err = config.Under("for_each."+name, m.err)
			}
			if m.err != nil {
				longer, values = append(longer, m), nil
			}
			for _, value := range values {
				longer = append(longer, m.with(name, value))
			}
			if len(longer) > maxMembers {
				return nil, config.Under("for_each", fmt.Errorf("has more than %d members", maxMembers))
			}
		}
		members = longer
	}
	if members[0].name == "" {
		return nil, members[0].err
	}
	for i := range members {
		if m := &members[i]; m.err == nil {
			m.jobRun, m.err = run.forMember(m.name, m.values)
		}
	}
	return members, nil
}

func (run *jobRun) forMember(name string, values map[string]string) (*jobRun, error) {
	cfg, job, err := run.Config.Member(run.job, values)
	if err != nil {
		return nil, err
	}
	runner, own := *run.Runner, *run
	runner.Config, own.Runner, own.job, own.memberName = cfg, &runner, job, name
	run.pools.members = append(run.pools.members, &own)
	return &own, nil
}

// members lists the job's members as they are now.
func (run *jobRun) members(ctx context.Context) ([]member, error) {
	return run.expand(func(name string, earlier map[string]string) ([]string, error) {
		return run.listValues(ctx, name, earlier)
	})
}

// sampleMembers returns a job's members without connecting. Two made-up values stand for those of each glob.
func (r *Runner) sampleMembers(job *config.Job) ([]member, error) {
	run := r.newJobRun(job, nil)
	return run.expand(func(name string, earlier map[string]string) ([]string, error) {
		_, err := run.locateServer(job.ForEach[name], name, earlier)
		return []string{name + "_1", name + "_2"}, err
	})
}

// locateServer resolves the connection whose databases or schemas are to be listed. If the name that they are for
// stands as the database in its URL, the engine's own database takes that place.
func (run *jobRun) locateServer(values config.Values, name string, earlier map[string]string) (location, error) {
	const absent = "reconcile-unnamed"
	given := mergeMaps(earlier, map[string]string{name: absent})
	runner := *run.Runner
	runner.Config = run.Config.With(given)
	address, err := runner.Config.Address(values.From, given)
	if err != nil {
		return location{}, err
	}
	loc, err := runner.locate(config.Dataset{From: address}, run.job.Dir)
	if err != nil {
		return loc, config.Under("from", err)
	}
	server, database, options := splitURL(loc.connection.URL.Reveal())
	if strings.Contains(database, absent) && values.Databases != nil {
		database = "/"
		if strings.HasPrefix(strings.ToLower(server), "postgres") {
			database = "/postgres" // PostgreSQL takes no connection without a database.
		}
	}
	loc.connection.URL = config.Secret(server + database + options)
	switch {
	case !loc.isDatabase() || loc.table != table{}:
		err = errors.New("want a connection or a URL, with no #table")
	case strings.Contains(loc.connection.URL.Reveal()+string(loc.connection.PasswordFile), absent):
		err = fmt.Errorf("the connection needs {{%s}}, which it is to list: name another", name)
	}
	return loc, config.Under("from", err)
}

// listValues asks a server for the databases or schemas that some globs match.
func (run *jobRun) listValues(ctx context.Context, name string, earlier map[string]string) ([]string, error) {
	values := run.job.ForEach[name]
	loc, err := run.locateServer(values, name, earlier)
	if err != nil {
		return nil, err
	}
	db, err := run.database(loc.connection)
	if err != nil {
		return nil, err
	}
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
	picked, err := pickNames(all, globs, kind)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", db, err)
	}
	return picked, nil
}

// pickNames returns the names that match one of the plain globs, if there are any, and none of those that start with
// "!". It fails for a plain glob that matches nothing, and if no name is left. kind is the word for what is named.
func pickNames(all, globs []string, kind string) ([]string, error) {
	wanted, unwanted := map[string]bool{}, map[string]bool{}
	for _, glob := range globs {
		pattern, negated := strings.CutPrefix(glob, "!")
		positions, _ := naming.FindPattern(all, pattern)
		if positions == nil && !negated {
			return nil, fmt.Errorf("%q matches no %s%s", glob, kind, naming.DidYouMean(glob, all))
		}
		for _, i := range positions {
			if negated {
				unwanted[all[i]] = true
			} else {
				wanted[all[i]] = true
			}
		}
	}
	picked := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return unwanted[name] || len(wanted) > 0 && !wanted[name]
	})
	if len(picked) == 0 {
		return nil, fmt.Errorf("%s leaves no %s", strings.Join(globs, ","), kind)
	}
	return picked, nil
}
