package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

func schemaName(schema string) string {
	if schema == "" {
		return "DATABASE()"
	}
	return quoteText(schema)
}

var errNoDatabase = errors.New("no database is named: put it in the URL, as in mysql://user@host/database")

func (dialect) Tables(ctx context.Context, s *sqltable.Session, schema string) ([]string, error) {
	var found []sql.NullString
	// A NULL in the result means that the connection has no default database.
	err := s.Select(ctx, &found, `SELECT table_name FROM information_schema.tables
		WHERE table_schema = `+schemaName(schema)+` AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
		UNION ALL SELECT NULL FROM DUAL WHERE `+schemaName(schema)+` IS NULL`)
	names := make([]string, len(found))
	for i, name := range found {
		names[i] = name.String
		if !name.Valid {
			return nil, errNoDatabase
		}
	}
	return names, err
}

// The catalogue's tables are read one by one, since MariaDB joins them by
// opening every table on the server.
const (
	describeTables = `SELECT table_schema AS db, table_name AS name, IFNULL(table_rows, 0) AS estimate,
		IFNULL(avg_row_length, 0) AS width, table_type = 'VIEW' AS derived, VERSION() AS version,
		IFNULL(CAST(create_time AS CHAR), '') AS created,
		` + identityVariable + ` AS server FROM information_schema.tables WHERE `
	describeColumns = `SELECT table_name AS owner, column_name AS name, data_type AS base, column_type AS native,
		is_nullable = 'YES' AS nullable, IFNULL(column_default, 'NULL') <> 'NULL' AS defaulted, extra AS extra,
		IF(column_default LIKE 'nextval(%', column_default, '') AS nextval,
		IFNULL(character_maximum_length, 0) AS length, IFNULL(numeric_precision, 0) AS digits,
		COALESCE(numeric_scale, datetime_precision, 0) AS scale, ordinal_position AS position,
		IFNULL(character_set_name, '') AS charset, IFNULL(collation_name, '') AS collation
		FROM information_schema.columns WHERE `
	describeIndexes = `SELECT table_name AS owner, index_name AS name, IFNULL(column_name, '') AS part,
		non_unique = 0 AS isunique,
		index_type = 'BTREE' AND sub_part IS NULL AND collation <=> 'A'
			/*!80000 AND is_visible = 'YES' */ /*M!100600 AND ignored = 'NO' */ AS ordered
		FROM information_schema.statistics WHERE `
	// MariaDB's JSON is text with a check.
	describeChecks = `SELECT table_name AS owner, check_clause AS clause
		FROM information_schema.check_constraints WHERE `
)

type table struct {
	DB, Name, Server, Version, Created string
	Estimate, Width                    int64
	Derived                            bool
}

// field is a column as the catalogue has it.
type field struct {
	Owner, Name, Base, Native, Extra, Charset, Collation string
	// Nextval is the default of a column that may be numbered from a sequence.
	Nextval                 string
	Nullable, Defaulted     bool
	Length                  int64
	Digits, Scale, Position int
}

func (d dialect) Describe(ctx context.Context, s *sqltable.Session, schema, name string) ([]*sqltable.Relation, error) {
	wanted := "table_schema = " + schemaName(schema)
	if name != "" {
		wanted += " AND table_name = " + quoteText(name)
	}
	var tables []table
	err := s.Select(ctx, &tables, describeTables+wanted)
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	server := parseVersion(tables[0].Version)
	relations := make([]*sqltable.Relation, len(tables))
	byName := map[string]*sqltable.Relation{}
	for i, t := range tables {
		from := d.Quote(t.DB) + "." + d.Quote(t.Name)
		relations[i] = &sqltable.Relation{
			Schema:     t.DB,
			Name:       t.Name,
			From:       from,
			Identity:   t.Server + " " + from,
			Generation: t.Created, GenerationServer: t.Server,
			Version:  t.Version,
			Rows:     t.Estimate,
			RowBytes: t.Width,
			Derived:  t.Derived,

			NoWindowFunctions: server.mySQL5,
		}
		byName[t.Name] = relations[i]
	}
	fields, err := d.fields(ctx, s, server, wanted)
	if err != nil {
		return nil, err
	}
	for _, f := range fields {
		if relation, ok := byName[f.Owner]; ok {
			relation.Columns = append(relation.Columns, d.column(f, server))
		}
	}
	return relations, addIndexes(ctx, s, wanted, byName)
}

func (d dialect) fields(
	ctx context.Context,
	s *sqltable.Session,
	server version,
	wanted string,
) (fields []field, err error) {
	if err := s.Select(ctx, &fields, describeColumns+wanted); err != nil {
		return nil, err
	}
	slices.SortStableFunc(fields, func(a, b field) int { return a.Position - b.Position })
	if !server.mariaDB || !slices.ContainsFunc(fields, func(f field) bool { return f.Base == "longtext" }) {
		return fields, nil
	}
	type check struct{ Owner, Clause string }
	var checks []check
	statement := describeChecks + strings.Replace(wanted, "table_schema", "constraint_schema", 1)
	if err := s.Select(ctx, &checks, statement); err != nil {
		return nil, err
	}
	for i, f := range fields {
		if f.Base == "longtext" && slices.Contains(checks, check{f.Owner, "json_valid(" + d.Quote(f.Name) + ")"}) {
			fields[i].Base, fields[i].Native = "json", "json"
		}
	}
	return fields, nil
}

func addIndexes(ctx context.Context, s *sqltable.Session, wanted string, byName map[string]*sqltable.Relation) error {
	var parts []struct {
		Owner, Name, Part string
		IsUnique, Ordered bool
	}
	statement := describeIndexes + wanted + " ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index"
	if err := s.Select(ctx, &parts, statement); err != nil {
		return err
	}
	for _, part := range parts {
		relation := byName[part.Owner]
		if relation == nil {
			continue
		}
		last := len(relation.Indexes) - 1
		if last < 0 || relation.Indexes[last].Name != part.Name {
			relation.Indexes = append(relation.Indexes, sqltable.Index{Name: part.Name, Ordered: true})
		}
		index := &relation.Indexes[len(relation.Indexes)-1]
		index.Primary = part.Name == "PRIMARY"
		index.Columns = append(index.Columns, part.Part)
		index.Unique = part.IsUnique
		index.Ordered = index.Ordered && part.Ordered
	}
	for _, relation := range byName {
		// An expression, or a column that the server keeps for itself, has no place among the columns.
		relation.Indexes = slices.DeleteFunc(relation.Indexes, func(index sqltable.Index) bool {
			return slices.ContainsFunc(index.Columns, func(name string) bool { return relation.Column(name) == nil })
		})
	}
	return nil
}

// DescribeQuery asks a row of NULLs for the character sets, which the driver does not tell.
func (d dialect) DescribeQuery(ctx context.Context, s *sqltable.Session, from string) ([]*sqltable.Column, error) {
	types, err := s.ColumnTypes(ctx, from)
	if err != nil {
		return nil, err
	}
	var charsets []string
	list := sqltable.List(types, func(t *sql.ColumnType) string { return "CHARSET(r." + d.Quote(t.Name()) + ")" })
	nullRow := "(SELECT 1) one LEFT JOIN (SELECT * FROM " + from + " LIMIT 0) r ON TRUE"
	err = s.Select(ctx, &charsets, "SELECT CONCAT_WS(' ', "+list+") FROM "+nullRow)
	if err != nil {
		return nil, err
	}
	columns := make([]*sqltable.Column, len(types))
	for i, charset := range strings.Fields(charsets[0]) {
		columns[i] = d.column(queryField(types[i], charset), version{})
	}
	return columns, nil
}

func queryField(t *sql.ColumnType, charset string) field {
	base, unsigned := strings.CutPrefix(strings.ToLower(t.DatabaseTypeName()), "unsigned ")
	digits, scale, _ := t.DecimalSize()
	f := field{Name: t.Name(), Base: base, Native: base, Nullable: true}
	switch base {
	case "decimal":
		f.Digits, f.Scale = int(min(digits+1, maxDigits)), int(scale)
		f.Native = fmt.Sprintf("decimal(%d,%d)", f.Digits, f.Scale)
	case "datetime", "timestamp", "time":
		f.Scale, f.Native = 6, base+"(6)"
	case "bit": // The driver does not tell its width.
		f.Native = "bigint unsigned"
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set":
		f.Charset, f.Native = charset, "longtext"
	case "binary", "varbinary", "blob":
		f.Native = "longblob"
	}
	if unsigned {
		f.Native += " unsigned"
	}
	return f
}
