package job

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// place is a dataset with every name resolved: a file, or else a database with
// a query, a table or neither.
type place struct {
	// name is the user's label, else the table's name or the file's stem.
	name       string
	file       reconcile.File
	connection config.Connection
	table      table
	query      string
	where      string
	reading    config.Reading
}

func (p place) isFile() bool { return p.file.Path != "" }

// whole reports whether the place is a database or a schema rather than one dataset.
func (p place) whole() bool { return !p.isFile() && p.query == "" && p.table.name == "" }

// path is the local file behind the place, if there is one.
func (p place) path() string {
	return cmp.Or(p.file.Path, databaseFile(p.connection.URL.Reveal()))
}

// stem is the name that a table takes from the place.
func (p place) stem() string {
	if !p.isFile() {
		return cmp.Or(p.table.name, p.name)
	}
	stem, _, _ := p.file.SplitName()
	return stem
}

// Name returns the name by which results and flags refer to a dataset. Its relative paths start at dir.
func (r *Runner) Name(dataset config.Dataset, dir string) (string, error) {
	p, err := r.locate(dataset, dir)
	return p.name, err
}

// NeedsConfig reports whether an address from the command line is neither a URL nor a file, and so may be a name.
func NeedsConfig(dataset config.Dataset) bool {
	_, address := cutLabel(dataset.From.Reveal(), "")
	_, _, exists := cutFile(address, "")
	return !exists && !scheme.MatchString(address)
}

// locate resolves a dataset whose relative paths start at dir. It opens nothing.
func (r *Runner) locate(dataset config.Dataset, dir string) (place, error) {
	return r.follow(dataset, dir, nil)
}

// follow is locate for a dataset that was reached through the named ones.
func (r *Runner) follow(data config.Dataset, dir string, through []string) (p place, err error) {
	label, address := cutLabel(data.From.Reveal(), dir)
	if named, ok := r.Config.Datasets[address]; ok && !slices.Contains(through, address) {
		p, err = r.follow(named, r.Config.Dir, append(through, address))
		p.name = cmp.Or(named.Name, address)
	} else if p, err = r.parse(address, dir); ok && err != nil {
		err = fmt.Errorf("dataset %q comes from itself", address)
	}
	err = cmp.Or(err, checkReading(data.Reading))
	if err != nil {
		return place{}, err
	}
	if data.Query != "" && (!p.whole() || p.table != table{}) {
		return place{}, config.Under("query", errors.New(`needs "from" to be a database, with no #table`))
	}
	p.name = cmp.Or(data.Name, label, p.name)
	p.query = cmp.Or(data.Query, p.query)
	p.where = dataset.AllOf(p.where, data.Where)
	p.reading = overlay(p.reading, data.Reading)
	return p, nil
}

// parse resolves an address that is not a dataset's name.
func (r *Runner) parse(address, dir string) (p place, err error) {
	base, fragment, _ := strings.Cut(address, "#")
	connection, named := r.Config.Connections[base]
	path, part, exists := cutFile(address, dir)
	switch {
	case address == "":
		return p, errors.New("the address is empty")
	case named:
		p.connection, err = withURLChecked(connection, r.Config.Dir)
	case scheme.MatchString(address) && !exists:
		p.connection, err = withURLChecked(config.Connection{URL: config.Secret(base)}, dir)
	case !exists && credential.MatchString(address):
		return p, errors.New("malformed address: want a URL such as postgres://user:password@host/db#table")
	case exists || filepath.Ext(base) != "":
		p.file = reconcile.File{Path: path, Part: part}
		p.name = p.stem()
		return p, nil
	default:
		known := slices.Concat(
			slices.Sorted(maps.Keys(r.Config.Connections)),
			slices.Sorted(maps.Keys(r.Config.Datasets)),
		)
		return p, fmt.Errorf(
			"%q is not a URL, a data file, or the name of a connection or dataset%s",
			base,
			naming.DidYouMean(base, known),
		)
	}
	if err != nil {
		return p, err
	}
	p.table, err = parseTable(fragment)
	p.name = p.table.name
	return p, err
}

func withURLChecked(connection config.Connection, dir string) (config.Connection, error) {
	if strings.Contains(connection.URL.Reveal(), "#") {
		return connection, errors.New("a connection's URL takes no #table; in a password, write # as %23")
	}
	url, err := checkURL(connection.URL.Reveal(), dir)
	connection.URL = config.Secret(url)
	return connection, err
}

// overlay returns base with the settings of top laid over it.
func overlay(base, top config.Reading) config.Reading {
	return config.Reading{
		Map: merged(base.Map, top.Map), Types: merged(base.Types, top.Types),
		DateFormat: cmp.Or(top.DateFormat, base.DateFormat), Encoding: cmp.Or(top.Encoding, base.Encoding),
	}
}

func merged[V any](base, top map[string]V) map[string]V {
	all := make(map[string]V, len(base)+len(top))
	maps.Copy(all, base)
	maps.Copy(all, top)
	return all
}
