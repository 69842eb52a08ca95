package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	inspectTable = `SELECT table_type = 'VIEW' AS isview, @@max_allowed_packet AS packet,
		NOT EXISTS (SELECT 1 FROM information_schema.engines e WHERE e.engine = t.engine
			AND e.transactions = 'YES') AS nontransactional
		FROM information_schema.tables t WHERE `
	inspectColumns = `SELECT column_name AS name, extra AS extra, column_default AS declared,
		IFNULL(generation_expression, '') AS expression FROM information_schema.columns WHERE `
	inspectKeys = `SELECT constraint_name AS name, table_schema AS childschema, table_name AS child,
		column_name AS refers,
		referenced_table_schema AS parentschema, referenced_table_name AS parent, referenced_column_name AS referred
		FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND (%s)
		ORDER BY table_schema, table_name, constraint_name, ordinal_position`
	// packetHeader is more than what a packet holds beside its statement.
	packetHeader = 64
)

// drawsFrom matches the default of a column that MariaDB numbers from a sequence.
var drawsFrom = regexp.MustCompile("^nextval\\((`[^`]+`\\.`[^`]+`)\\)$")

func (d dialect) Inspect(
	ctx context.Context,
	s *sqltable.Session,
	r *sqltable.Relation,
	plan dataset.WritePlan,
) (*sqltable.Constraints, error) {
	own := fmt.Sprintf("table_schema = %s AND table_name = %s", quoteText(r.Schema), quoteText(r.Name))
	var table struct {
		IsView, NonTransactional bool
		Packet                   int
	}
	if err := s.Conn.GetContext(ctx, &table, inspectTable+own); err != nil {
		return nil, err
	}
	if table.IsView {
		return nil, errors.New("it is a view, whose writes cannot be checked: name the table behind it")
	}
	found := &sqltable.Constraints{NonTransactional: table.NonTransactional,
		MaxStatementBytes: table.Packet - packetHeader}
	if err := inspectDefaults(ctx, s, r, own, found); err != nil {
		return nil, err
	}
	var err error
	found.Checks, err = checks(ctx, s, r)
	if err != nil {
		return nil, err
	}
	if err := findTriggers(ctx, s, r, plan, found); err != nil {
		return nil, err
	}
	if table.NonTransactional {
		findUnpredictable(r, found)
		return found, nil
	}
	if !plan.Removes() {
		return found, d.link(ctx, s, r, fmt.Sprintf(inspectKeys, own), found)
	}
	own += fmt.Sprintf(" OR referenced_table_schema = %s AND referenced_table_name = %s", quoteText(r.Schema),
		quoteText(r.Name))
	if err := d.link(ctx, s, r, fmt.Sprintf(inspectKeys, own), found); err != nil {
		return nil, err
	}
	return found, d.findHiddenChildren(ctx, s, r, found)
}

// inspectDefaults notes how the server fills columns in by itself. The condition picks the table from the catalogue.
func inspectDefaults(
	ctx context.Context,
	s *sqltable.Session,
	r *sqltable.Relation,
	condition string,
	found *sqltable.Constraints,
) error {
	var columns []struct {
		Name, Extra, Expression string
		Declared                sql.NullString
	}
	if err := s.Select(ctx, &columns, inspectColumns+condition); err != nil {
		return err
	}
	found.Defaults, found.Expressions = map[string]string{}, map[string]string{}
	for _, c := range columns {
		extra, declared := strings.ToLower(c.Extra), c.Declared.String
		if strings.Contains(extra, "on update") {
			found.OnUpdateColumns = append(found.OnUpdateColumns, c.Name)
		}
		switch match := drawsFrom.FindStringSubmatch(declared); {
		case match != nil:
			found.Sequences = append(found.Sequences, readSequence(ctx, s, c.Name, match[1]))
		case c.Expression != "":
			found.Expressions[c.Name] = c.Expression
		case strings.Contains(extra, "auto_increment"):
		case !c.Declared.Valid:
			found.Defaults[c.Name] = "NULL"
		// MariaDB shows every default as SQL, and MySQL only an expression or bits.
		case parseVersion(r.Version).mariaDB,
			strings.HasPrefix(declared, "CURRENT_TIMESTAMP"),
			strings.HasPrefix(declared, "b'"):
			found.Defaults[c.Name] = declared
		case strings.Contains(extra, "default_generated"):
		case value.IsNumber([]byte(declared)) && r.Column(c.Name) != nil && r.Column(c.Name).Type.Kind.Numeric():
			found.Defaults[c.Name] = declared
		default:
			found.Defaults[c.Name] = quoteText(declared)
		}
	}
	return nil
}

// readSequence reads a sequence of MariaDB.
// SETVAL never moves one back, but takes any number, so it is given one of the sequence's own.
func readSequence(ctx context.Context, s *sqltable.Session, column, sequence string) sqltable.Sequence {
	var q struct {
		Step, Least, Most, Next int64
		Cycles                  bool
	}
	err := s.Conn.GetContext(ctx, &q, "SELECT increment AS step, minimum_value AS `least`, maximum_value AS most, "+
		"next_not_cached_value AS `next`, cycle_option AS cycles FROM "+sequence)
	if err != nil {
		err = fmt.Errorf("the application's next insert could collide unless the sequence of %q is moved on: "+
			"GRANT SELECT, INSERT ON %s: %w", column, sequence, err)
	}
	step := cmp.Or(q.Step, 1) // With an increment of 0, the server takes its steps from auto_increment_increment.
	return sqltable.Sequence{
		Column: column,
		Step:   step,
		Min:    q.Least,
		Max:    q.Most,
		Cycles: q.Cycles,
		Denied: err,
		Advance: func(past int64) string {
			overshoot := (past%step - q.Next%step + 2*step) % step
			return fmt.Sprintf("DO SETVAL(%s, %d)", sequence, past-overshoot)
		},
	}
}

func (d dialect) link(
	ctx context.Context,
	s *sqltable.Session,
	r *sqltable.Relation,
	query string,
	found *sqltable.Constraints,
) error {
	var rows []struct {
		sqltable.KeyPart
		ChildSchema, ParentSchema string
	}
	err := s.Select(ctx, &rows, query)
	parts := make([]sqltable.KeyPart, len(rows))
	for i, row := range rows {
		parts[i] = row.KeyPart
		parts[i].Child = d.Quote(row.ChildSchema) + "." + d.Quote(row.Child)
		parts[i].Parent = d.Quote(row.ParentSchema) + "." + d.Quote(row.Parent)
	}
	found.Link(r.From, parts)
	return err
}

// findUnpredictable notes the columns in which strict mode can store another value than
// Coerce says, and without an error.
func findUnpredictable(r *sqltable.Relation, found *sqltable.Constraints) {
	found.Unpredictable = map[string]string{}
	for _, c := range r.Columns {
		switch kind := c.Type.Kind; {
		case found.Triggered:
			found.Unpredictable[c.Name] = "the table has a trigger"
		case c.Generated:
			found.Unpredictable[c.Name] = "it is generated"
		case kind == value.Other,
			kind == value.JSON && c.Charset == "",
			kind == value.Set,
			c.MixedKinds && c.Charset != "ascii",
			c.Base == "enum" && strings.Contains(c.Type.Native, "?"),
			(kind == value.Float || kind == value.Float32) && strings.Contains(c.Type.Native, ","):
			found.Unpredictable[c.Name] = "the server rounds or respells values of its type"
		}
	}
}
