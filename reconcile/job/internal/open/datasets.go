package open

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/compose"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
)

// Datasets opens the datasets of one job, or of one of its members.
type Datasets struct {
	Pools    *Pools
	OpenFile func(reconcile.File) (reconcile.Dataset, error)
	Config   *config.Config
	Job      *config.Job
	// Stored is set for a compare job whose result goes to a table, so that its files are read as for a copy.
	Stored bool
	// MemberSets has the constants of all the members of a job with for_each.
	MemberSets []map[string]*string
}

// For returns the same for a member of the job.
func (d Datasets) For(member *config.Job) Datasets {
	d.Job = member
	return d
}

// Input opens one dataset. shared holds the job's read options, which the dataset's own override. Of the shared
// ones, only the renames and the added columns apply to a table or query.
func (d Datasets) Input(loc address.Location, shared config.Reading) (reconcile.Input, error) {
	return d.inputLike(loc, shared, compose.Target{})
}

// inputLike is [Datasets.Input] for a dataset whose constants are to suit a target.
func (d Datasets) inputLike(
	loc address.Location, shared config.Reading, like compose.Target,
) (in reconcile.Input, err error) {
	if !loc.IsFile() {
		shared = config.Reading{Map: shared.Map, Set: shared.Set, Compute: shared.Compute}
	}
	reading := shared.Override(loc.Reading)
	in = reconcile.Input{
		Name:       loc.Name,
		Where:      loc.Where,
		Rename:     reading.Map,
		Types:      reading.Types,
		DateFormat: reading.DateFormat,
	}
	in.Dataset, err = d.open(loc, reading)
	if err == nil && len(reading.Set) > 0 {
		like.UnionRename = in.Rename
		only := compose.Shard{Dataset: in.Dataset, Name: loc.Name, IsFile: loc.IsFile(), Set: reading.Set}
		in.Dataset = compose.Union(in.Dataset.String(), []compose.Shard{only}, like)
	}
	return in, err
}

// open returns a file, or a table or a query with its computed columns.
func (d Datasets) open(loc address.Location, reading config.Reading) (reconcile.Dataset, error) {
	if loc.IsFile() {
		file, err := d.openFile(loc, reading)
		if err != nil {
			return nil, err
		}
		return addColumns(file, reading)
	}
	db, err := d.Pools.Database(loc.Connection)
	switch {
	case err != nil:
		return nil, err
	case loc.IsDatabase():
		return nil, fmt.Errorf("%s is a whole database: name a table after a #", db)
	case loc.Query != "":
		return addColumns(db.Query(loc.Query), reading)
	}
	return addColumns(db.Table(loc.Table.Schema, loc.Table.Name), reading)
}

// openFile opens a file with its read options.
func (d Datasets) openFile(loc address.Location, given config.Reading) (reconcile.Dataset, error) {
	file, err := settings.File(loc.File, given)
	if err != nil {
		return nil, err
	}
	file.TempDir, file.Copied = string(d.Job.TempDir), d.Job.Write != nil || d.Stored
	file.Masked = settings.IsMasked(d.Config, d.Job)
	if d.Job.Name == "" {
		file.Scope = cmp.Or(file.Scope, loc.Name)
	}
	return d.OpenFile(file)
}

// addColumns gives a dataset the computed columns of its read options.
func addColumns(opened reconcile.Dataset, reading config.Reading) (reconcile.Dataset, error) {
	if len(reading.Compute) == 0 {
		return opened, nil
	}
	table, ok := opened.(dataset.Computer)
	if !ok {
		return nil, fmt.Errorf("compute: %s is a file, which cannot run SQL", opened)
	}
	return table.Compute(reading.Compute), nil
}

// Describe returns the zero schema for a table that does not exist.
func (d Datasets) Describe(ctx context.Context, loc address.Location) (schema reconcile.Schema, err error) {
	opened, err := d.open(loc, config.Reading{})
	if err == nil {
		schema, err = opened.Describe(ctx)
	}
	if errors.Is(err, reconcile.ErrAbsent) {
		err = nil
	}
	return schema, err
}

// Address returns a location as reports show it, or "" if its URL cannot be read. It does not connect.
func (d Datasets) Address(loc address.Location) string {
	if loc.Parts != nil {
		var addresses []string
		for _, part := range loc.Parts {
			addresses = append(addresses, d.Address(part))
		}
		return strings.Join(addresses, address.Separator)
	}
	if loc.IsFile() {
		return loc.File.Path
	}
	db, err := d.Pools.Database(loc.Connection)
	switch {
	case err != nil:
		return ""
	case loc.Table.Name != "":
		return db.Table(loc.Table.Schema, loc.Table.Name).String()
	}
	return db.String()
}

// Described is a table with its schema, or else with why that is not known.
type Described struct {
	Location address.Location
	Schema   reconcile.Schema
	Err      error
}
