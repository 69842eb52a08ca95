package address

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
)

// Sides resolves a job's source and target, and checks that the job's settings suit them.
func Sides(cfg *config.Config, job *config.Job) (source, target Location, err error) {
	source, err = Source(cfg, job)
	if err != nil {
		return source, target, err
	}
	target, err = Locate(cfg, job.Target, job.Dir)
	if err != nil {
		return source, target, config.Under("target", err)
	}
	if source.Parts != nil {
		source, target, err = nameTables(source, target)
	}
	switch {
	case err != nil:
	case source.MinRows != nil || target.MinRows != nil:
		err = errors.New(`a dataset's min_rows is for "sources" and globs of tables: move it to the job`)
	case job.Write != nil && target.Reading.AddsColumns():
		err = config.Under("target", errors.New("one with added columns can only be audited: add them to the source"))
	case job.Write != nil && (target.IsFile() || target.Query != ""):
		err = config.Under("target", fmt.Errorf("a file or a query %w", dataset.ErrNotWritable))
	case source.IsDatabase() && target.IsDatabase():
	case job.Tables != nil || job.Overrides != nil:
		err = errors.New("tables and overrides are for whole databases, where neither address has a #table")
	case job.MapTables != nil && !source.IsDatabase() && !target.IsDatabase():
		err = config.Under("map_tables", errors.New("has nothing to pair, since both addresses name a table or a file"))
	case source.Table.All:
		err = errors.New("the source is a whole schema, so the target must be a database with no #table")
	case source.IsDatabase() && target.Stem() == "", target.IsDatabase() && source.Stem() == "":
		err = errors.New("a query or standard input has no name to give the other side's table: add a #table")
	}
	return source, target, cmp.Or(err,
		CheckFileOptions(job.SharedReading(), slices.Concat(source.Parts, []Location{source, target})...))
}

// Source resolves a job's source. The location of several, or of a glob, has only their name and its parts.
func Source(cfg *config.Config, job *config.Job) (Location, error) {
	if job.Sources == nil {
		loc, err := Locate(cfg, job.Source, job.Dir)
		if err != nil || !loc.Table.Glob {
			return loc, config.Under("source", cmp.Or(err, loc.checkExpectedMatches()))
		}
		err = CheckGlobDeletes(job, loc, loc.Name)
		return Location{Name: loc.Name, Parts: []Location{loc}}, config.Under("source", err)
	}
	var all Location
	for _, source := range job.Sources {
		loc, err := Locate(cfg, source, job.Dir)
		if loc.Table.All {
			loc.Table = Table{Schema: loc.Table.Schema, Name: "*", Glob: true}
			loc.Name = cmp.Or(loc.Name, "*")
		}
		if err == nil && loc.Table.Glob {
			err = CheckGlobDeletes(job, loc, loc.Name)
		}
		if err := cmp.Or(err, loc.checkExpectedMatches()); err != nil {
			return all, config.Under("sources", err)
		}
		all.Parts = append(all.Parts, loc)
	}
	all.Name = all.Parts[0].Name
	return all, nil
}

// checkExpectedMatches refuses an expected number of matches where there is no glob.
func (loc Location) checkExpectedMatches() error {
	if loc.ExpectMatches > 0 && !loc.Table.Glob && !loc.IsFile() {
		return config.Under("expect_matches", errors.New("is for a glob, such as shop#orders_*, or a folder"))
	}
	return nil
}

// CheckGlobDeletes refuses a job that would delete on the strength of a glob whose matches are not counted.
func CheckGlobDeletes(job *config.Job, loc Location, glob string) error {
	if !job.Deletes() || loc.ExpectMatches > 0 {
		return nil
	}
	return settings.Spelling(job).Errorf("the rows of whatever %q fails to match would be deleted: "+
		"state how many matches it has, with --expect-matches", glob)
}

// nameTables gives a side that is only a database the name of the other side's table.
func nameTables(source, target Location) (_, _ Location, err error) {
	var stems []string
	for i, part := range source.Parts {
		if part.IsDatabase() {
			part.Name = cmp.Or(part.Name, target.Table.Name)
			source.Parts[i] = part.WithTable(target.Table.Name)
		}
		if stem := source.Parts[i].Stem(); part.Table.Glob || !slices.Contains(stems, stem) {
			stems = append(stems, stem)
		}
	}
	switch {
	case slices.ContainsFunc(source.Parts, Location.IsDatabase):
		err = config.Under("sources", errors.New("each needs a #table, unless the target names the one that they have"))
	case !target.IsDatabase():
	case len(stems) > 1 || stems[0] == "" || source.Parts[0].Table.Glob:
		err = config.Under("target", errors.New("name a table after a #, as the sources have no one name for it"))
	default:
		target = target.WithTable(stems[0])
	}
	return source, target, err
}

// CheckFileOptions fails if an option that only files use, such as a date format, applies to no file and so would
// be silently ignored. A flag such as --type name:column=type applies to every dataset of that name, so a table may
// have such an option if a file shares its name.
func CheckFileOptions(shared config.Reading, locations ...Location) error {
	if !slices.ContainsFunc(locations, Location.IsFile) {
		if err := settings.RefuseFileOptions(shared, "no dataset here is one"); err != nil {
			return err
		}
	}
	for _, loc := range locations {
		isFileOfSameName := func(other Location) bool { return other.IsFile() && other.Name == loc.Name }
		if !slices.ContainsFunc(locations, isFileOfSameName) {
			if err := settings.RefuseFileOptions(loc.Reading, "is given for a table"); err != nil {
				return err
			}
		}
	}
	return nil
}
