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
	"github.com/reconcile/reconcile/reconcile/compose"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// This file makes one dataset of several sources, and of one that has constants.

// sourcesOf returns the datasets that make up a job's source.
func sourcesOf(job *config.Job) []config.Dataset {
	if job.Sources != nil {
		return job.Sources
	}
	return []config.Dataset{job.Source}
}

// locateSource resolves a job's source. The location of several, or of a glob, has only their name and its parts.
func (r *Runner) locateSource(job *config.Job) (location, error) {
	if job.Sources == nil {
		loc, err := r.locate(job.Source, job.Dir)
		if err != nil || !loc.table.glob {
			return loc, config.Under("source", cmp.Or(err, loc.checkMembers()))
		}
		err = checkGlobDeletes(job, loc, loc.name)
		return location{name: loc.name, parts: []location{loc}}, config.Under("source", err)
	}
	var all location
	for _, source := range job.Sources {
		loc, err := r.locate(source, job.Dir)
		if loc.table.all {
			loc.table = table{schema: loc.table.schema, name: "*", glob: true}
			loc.name = cmp.Or(loc.name, "*")
		}
		if err == nil && loc.table.glob {
			err = checkGlobDeletes(job, loc, loc.name)
		}
		if err := cmp.Or(err, loc.checkMembers()); err != nil {
			return all, config.Under("sources", err)
		}
		all.parts = append(all.parts, loc)
	}
	all.name = all.parts[0].name
	return all, nil
}

// nameTables gives a side that is only a database the name of the other side's table.
func nameTables(source, target location) (_, _ location, err error) {
	var stems []string
	for i, part := range source.parts {
		if part.isDatabase() {
			part.name = cmp.Or(part.name, target.table.name)
			source.parts[i] = part.withTable(target.table.name)
		}
		if stem := source.parts[i].stem(); part.table.glob || !slices.Contains(stems, stem) {
			stems = append(stems, stem)
		}
	}
	switch {
	case slices.ContainsFunc(source.parts, location.isDatabase):
		err = config.Under("sources", errors.New("each needs a #table, unless the target names the one that they have"))
	case !target.isDatabase():
	case len(stems) > 1 || stems[0] == "" || source.parts[0].table.glob:
		err = config.Under("target", errors.New("name a table after a #, as the sources have no one name for it"))
	default:
		target = target.withTable(stems[0])
	}
	return source, target, err
}

// openSource opens a pair's source. shared holds the job's read options.
func (run *jobRun) openSource(loc location, shared config.Reading, target reconcile.Input) (reconcile.Input, error) {
	like := compose.Target{Dataset: target.Dataset, Rename: target.Rename}
	if loc.parts == nil {
		return run.inputLike(loc, shared, like)
	}
	in := reconcile.Input{Name: loc.name, Where: loc.where, Rename: shared.Map}
	var members []compose.Member
	var ofFiles *config.Reading
	for _, part := range loc.parts {
		own := mergeReadOptions(shared, part.readOptions)
		if part.isFile() {
			if ofFiles != nil && (!maps.Equal(own.Types, ofFiles.Types) || own.DateFormat != ofFiles.DateFormat) {
				return in, errors.New("files are read as one, so all must have the same types and date_format")
			}
			ofFiles, in.Types, in.DateFormat = &own, own.Types, own.DateFormat
		}
		opened, err := run.open(part, own)
		if err != nil {
			return in, err
		}
		members = append(members, compose.Member{
			Dataset: opened, Name: part.name, IsFile: part.isFile(), Where: part.where,
			Rename: part.readOptions.Map, Set: own.Set,
		})
	}
	nameApart(members, loc.parts)
	like.UnionRename = in.Rename
	in.Dataset = compose.Union(loc.written, members, like)
	return in, nil
}

// nameApart calls the members that have the same name by their connections too, or else by their addresses.
func nameApart(members []compose.Member, parts []location) {
	byConnection := func(i int) string { return strings.Trim(parts[i].connectionName+"#"+members[i].Name, "#") }
	byAddress := func(i int) string { return members[i].Dataset.String() }
	for _, rename := range []func(int) string{byConnection, byAddress} {
		uses := map[string]int{"": 1}
		for _, m := range members {
			uses[m.Name]++
		}
		for i, m := range members {
			if uses[m.Name] > 1 {
				members[i].Name = rename(i)
			}
		}
	}
}

// addColumns gives a dataset the computed columns of its read options.
func addColumns(opened reconcile.Dataset, readOptions config.Reading) (reconcile.Dataset, error) {
	if len(readOptions.Compute) == 0 {
		return opened, nil
	}
	table, ok := opened.(dataset.Computer)
	if !ok {
		return nil, fmt.Errorf("compute: %s is a file, which cannot run SQL", opened)
	}
	return table.Compute(readOptions.Compute), nil
}

// checkAddedColumns refuses constants and computed columns that no dataset could have.
func checkAddedColumns(readOptions config.Reading) error {
	var names []string
	all := slices.Concat(slices.Sorted(maps.Keys(readOptions.Set)), slices.Sorted(maps.Keys(readOptions.Compute)))
	for _, name := range all {
		expression, computed := readOptions.Compute[name]
		key := map[bool]string{false: "set", true: "compute"}[computed]
		switch {
		case name == "":
			return config.Under(key, errors.New("a column needs a name"))
		case computed && strings.TrimSpace(expression) == "":
			return config.Under(key, fmt.Errorf("column %q needs an SQL expression", name))
		case slices.Contains(names, strings.ToLower(name)):
			return config.Under(key, fmt.Errorf("column %q is given twice", name))
		}
		names = append(names, strings.ToLower(name))
	}
	return nil
}

func addsColumns(readOptions config.Reading) bool {
	return len(readOptions.Set)+len(readOptions.Compute) > 0
}

// addedColumns returns the read options' constants and computed columns, as terms.
func addedColumns(on string, readOptions config.Reading) (added []reconcile.AddedColumn) {
	for _, name := range slices.Sorted(maps.Keys(readOptions.Set)) {
		constant := *cmp.Or(readOptions.Set[name], new("NULL"))
		added = append(added, reconcile.AddedColumn{On: on, Column: name, Value: constant})
	}
	for _, name := range slices.Sorted(maps.Keys(readOptions.Compute)) {
		expression := readOptions.Compute[name]
		added = append(added, reconcile.AddedColumn{On: on, Column: name, Value: expression, Computed: true})
	}
	return added
}

// describeParts tells a pair what its datasets hide: the columns that they add, and the filters of several sources.
func describeParts(pair *reconcile.Pair, source, target location, shared config.Reading) {
	pair.AddedColumns = slices.Concat(addedColumns("source", mergeReadOptions(shared, source.readOptions)),
		addedColumns("target", target.readOptions))
	for i, part := range source.parts {
		name := pair.Source.Dataset.(dataset.Composite).Members()[i].Name
		pair.AddedColumns = append(pair.AddedColumns, addedColumns(name, part.readOptions)...)
		if part.where != "" {
			pair.SourceFilters = append(pair.SourceFilters, reconcile.Filter{On: name, Condition: part.where})
		}
	}
}

// listSources returns the source with the members of its globs in their place, and its address.
func (run *jobRun) listSources(ctx context.Context, source, target location, opts Options) (location, error) {
	var parts []location
	for _, part := range source.parts {
		members := []location{part}
		if part.table.glob {
			var err error
			if members, err = run.globMembers(ctx, part, target, opts); err != nil {
				return source, fmt.Errorf("source: %w", err)
			}
		}
		parts = append(parts, members...)
	}
	source.written = run.address(source)
	source.parts = parts
	return source, nil
}

// sourceSeparator stands between the addresses of several sources.
const sourceSeparator = " + "
