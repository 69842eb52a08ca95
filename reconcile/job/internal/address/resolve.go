package address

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
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// NeedsConfig reports whether an address from the command line is neither a URL nor a file, and so may be a name.
func NeedsConfig(dataset config.Dataset) bool {
	_, address := cutLabel(dataset.From.Reveal(), "")
	_, _, exists := cutFile(address, "")
	return !exists && !scheme.MatchString(address)
}

// Locate resolves a dataset to its location, without opening anything. Relative paths start at dir.
func Locate(cfg *config.Config, dataset config.Dataset, dir string) (Location, error) {
	return resolve(cfg, dataset, dir, nil)
}

// resolve does the work of [Locate]. A dataset may refer to a named dataset of the configuration, and that to another;
// visited holds the names followed so far, to detect a cycle.
func resolve(cfg *config.Config, data config.Dataset, dir string, visited []string) (loc Location, err error) {
	label, address := cutLabel(data.From.Reveal(), dir)
	named, isNamed := cfg.Datasets[address]
	if err := cfg.Unset(config.InDatasets, address); err != nil {
		return Location{}, err
	}
	if isNamed && !slices.Contains(visited, address) {
		loc, err = resolve(cfg, named, cfg.Dir, append(visited, address))
		loc.Name = cmp.Or(named.Name, address)
	} else {
		loc, err = parseAddress(cfg, address, dir)
		if isNamed && err != nil {
			err = fmt.Errorf("dataset %q comes from itself", address)
		}
	}
	err = cmp.Or(err, settings.CheckReading(data.Reading))
	if err != nil {
		return Location{}, err
	}
	if data.Query != "" && (!loc.IsDatabase() || loc.Table != Table{}) {
		return Location{}, config.Under("query", errors.New(`needs "from" to be a database, with no #table`))
	}
	loc.Name = cmp.Or(data.Name, label, loc.Name)
	loc.Query, loc.ExpectMatches = cmp.Or(data.Query, loc.Query), cmp.Or(data.ExpectMatches, loc.ExpectMatches)
	loc.MinRows = cmp.Or(data.MinRows, loc.MinRows)
	loc.Where = dataset.AllOf(loc.Where, data.Where)
	loc.Reading = loc.Reading.Override(data.Reading)
	return loc, nil
}

// parseAddress resolves an address that is a URL, a file's path or a connection's name, each with an optional #part.
func parseAddress(cfg *config.Config, address, dir string) (loc Location, err error) {
	base, fragment, _ := strings.Cut(address, "#")
	connection, named := cfg.Connections[base]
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
		loc.ConnectionName = base
		loc.Connection, err = withURLChecked(connection, cfg.Dir)
		err = cmp.Or(cfg.Unset(config.InConnections, base), err)
	case scheme.MatchString(address) && !exists:
		loc.Connection, err = withURLChecked(config.Connection{URL: config.Secret(base)}, dir)
	case !exists && credential.MatchString(address):
		return loc, errors.New("malformed address: want a URL such as postgres://user:password@host/db#table")
	case sqliteName.MatchString(path):
		loc.Connection.URL, fragment = config.Secret("sqlite:"+path), part
	case exists || filepath.Ext(base) != "" || isFolder(path) || naming.HasWildcard(base):
		return fileLocation(reconcile.File{Path: path, Part: part}), nil
	default:
		known := slices.Concat(slices.Sorted(maps.Keys(cfg.Connections)),
			slices.Sorted(maps.Keys(cfg.Datasets)))
		return loc, fmt.Errorf("%q is not a URL, a data file, or the name of a connection or dataset%s", base,
			naming.DidYouMean(base, known))
	}
	if err != nil {
		return loc, err
	}
	loc.Table, err = parseTable(fragment)
	loc.Name = loc.Table.Name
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

// OfConnection resolves a connection of the configuration.
func OfConnection(cfg *config.Config, name string) (Location, error) {
	return parseAddress(cfg, name, cfg.Dir)
}

// OfDataset resolves a dataset of the configuration.
func OfDataset(cfg *config.Config, name string) (Location, error) {
	return resolve(cfg, cfg.Datasets[name], cfg.Dir, []string{name})
}
