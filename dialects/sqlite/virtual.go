package sqlite

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/ext/rtree"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// module describes a kind of virtual table.
type module struct {
	// shadows matches the suffixes of its shadow tables, the ordinary tables in which a virtual table keeps its data.
	// It is nil if they are not known.
	shadows *regexp.Regexp
	// loaded is set if connections have the module.
	loaded bool
	// derived is set if its tables only present what is stored elsewhere.
	derived bool
	// fullText is set for a full-text index, whose option content says where the text is stored.
	fullText bool
	// firstColumnIsRowid is set if the first column is the rowid.
	firstColumnIsRowid bool
}

const knownModules = "the built-in SQLite has only the modules fts5, rtree and geopoly"

var (
	fts3Shadows  = regexp.MustCompile(`^(content|segments|segdir|docsize|stat)$`)
	fts5Shadows  = regexp.MustCompile(`^(content|data|idx|docsize|config)$`)
	rtreeShadows = regexp.MustCompile(`^(node|parent|rowid)$`)
	noShadows    = regexp.MustCompile(`^\b$`) // It matches nothing.

	modules = map[string]module{
		"fts5":         {loaded: true, fullText: true, shadows: fts5Shadows},
		"fts5vocab":    {loaded: true, derived: true, shadows: noShadows},
		"rtree":        {loaded: true, firstColumnIsRowid: true, shadows: rtreeShadows},
		"rtree_i32":    {loaded: true, firstColumnIsRowid: true, shadows: rtreeShadows},
		"geopoly":      {loaded: true, shadows: rtreeShadows},
		"fts3":         {shadows: fts3Shadows},
		"fts4":         {fullText: true, shadows: fts3Shadows},
		"fts4aux":      {derived: true, shadows: noShadows},
		"fts3tokenize": {derived: true, shadows: noShadows},
		"dbstat":       {derived: true, shadows: noShadows},
	}
)

// loadModules leaves out the driver's modules that read other files, such as csv: a database could name any.
func loadModules(conn *sqlite3.Conn) error {
	return errors.Join(fts5.Register(conn), rtree.Register(conn))
}

// virtualTable is what CREATE VIRTUAL TABLE says.
type virtualTable struct {
	module
	moduleName string
	// A full-text index is external if another table holds its text, and contentless if none does.
	external, contentless bool
}

// parseVirtual returns nil for the definition of anything but a virtual table.
func parseVirtual(definition string) *virtualTable {
	// SQLite stores these first words in this spelling.
	if !strings.HasPrefix(definition, "CREATE VIRTUAL TABLE") {
		return nil
	}
	all := words(definition)
	all = all[slices.Index(all, "using")+1:]
	name := quoting.Unquote(all[0])
	v := &virtualTable{module: modules[name], moduleName: name}
	for i := 2; v.fullText && i < len(all); i++ {
		if all[i-2] == "content" && all[i-1] == "=" {
			v.contentless = slices.Contains([]string{"", ",", ")"}, quoting.Unquote(all[i]))
			v.external = !v.contentless
		}
	}
	return v
}

// owns reports whether a table that is named after v, with a suffix, may be one of v's shadow tables. For an unknown
// module that is any table whose name was quoted when it was created, since modules always quote it.
func (v *virtualTable) owns(table *object, suffix string) bool {
	if v.shadows == nil {
		name := words(table.SQL)[2]
		return quoting.Unquote(name) != name
	}
	return v.shadows.MatchString(suffix) && (suffix != "content" || !v.external)
}

// fillVirtual makes the rowid the key, and a column if the module hides it, since other tables refer to rows by it.
func (d dialect) fillVirtual(o *object, fields []field, relation *sqltable.Relation) {
	relation.Uncopyable = fmt.Errorf("the source is a virtual table, which a plain one cannot replace: "+
		"create it first, with %s", strings.Join(strings.Fields(o.SQL), " "))
	if !o.virtual.firstColumnIsRowid && !o.virtual.derived {
		fields = slices.Insert(fields, 0, field{Name: "rowid", Native: "INTEGER"})
	}
	for _, f := range fields {
		relation.Columns = append(relation.Columns, d.column(f))
	}
	if !o.virtual.derived {
		// An R-tree would read all its rows for each range of rowids.
		setRowid(relation, relation.Columns[0], o.virtual.fullText)
	}
}
