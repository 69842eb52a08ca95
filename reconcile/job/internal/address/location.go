package address

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Location is a resolved address. It has a file, a connection or parts. A connection comes with a query, with a table,
// or with neither if the whole database is meant.
type Location struct {
	// Name is the user's label, else the table's name or the file's stem.
	Name       string
	File       reconcile.File
	Connection config.Connection
	// ConnectionName is set for a connection of the configuration.
	ConnectionName string
	Table          Table
	Query          string
	Where          string
	Reading        config.Reading
	// ExpectMatches is the number of matches that a glob must have, or 0.
	ExpectMatches int
	// MinRows is nil unless it is given.
	MinRows *int64
	// Parts is set for several sources, or for a glob of tables.
	Parts []Location
	// Written is the address of the parts as the job gives them. It is set once their globs are replaced by the
	// matches.
	Written string
}

// Table is the schema and table that an address names after its #.
type Table struct {
	// Name is empty where the address gives none.
	Schema, Name string
	// All is set for * and schema.*.
	All bool
	// Glob is set if the table or its schema has a wildcard, and no quotes. Only a source is read as one.
	Glob bool
}

// IsFile reports whether the location is a data file, a folder of them or a glob of them.
func (loc Location) IsFile() bool { return loc.File.Path != "" }

// IsDatabase reports whether the location is a whole database or schema, rather than one table, query or file.
func (loc Location) IsDatabase() bool {
	return !loc.IsFile() && loc.Query == "" && loc.Table.Name == "" && loc.Parts == nil
}

// Path returns the path of the data file or SQLite database, and "" for a database server.
func (loc Location) Path() string {
	return cmp.Or(loc.File.Path, databaseFile(loc.Connection.URL.Reveal()))
}

// Stem returns the table name to use on the other side of a pair when that side names only a database: the file's
// name without its extensions, or else the name of the table or query.
func (loc Location) Stem() string {
	if !loc.IsFile() {
		return cmp.Or(loc.Table.Name, loc.Name)
	}
	if loc.File.Path == dataset.Stdin {
		return ""
	}
	stem, _, _ := loc.File.SplitName()
	return stem
}

// WithTable returns the location of a table in the same schema.
func (loc Location) WithTable(name string) Location {
	loc.Table = Table{Schema: loc.Table.Schema, Name: name}
	return loc
}

// MayBeOneTable reports whether two addresses may lead to one table. Hosts prove nothing, as a server has many names.
func MayBeOneTable(a, b Location) bool {
	alike := func(x, y string) bool { return x == "" || y == "" || strings.EqualFold(x, y) }
	if a.Path() != "" || b.Path() != "" {
		first, _ := os.Stat(a.Path()) // A file that is not there is the same as no other.
		second, _ := os.Stat(b.Path())
		return os.SameFile(first, second) && alike(a.Table.Name, b.Table.Name)
	}
	databaseA, schemaA := a.namespace()
	databaseB, schemaB := b.namespace()
	return alike(databaseA, databaseB) && alike(schemaA, schemaB) && alike(a.Table.Name, b.Table.Name)
}

// namespace returns the database and the schema that an address on a server names, if it does.
func (loc Location) namespace() (database, schema string) {
	server, database, _ := SplitURL(loc.Connection.URL.Reveal())
	database = strings.TrimPrefix(database, "/")
	if strings.HasPrefix(strings.ToLower(server), "postgres") {
		return database, loc.Table.Schema
	}
	return cmp.Or(loc.Table.Schema, database), "" // Elsewhere a schema takes the place of the URL's.
}

// Place identifies the server, the database and the schema as the address spells them. It is empty unless the location
// is a table or a database.
func (loc Location) Place() string {
	if loc.Connection.URL == "" || loc.Query != "" {
		return ""
	}
	server, _, _ := SplitURL(loc.Connection.URL.Reveal())
	database, schema := loc.namespace()
	return fmt.Sprintf("%q %q %q", server[strings.LastIndexAny(server, "@/")+1:], database, schema)
}
