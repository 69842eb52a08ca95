package sqlite

import (
	"context"
	"errors"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/sqltext"
)

// inspectKeys spells names as their tables do. A key that names no columns refers to the primary key.
const inspectKeys = `SELECT k.id || '' AS name, child.name || '' AS child, parent.name || '' AS parent,
	k."from" AS refers, c.name AS referred
	FROM sqlite_schema child, pragma_foreign_key_list(child.name) k
	JOIN sqlite_schema parent ON parent.type = 'table' AND parent.name = k."table" COLLATE NOCASE
	JOIN pragma_table_xinfo(parent.name) c ON c.name = k."to" COLLATE NOCASE OR k."to" IS NULL AND c.pk = k.seq + 1
	WHERE child.type = 'table'`

func (d dialect) Inspect(
	ctx context.Context,
	s *sqltable.Session,
	r *sqltable.Relation,
	plan dataset.WritePlan,
) (*sqltable.Constraints, error) {
	name := sqltable.QuoteWith("'", r.Name)
	var definitions []struct{ View, Collates bool }
	err := s.Select(ctx, &definitions, `SELECT type = 'view' AS "view", sql LIKE '%collate%' AS collates
		FROM sqlite_schema WHERE type IN ('table', 'view') AND name = `+name)
	if err != nil {
		return nil, err
	}
	if len(definitions) > 0 && definitions[0].View {
		return nil, errors.New("it is a view, whose writes cannot be checked: name the table behind it")
	}
	wanted := "child.name = " + name
	if plan.Removes() {
		wanted += " OR parent.name = " + name
	}
	var parts []sqltable.KeyPart
	if err := s.Select(ctx, &parts, inspectKeys+" AND ("+wanted+") ORDER BY child.name, k.id, k.seq"); err != nil {
		return nil, err
	}
	for i, part := range parts {
		parts[i].Child, parts[i].Parent = d.Quote(part.Child), d.Quote(part.Parent)
	}
	found := &sqltable.Constraints{LooseKeys: len(definitions) == 0 || definitions[0].Collates}
	found.Link(r.From, parts)
	var triggers []string
	err = s.Select(ctx, &triggers,
		"SELECT sql || '' FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = "+name+" COLLATE NOCASE")
	if err != nil {
		return nil, err
	}
	found.Triggered, found.Triggers = len(triggers) > 0, strings.Join(triggers, "\n")
	return found, inspectDefaults(ctx, s, r, found)
}

// inspectDefaults notes how SQLite fills columns in by itself.
func inspectDefaults(
	ctx context.Context,
	s *sqltable.Session,
	r *sqltable.Relation,
	found *sqltable.Constraints,
) error {
	name := sqltable.QuoteWith("'", r.Name)
	var columns []struct{ Name, Declared, Definition string }
	err := s.Select(ctx, &columns,
		`SELECT c.name, coalesce(dflt_value, '') AS declared, iif(hidden > 1, t.sql, '') AS definition
		FROM pragma_table_xinfo(`+name+`) c, sqlite_schema t WHERE t.type = 'table' AND t.name = `+name)
	found.Defaults, found.Expressions = map[string]string{}, map[string]string{}
	for _, c := range columns {
		switch column := r.Column(c.Name); {
		case c.Definition != "":
			found.Expressions[c.Name] = generatedExpressions(c.Definition)
		case c.Declared != "":
			found.Defaults[c.Name] = "(" + c.Declared + ")"
		case column != nil && !column.HasDefault: // The rowid is numbered.
			found.Defaults[c.Name] = "NULL"
		}
	}
	return err
}

// generatedExpressions returns the expressions of all the generated columns in a CREATE TABLE, which no pragma shows.
func generatedExpressions(definition string) string {
	var inside strings.Builder
	depth, previous := 0, ""
	for token := range quoting.Split(definition) {
		if depth > 0 {
			inside.WriteString(token)
		}
		switch {
		case sqltext.IsBlank(token):
			continue
		case token == "(" && (depth > 0 || strings.EqualFold(previous, "AS")):
			depth++
		case token == ")" && depth > 0:
			depth--
		}
		previous = token
	}
	return inside.String()
}
