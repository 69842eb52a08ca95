package job

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/state"
)

// A glob that matches less than it should looks like deleted rows. So its members are counted, and remembered.

// checkMembers refuses a number of members where there is no glob.
func (loc location) checkMembers() error {
	if loc.members > 0 && !loc.table.glob && !loc.isFile() {
		return config.Under("members", errors.New("is for a glob, such as shop#orders_*, or a folder"))
	}
	return nil
}

// checkGlobDeletes refuses a job that would delete on the strength of a glob whose members are not counted.
func checkGlobDeletes(job *config.Job, loc location, glob string) error {
	if job.Write == nil || !job.Write.Delete || loc.members > 0 {
		return nil
	}
	return spelling(job).Errorf("the rows of whatever %q fails to match would be deleted: "+
		"state how many members it has, with --members", glob)
}

// globMembers returns a location for each table that a glob matches, in the order of their names.
func (run *jobRun) globMembers(ctx context.Context, glob, target location, opts Options) ([]location, error) {
	members, err := run.matches(ctx, glob)
	if err == nil {
		members, err = run.withoutTarget(ctx, members, target)
	}
	if err != nil {
		return nil, err
	}
	address, now := run.address(glob), state.Glob{Stated: glob.members}
	for _, m := range members {
		now.Members = append(now.Members, m.name)
	}
	return members, run.checkGlob(address, now, run.globPath(address), opts)
}

// checkParts does for the folders and globs of files in a source what [jobRun.globMembers] does for those of tables.
func (run *jobRun) checkParts(
	ctx context.Context, opened reconcile.Dataset, source, target location, opts Options,
) error {
	bases, locations := dataset.Bases(opened), source.parts
	if locations == nil {
		locations = []location{source}
	}
	for i, loc := range locations {
		var paths []string
		var err error
		if parted, ok := bases[i].(dataset.Parted); ok {
			paths, err = parted.Parts(ctx)
		}
		address := loc.file.Path
		switch isTarget := func(path string) bool { return target.isFile() && samePath(path, target.file.Path) }; {
		case err != nil:
		case paths == nil && loc.isFile() && loc.members > 0:
			err = spelling(run.job).Errorf("--members is for a glob or a folder, and %s is one file", address)
		case slices.ContainsFunc(paths, isTarget):
			err = fmt.Errorf("%s holds the target: move it, or narrow the glob", address)
		case paths != nil:
			err = cmp.Or(checkGlobDeletes(run.job, loc, address),
				run.checkGlob(address, state.Glob{Stated: loc.members, Members: paths},
					run.partsPath(address, opts), opts))
		}
		if err != nil {
			return config.Under("source", err)
		}
	}
	return nil
}

// partsPath is [jobRun.globPath] for files. Programs often name them anew each time, so they are remembered only where
// the job deletes, or for a glob among its sources. Any other run forgets them.
func (run *jobRun) partsPath(address string, opts Options) string {
	path := run.globPath(address)
	if run.job.Write != nil && run.job.Write.Delete || run.job.Sources != nil && hasWildcard(address) {
		return path
	}
	if path != "" && run.options != nil && !opts.DryRun && !opts.Aside {
		_ = os.Remove(path) // If it stays, a run that deletes is refused, which is safe.
	}
	return ""
}

// checkGlob fails unless a glob has the members that it should. It remembers them in a file, if it is given one.
func (run *jobRun) checkGlob(address string, now state.Glob, path string, opts Options) error {
	stored, _ := os.ReadFile(path) // Without the file, as on a first run, there is nothing to miss.
	before := state.ParseGlob(stored)
	switch vanished, count := before.Vanished(now), len(now.Members); {
	case vanished != nil && count == now.Stated:
		return fmt.Errorf("%s no longer matches %s, whose rows would seem to be deleted; if that is as it should be, "+
			"run the job once without members and write.delete", address, shortList(vanished))
	case vanished != nil:
		return spelling(run.job).Errorf("%s no longer matches %s, whose rows would seem to be deleted; "+
			"if that is as it should be, change --members (it matches %d)", address, shortList(vanished), count)
	case count == 0:
		return fmt.Errorf("%s matches nothing", address)
	case now.Stated > 0 && now.Stated != count:
		return spelling(run.job).Errorf("%s matches %d (%s), but --members is %d",
			address, count, shortList(now.Members), now.Stated)
	case path == "" || run.options == nil || opts.DryRun || opts.Aside || before.Equal(now):
		return nil
	}
	if err := run.saveState(path, now.Document()); err != nil {
		return fmt.Errorf("save the members of %s: %w", address, err)
	}
	return nil
}

func shortList(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// globPath returns the file that remembers the members of one of the job's globs, or "" if it has none.
func (run *jobRun) globPath(address string) string {
	if run.job.Name == "" || run.Config.State == "" {
		return ""
	}
	owner := run.job.Name
	if run.memberName != "" {
		owner += "\x00" + run.memberName
	}
	name := sha256.Sum256([]byte(owner + "\x00" + absolute(address)))
	return filepath.Join(string(run.Config.State), "members", fmt.Sprintf("%.8x.json", name))
}

func (run *jobRun) matches(ctx context.Context, glob location) (members []location, err error) {
	db, err := run.database(glob.connection)
	if err != nil {
		return nil, err
	}
	tables, err := listForGlob(ctx, db, glob.table.schema)
	exact := func(t reconcile.TableName) bool { return t.Name == glob.table.name }
	if slices.ContainsFunc(tables, exact) {
		tables = slices.DeleteFunc(tables, func(t reconcile.TableName) bool { return !exact(t) })
	}
	for _, t := range tables {
		if m := glob; naming.Matches(glob.table.name, t.Name) {
			if m.table, m.name = (table{schema: t.Schema, name: t.Name}), t.Name; hasWildcard(glob.table.schema) {
				m.name = qualified(t)
			}
			members = append(members, m)
		}
	}
	slices.SortFunc(members, func(a, b location) int { return cmp.Compare(a.name, b.name) })
	return members, err
}

// listForGlob lists the tables of the schemas that a name or a glob stands for.
func listForGlob(ctx context.Context, db reconcile.Database, schema string) (tables []reconcile.TableName, err error) {
	if !hasWildcard(schema) {
		names, err := db.Tables(ctx, schema)
		for _, name := range names {
			tables = append(tables, reconcile.TableName{Schema: schema, Name: name})
		}
		return tables, err
	}
	tables, err = db.AllTables(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%s has no schemas for %q to match: list each database among the sources", db, schema)
	}
	return slices.DeleteFunc(tables, func(t reconcile.TableName) bool { return !naming.Matches(schema, t.Schema) }), err
}

// withoutTarget drops the target from among a glob's matches, however it is addressed, and the tables that hold its
// rows. In a job with for_each it drops the targets of all the members.
func (run *jobRun) withoutTarget(ctx context.Context, members []location, target location) ([]location, error) {
	if target.isFile() {
		return members, nil
	}
	own, err := run.describe(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("find the target among the glob's members: %w", err)
	}
	rows := tablesOf(own)
	for _, other := range run.memberTargets(ctx) {
		mayBeIt := func(m location) bool { return mayBeOneTable(m, other.location) }
		if other.err != nil && slices.ContainsFunc(members, mayBeIt) {
			return nil, fmt.Errorf("find another member's target among the glob's matches: %w", other.err)
		}
		rows = append(rows, tablesOf(other.schema)...)
	}
	var kept []location
	for _, m := range members {
		var schema reconcile.Schema
		alike := func(t dataset.Descendant) bool { return strings.EqualFold(t.Name, m.stem()) }
		if slices.ContainsFunc(rows, alike) {
			if schema, err = run.describe(ctx, m); err != nil {
				return nil, err
			}
		}
		same := func(t dataset.Descendant) bool { return t.Identity == schema.Identity }
		if schema.Identity == "" || !slices.ContainsFunc(rows, same) {
			kept = append(kept, m)
		}
	}
	return kept, nil
}

// tablesOf returns a table and those that hold its rows.
func tablesOf(schema reconcile.Schema) []dataset.Descendant {
	return append([]dataset.Descendant{{Name: schema.Name, Identity: schema.Identity}}, schema.Descendants...)
}

// describedTarget is a member's target table with its schema, or else with why that is not known.
type describedTarget struct {
	location
	schema reconcile.Schema
	err    error
}

// memberTargets returns the target tables of all the members of a job with for_each, also of those left out.
func (run *jobRun) memberTargets(ctx context.Context) []describedTarget {
	run.pools.describeTargets.Do(func() {
		for _, m := range run.pools.members {
			if target, err := m.locate(m.job.Target, m.job.Dir); err == nil && target.table.name != "" {
				schema, err := m.describe(ctx, target)
				run.pools.targets = append(run.pools.targets, describedTarget{target, schema, err})
			}
		}
	})
	return run.pools.targets
}

// describe returns the zero schema for a table that does not exist.
func (run *jobRun) describe(ctx context.Context, loc location) (schema reconcile.Schema, err error) {
	opened, err := run.open(loc, config.Reading{})
	if err == nil {
		schema, err = opened.Describe(ctx)
	}
	if errors.Is(err, reconcile.ErrAbsent) {
		err = nil
	}
	return schema, err
}
