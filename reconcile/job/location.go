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

// location is a dataset's address after the names of connections and datasets in it have been resolved. It is either
// a file or a database connection. A connection comes with a query, with a table, or with neither if the whole
// database is meant.
type location struct {
	// name is the user's label, else the table's name or the file's stem.
	name        string
	file        reconcile.File
	connection  config.Connection
	table       table
	query       string
	where       string
	readOptions config.Reading
	// connectionName is set for a connection of the configuration.
	connectionName string
	// members is the number of matches that a glob must have, or 0.
	members int
	// parts is set, in place of a file or a connection, for several sources or a glob. written is then their addresses.
	parts   []location
	written string
}

func (loc location) isFile() bool { return loc.file.Path != "" }

// isDatabase reports whether the location is a whole database or schema, rather than one table, query or file.
func (loc location) isDatabase() bool {
	return !loc.isFile() && loc.query == "" && loc.table.name == "" && loc.parts == nil
}

// path returns the path of the data file or SQLite database, and "" for a database server.
func (loc location) path() string {
	return cmp.Or(loc.file.Path, databaseFile(loc.connection.URL.Reveal()))
}

// stem returns the table name to use on the other side of a pair when that side names only a database: the file's
// name without its extensions, or else the name of the table or query.
func (loc location) stem() string {
	if !loc.isFile() {
		return cmp.Or(loc.table.name, loc.name)
	}
	if loc.file.Path == dataset.Stdin {
		return ""
	}
	stem, _, _ := loc.file.SplitName()
	return stem
}

// Name returns the name by which results and flags refer to a dataset. Its relative paths start at dir.
func (r *Runner) Name(dataset config.Dataset, dir string) (string, error) {
	loc, err := r.locate(dataset, dir)
	return loc.name, err
}

// NeedsConfig reports whether an address from the command line is neither a URL nor a file, and so may be a name.
func NeedsConfig(dataset config.Dataset) bool {
	_, address := cutLabel(dataset.From.Reveal(), "")
	_, _, exists := cutFile(address, "")
	return !exists && !scheme.MatchString(address)
}

// locate resolves a dataset to its location, without opening anything. Relative paths start at dir.
func (r *Runner) locate(dataset config.Dataset, dir string) (location, error) {
	return r.resolve(dataset, dir, nil)
}

// resolve does the work of locate. A dataset may refer to a named dataset of the configuration, and that to another;
// visited holds the names followed so far, to detect a cycle.
func (r *Runner) resolve(data config.Dataset, dir string, visited []string) (loc location, err error) {
	label, address := cutLabel(data.From.Reveal(), dir)
	named, isNamed := r.Config.Datasets[address]
	if err := r.Config.Unset(config.InDatasets, address); err != nil {
		return location{}, err
	}
	if isNamed && !slices.Contains(visited, address) {
		loc, err = r.resolve(named, r.Config.Dir, append(visited, address))
		loc.name = cmp.Or(named.Name, address)
	} else {
		loc, err = r.parseAddress(address, dir)
		if isNamed && err != nil {
			err = fmt.Errorf("dataset %q comes from itself", address)
		}
	}
	err = cmp.Or(err, checkReadOptions(data.Reading))
	if err != nil {
		return location{}, err
	}
	if data.Query != "" && (!loc.isDatabase() || loc.table != table{}) {
		return location{}, config.Under("query", errors.New(`needs "from" to be a database, with no #table`))
	}
	loc.name = cmp.Or(data.Name, label, loc.name)
	loc.query, loc.members = cmp.Or(data.Query, loc.query), cmp.Or(data.Members, loc.members)
	loc.where = dataset.AllOf(loc.where, data.Where)
	loc.readOptions = mergeReadOptions(loc.readOptions, data.Reading)
	return loc, nil
}

// parseAddress resolves an address that is a URL, a file's path or a connection's name, each with an optional #part.
func (r *Runner) parseAddress(address, dir string) (loc location, err error) {
	base, fragment, _ := strings.Cut(address, "#")
	connection, named := r.Config.Connections[base]
	path, part, exists := cutFile(address, dir)
	file, isFile := parseFile(address, dir)
	switch {
	case address == "":
		return loc, errors.New("the address is empty")
	case address == dataset.Stdin:
		return loc, errStdinFormat
	case isFile && !named:
		return fileLocation(file), nil
	case named:
		loc.connectionName = base
		loc.connection, err = withURLChecked(connection, r.Config.Dir)
		err = cmp.Or(r.Config.Unset(config.InConnections, base), err)
	case scheme.MatchString(address) && !exists:
		loc.connection, err = withURLChecked(config.Connection{URL: config.Secret(base)}, dir)
	case !exists && credential.MatchString(address):
		return loc, errors.New("malformed address: want a URL such as postgres://user:password@host/db#table")
	case sqliteName.MatchString(path):
		loc.connection.URL, fragment = config.Secret("sqlite:"+path), part
	case exists || filepath.Ext(base) != "" || isFolder(path) || hasWildcard(base):
		return fileLocation(reconcile.File{Path: path, Part: part}), nil
	default:
		known := slices.Concat(slices.Sorted(maps.Keys(r.Config.Connections)),
			slices.Sorted(maps.Keys(r.Config.Datasets)))
		return loc, fmt.Errorf("%q is not a URL, a data file, or the name of a connection or dataset%s", base,
			naming.DidYouMean(base, known))
	}
	if err != nil {
		return loc, err
	}
	loc.table, err = parseTable(fragment)
	loc.name = loc.table.name
	return loc, err
}

func withURLChecked(connection config.Connection, dir string) (config.Connection, error) {
	if strings.Contains(connection.URL.Reveal(), "#") {
		return connection, errors.New("a connection's URL takes no #table; in a password, write # as %23")
	}
	url, err := checkURL(connection.URL.Reveal(), dir)
	connection.URL = config.Secret(url)
	return connection, err
}

// mergeMaps returns a new map with the entries of both. Where both have a key, top wins.
func mergeMaps[V any](base, top map[string]V) map[string]V {
	all := make(map[string]V, len(base)+len(top))
	maps.Copy(all, base)
	maps.Copy(all, top)
	return all
}
