package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// listed is the condition for the tables that a whole-database run compares. It leaves out partitions, the server's own
// tables, and those that an extension owns.
const listed = `c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
	AND NOT EXISTS (SELECT FROM pg_depend d
		WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')
	AND NOT EXISTS (SELECT FROM pg_depend d
		WHERE d.classid = 'pg_namespace'::regclass AND d.objid = n.oid AND d.deptype = 'e')`

const fromTables = ` FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE `

func inSchema(schema string) string {
	if schema == "" {
		return "pg_table_is_visible(c.oid)"
	}
	// By its id, the tables of other schemas are dropped before any costlier condition is tested on them.
	return "c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = " + pq.QuoteLiteral(schema) + ")"
}

func (dialect) Tables(ctx context.Context, s *sqltable.Session, schema string) (names []string, err error) {
	err = s.Select(ctx, &names, `SELECT c.relname`+fromTables+inSchema(schema)+` AND `+listed)
	return names, err
}

// AllTables declines if the address sets a search_path, which is taken as the user's choice of schemas.
func (dialect) AllTables(ctx context.Context, s *sqltable.Session) (tables []dataset.TableName, err error) {
	var sources []string
	if err := s.Select(ctx, &sources, `SELECT source FROM pg_settings WHERE name = 'search_path'`); err != nil {
		return nil, err
	}
	if slices.Contains(sources, "client") {
		return nil, errors.ErrUnsupported
	}
	const list = `SELECT n.nspname AS schema, c.relname AS name, pg_table_is_visible(c.oid) AS visible`
	err = s.Select(ctx, &tables, list+fromTables+listed)
	return tables, err
}

// family starts a query for the ids of table c and of every table whose rows it shows: its partitions, or those that
// inherit from it.
const family = `WITH RECURSIVE family (id) AS (
	SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = id) `

// notNull is the condition that column a of table c is known to hold no NULL. The declaration is not enough: a table
// that inherits the column may have dropped the constraint, a foreign table does not enforce it, and from PostgreSQL 18
// on it may never have been validated.
const notNull = `attnotnull AND c.relkind <> 'f' AND NOT EXISTS (SELECT FROM pg_constraint k
			WHERE k.conrelid = c.oid AND k.contype = 'n' AND NOT k.convalidated AND a.attnum = ANY (k.conkey))
		AND (NOT c.relhassubclass OR NOT EXISTS (` + family + `SELECT FROM family JOIN pg_class m ON m.oid = id
			JOIN pg_attribute b ON b.attrelid = id AND b.attname = a.attname WHERE NOT b.attnotnull OR m.relkind = 'f'
				OR EXISTS (SELECT FROM pg_constraint k
					WHERE k.conrelid = id AND k.contype = 'n' AND NOT k.convalidated)))`

// identityPrefix, followed by a table's id, is its [dataset.Schema.Identity].
const identityPrefix = `concat_ws(' ', 'postgres', ` + serverIdentity + `, current_database(), '')`

// describeTables returns each table as one row. It leaves the types to
// describeTypes, since a schema has many columns and few types. An index is ordered
// if it is a default B-tree (method 403), all ascending (option 0) or all descending (3).
const describeTables = `SELECT n.nspname AS schema, c.relname AS name,
	greatest(c.reltuples, pg_stat_get_live_tuples(c.oid))::bigint AS rows,
	CASE WHEN c.reltuples > 0
		THEN (c.relpages + coalesce((SELECT relpages FROM pg_class WHERE oid = c.reltoastrelid), 0))
		* 8192.0 / c.reltuples ELSE 0 END::bigint AS rowbytes,
	` + identityPrefix + ` || c.oid AS identity, c.relkind = 'v' AS derived, c.relkind IN ('m', 'f') AS nostructure,
	concat_ws(' ', (SELECT oid FROM pg_database WHERE datname = current_database()), c.oid,
		c.relfilenode) AS generation,
	c.relkind <> 'p' AND c.relhassubclass AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) AS inherited,
	CASE WHEN c.relhassubclass THEN (` + family + `SELECT coalesce(json_agg(json_build_object('Name', m.relname,
			'Identity', ` + identityPrefix + ` || id,
			'Qualified', id::regclass::text, 'File', m.relfilenode::text)), '[]')
		FROM family JOIN pg_class m ON m.oid = id WHERE id <> c.oid) ELSE '[]' END AS descendants,
	(SELECT coalesce(json_agg(json_build_object('Name', attname, 'Type', atttypid::bigint, 'Modifier', atttypmod,
			'Native', format_type(atttypid, atttypmod), 'Collation', attcollation::bigint, 'NotNull', ` + notNull + `,
			'Generated', attgenerated <> '', 'HasDefault', atthasdef OR attidentity <> '') ORDER BY attnum), '[]')
		FROM pg_attribute a WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
	(SELECT coalesce(json_agg(json_build_object('Primary', indisprimary, 'Unique', indisunique,
			'Columns', k.names, 'Ordered', k.ordered)
			ORDER BY indisprimary DESC, indexrelid), '[]')
		FROM pg_index i, LATERAL (
			SELECT json_agg(attname ORDER BY p) AS names,
				bool_and(opcdefault AND opcmethod = 403 AND indcollation[p] = attcollation)
					AND (bool_and(indoption[p] = 0) OR bool_and(indoption[p] = 3)) AS ordered
			FROM generate_series(0, indnkeyatts - 1) p
			JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[p]
			JOIN pg_opclass o ON o.oid = indclass[p]) k
		WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL AND indexprs IS NULL) AS indexes` + fromTables

// attribute is a column as the catalogue has it.
type attribute struct {
	Name, Native                   string
	Type, Collation                int64
	Modifier                       int
	NotNull, Generated, HasDefault bool
}

func (d dialect) Describe(ctx context.Context, s *sqltable.Session, schema, name string) ([]*sqltable.Relation, error) {
	var tables []struct {
		Schema, Name, Identity string
		Generation             string
		Rows, RowBytes         int64
		Derived, Inherited     bool
		NoStructure            bool
		Columns, Indexes       []byte
		Descendants            []byte
	}
	if err := s.Select(ctx, &tables, describeTables+d.wanted(schema, name)); err != nil {
		return nil, err
	}
	relations := make([]*sqltable.Relation, len(tables))
	attributes := make([][]attribute, len(tables))
	for i, t := range tables {
		relations[i] = &sqltable.Relation{
			Schema: t.Schema, Name: t.Name, From: d.Quote(t.Schema) + "." + d.Quote(t.Name),
			Generation: t.Generation,
			Identity:   t.Identity, Rows: t.Rows, RowBytes: t.RowBytes, Derived: t.Derived, NoStructure: t.NoStructure,
		}
		if t.Inherited {
			relations[i].Only = "ONLY " + relations[i].From
		}
		if err := setDescendants(relations[i], t.Descendants); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(t.Indexes, &relations[i].Indexes); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(t.Columns, &attributes[i]); err != nil {
			return nil, err
		}
	}
	types, err := loadTypes(ctx, s, slices.Concat(attributes...))
	if err != nil {
		return nil, err
	}
	for i, relation := range relations {
		relation.Columns = types.columns(attributes[i])
	}
	return relations, nil
}

// wanted returns the condition for one table, or for "" all the listed ones. It looks for the name as it is spelt, and
// then in lower case, as SQL would without quotes.
func (d dialect) wanted(schema, name string) string {
	if name == "" {
		return inSchema(schema) + " AND " + listed
	}
	qualified := d.Quote(name)
	if schema != "" {
		qualified = d.Quote(schema) + "." + qualified
	}
	return fmt.Sprintf("c.oid = coalesce(to_regclass(%s), to_regclass(%s)) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')",
		pq.QuoteLiteral(qualified), pq.QuoteLiteral(strings.ToLower(qualified)))
}

// DescribeQuery asks for the types of a row of NULLs, since the driver knows only the built-in ones.
func (d dialect) DescribeQuery(ctx context.Context, s *sqltable.Session, from string) ([]*sqltable.Column, error) {
	columns, err := s.ColumnTypes(ctx, from)
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	aliases, typeOf := make([]string, len(columns)), make([]string, len(columns))
	for i := range columns {
		aliases[i] = fmt.Sprint("c", i)
		typeOf[i] = "pg_typeof(r." + aliases[i] + ")"
	}
	var attributes []attribute
	err = s.Select(ctx, &attributes, `SELECT t::oid::bigint AS type, format_type(t, -1) AS native, -1 AS modifier
		FROM (SELECT) one LEFT JOIN (SELECT * FROM `+from+` LIMIT 0) r `+sqltable.Tuple(aliases)+` ON true,
		unnest(ARRAY[`+strings.Join(typeOf, ", ")+`]) WITH ORDINALITY u (t, n) ORDER BY n`)
	if err != nil {
		return nil, err
	}
	for i, c := range columns {
		attributes[i].Name = c.Name()
	}
	types, err := loadTypes(ctx, s, attributes)
	return types.columns(attributes), err
}

func (a attribute) column() dataset.Column {
	return dataset.Column{Name: a.Name, Nullable: !a.NotNull, Generated: a.Generated, HasDefault: a.HasDefault}
}

// setDescendants reads the JSON list of a relation's partitions, or of the tables that inherit from it.
func setDescendants(relation *sqltable.Relation, list []byte) error {
	var descendants []struct {
		dataset.Descendant
		Qualified, File string
	}
	if err := json.Unmarshal(list, &descendants); err != nil || len(descendants) == 0 {
		return err
	}
	relation.PartGenerations = map[string]string{}
	for _, d := range descendants {
		relation.Descendants = append(relation.Descendants, d.Descendant)
		relation.PartGenerations[d.Qualified] = d.File
	}
	return nil
}
