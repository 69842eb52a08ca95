package mysql

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	inspectTable = `SELECT table_type = 'VIEW' AS isview, @@max_allowed_packet AS packet,
		NOT EXISTS (SELECT 1 FROM information_schema.engines e WHERE e.engine = t.engine AND e.transactions = 'YES') AS irreversible
		FROM information_schema.tables t WHERE `
	inspectColumns = `SELECT column_name AS name, extra AS extra, IFNULL(column_default, '') AS given FROM information_schema.columns WHERE `
	inspectKeys    = `SELECT constraint_name AS name, table_schema AS childschema, table_name AS child, column_name AS refers,
		referenced_table_schema AS parentschema, referenced_table_name AS parent, referenced_column_name AS referred
		FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND (%s)
		ORDER BY table_schema, table_name, constraint_name, ordinal_position`
	// packetHeader is more than what a packet holds beside its statement.
	packetHeader = 64
)

// drawsFrom matches the default of a column that MariaDB numbers from a sequence.
var drawsFrom = regexp.MustCompile("^nextval\\((`[^`]+`\\.`[^`]+`)\\)$")

func (d dialect) Inspect(ctx context.Context, s *sqltable.Session, r *sqltable.Relation, kinds reconcile.Drift) (*sqltable.Constraints, error) {
	own := fmt.Sprintf("table_schema = %s AND table_name = %s", quoteText(r.Schema), quoteText(r.Name))
	var table struct {
		IsView, Irreversible bool
		Packet               int
	}
	if err := s.Conn.GetContext(ctx, &table, inspectTable+own); err != nil {
		return nil, err
	}
	if table.IsView {
		return nil, errors.New("it is a view, whose writes cannot be checked: name the table behind it")
	}
	found := &sqltable.Constraints{Irreversible: table.Irreversible, MostBytes: table.Packet - packetHeader}
	var columns []struct{ Name, Extra, Given string }
	if err := s.Select(ctx, &columns, inspectColumns+own); err != nil {
		return nil, err
	}
	for _, c := range columns {
		if strings.Contains(strings.ToLower(c.Extra), "on update") {
			found.Stamped = append(found.Stamped, c.Name)
		}
		if sequence := drawsFrom.FindStringSubmatch(c.Given); sequence != nil {
			// SETVAL takes only a constant, and never moves back.
			found.Counters = append(found.Counters, sqltable.Counter{Column: c.Name, Advance: []string{
				fmt.Sprintf("SET @advance = (SELECT CONCAT(%s, IFNULL(MAX(%s), 0), ')') FROM %s)", quoteText("DO SETVAL("+sequence[1]+", "), d.Quote(c.Name), r.From),
				"EXECUTE IMMEDIATE @advance",
			}})
		}
	}
	var err error
	if found.Checks, err = checks(ctx, s, r); err != nil {
		return nil, err
	}
	if table.Irreversible {
		return found, prove(ctx, s, r, found)
	}
	if kinds&(reconcile.Changed|reconcile.Extra) != 0 {
		own += fmt.Sprintf(" OR referenced_table_schema = %s AND referenced_table_name = %s", quoteText(r.Schema), quoteText(r.Name))
		// Only an account that may read the whole database is told that a table is not in it.
		if _, err := s.ColumnTypes(ctx, d.Quote(r.Schema)+".`no such table`"); errorNumber(err) == errTableDenied {
			found.Unseen = fmt.Errorf("a write could cascade into tables that the account cannot see: GRANT SELECT ON %s.*", d.Quote(r.Schema))
		}
	}
	return found, d.link(ctx, s, r, fmt.Sprintf(inspectKeys, own), found)
}

func (d dialect) link(ctx context.Context, s *sqltable.Session, r *sqltable.Relation, query string, found *sqltable.Constraints) error {
	var rows []struct {
		sqltable.KeyPart
		ChildSchema, ParentSchema string
	}
	err := s.Select(ctx, &rows, query)
	parts := make([]sqltable.KeyPart, len(rows))
	for i, row := range rows {
		parts[i] = row.KeyPart
		parts[i].Child, parts[i].Parent = d.Quote(row.ChildSchema)+"."+d.Quote(row.Child), d.Quote(row.ParentSchema)+"."+d.Quote(row.Parent)
	}
	found.Link(r.From, parts)
	return err
}

// prove notes the columns in which strict mode can store another value than Fit says, and without an error.
func prove(ctx context.Context, s *sqltable.Session, r *sqltable.Relation, found *sqltable.Constraints) error {
	var triggered bool
	err := s.Conn.GetContext(ctx, &triggered, fmt.Sprintf(`SELECT COUNT(*) > 0 FROM information_schema.triggers
		WHERE event_object_schema = %s AND event_object_table = %s`, quoteText(r.Schema), quoteText(r.Name)))
	found.Unproven = map[string]string{}
	for _, c := range r.Columns {
		switch kind := c.Type.Kind; {
		case triggered:
			found.Unproven[c.Name] = "the table has a trigger"
		case c.Generated:
			found.Unproven[c.Name] = "it is generated"
		case kind == value.Other, kind == value.JSON && c.Charset == "", kind == value.Set, c.Loose && c.Charset != "ascii",
			c.Base == "enum" && strings.Contains(c.Type.Native, "?"),
			(kind == value.Float || kind == value.Float32) && strings.Contains(c.Type.Native, ","):
			found.Unproven[c.Name] = "the server rounds or respells values of its type"
		}
	}
	return err
}
