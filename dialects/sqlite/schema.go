package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// object is a row of sqlite_schema. pragma_table_list cannot serve: it knows only the shadow tables of loaded modules.
type object struct {
	Type, Name, SQL string
	// Subject is the table that a trigger is on.
	Subject string
	// Encoding is that of the file's text.
	Encoding string

	// virtual is nil unless the object is a virtual table.
	virtual *virtualTable
	// owner is the virtual table whose data this table holds, or may hold if the module is unknown. It is nil for any
	// other table.
	owner *object
	// filledFrom names a table whose trigger inserts into this virtual table, if there is one.
	filledFrom string
	triggers   []*object
}

// readSchema returns a file's tables and views.
func readSchema(ctx context.Context, s *sqltable.Session) ([]*object, error) {
	var all, relations []*object
	// The driver would take a name that looks like a time for one, unless it comes from an expression.
	err := s.Select(ctx, &all, `SELECT type, name || '' AS name, tbl_name || '' AS subject, sql, encoding
		FROM sqlite_schema, pragma_encoding WHERE type <> 'index'
		UNION ALL VALUES ('table', 'sqlite_schema', '', '', '')`)
	byName := map[string]*object{}
	for _, o := range all {
		if o.Type != "trigger" {
			o.virtual = parseVirtual(o.SQL)
			relations, byName[foldName(o.Name)] = append(relations, o), o
		}
	}
	for _, o := range all {
		switch subject := byName[foldName(o.Subject)]; {
		case o.Type == "trigger" && subject != nil:
			subject.addTrigger(o, byName)
		case o.Type == "table":
			o.owner = ownerOf(o, byName)
		}
	}
	return relations, err
}

func (o *object) addTrigger(trigger *object, byName map[string]*object) {
	o.triggers = append(o.triggers, trigger)
	if o.Type != "table" { // The rows that pass through a view are stored nowhere else.
		return
	}
	body := words(trigger.SQL)
	for i := 1; i < len(body); i++ {
		filled := byName[quoting.Unquote(body[i])]
		if body[i-1] == "into" && filled != nil && filled.virtual != nil {
			filled.filledFrom = o.Name
		}
	}
}

// ownerOf returns the virtual table that o is a shadow table of, or nil. Such a table is named owner_suffix.
func ownerOf(o *object, byName map[string]*object) *object {
	name := foldName(o.Name)
	for end := strings.LastIndex(name, "_"); end >= 0; end = strings.LastIndex(name[:end], "_") {
		owner := byName[name[:end]]
		if owner != nil && owner.virtual != nil && o.virtual == nil && owner.virtual.owns(o, name[end+1:]) {
			return owner
		}
	}
	return nil
}

// listed reports whether a whole-database run compares the object: it is a table that may have rows of its own, as
// opposed to an index of another table's.
func (o *object) listed() bool {
	return o.Type == "table" && !strings.HasPrefix(foldName(o.Name), "sqlite_") &&
		(o.unwritable() == nil || o.mayBeShadow())
}

// mayBeShadow reports whether the table is named like a shadow table of a virtual table whose module is unknown. It may
// as well be one of the user's, so it is compared, but it is never written to.
func (o *object) mayBeShadow() bool { return o.owner != nil && o.owner.virtual.shadows == nil }

func (o *object) unreadable() error {
	switch {
	case o.virtual == nil:
	case !o.virtual.loaded:
		return fmt.Errorf("it is a virtual table of the module %s; %s: leave it out with --tables '!%s'",
			o.virtual.moduleName, knownModules, o.Name)
	case o.virtual.contentless:
		return fmt.Errorf("it is a contentless %s table, which stores no values to compare", o.virtual.moduleName)
	}
	return nil
}

func (o *object) unwritable() error {
	switch {
	case o.mayBeShadow():
		return fmt.Errorf("it may be a shadow table of the virtual table %q, whose module %s is unknown, "+
			"and only that module may write to one", o.owner.Name, o.owner.virtual.moduleName)
	case o.owner != nil:
		return fmt.Errorf("it is a shadow table of the virtual table %q, and only that may write to it", o.owner.Name)
	case o.filledFrom != "":
		return fmt.Errorf("it is a virtual table that a trigger on %q fills: sync that table instead", o.filledFrom)
	case o.virtual != nil && (o.virtual.derived || o.virtual.contentless || o.virtual.external):
		return fmt.Errorf("it is a virtual table of the module %s that stores no rows of its own", o.virtual.moduleName)
	}
	return nil
}

// needsPlainWrites reports whether a trigger has a conflict clause, as in INSERT OR REPLACE, which a statement's own
// OR ABORT would override. That is still wanted where the table has an ON CONFLICT clause.
func (o *object) needsPlainWrites() bool {
	return slices.ContainsFunc(o.triggers, func(trigger *object) bool {
		return hasPhrase(trigger.SQL, "or replace", "or ignore", "replace into")
	}) && !hasPhrase(o.SQL, "on conflict")
}

func hasPhrase(sql string, phrases ...string) bool {
	all := words(sql)
	for i := 1; i < len(all); i++ {
		if slices.Contains(phrases, all[i-1]+" "+all[i]) {
			return true
		}
	}
	return false
}
