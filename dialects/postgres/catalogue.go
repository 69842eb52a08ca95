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

// identityPrefix, followed by a table's id, is its [dataset.Schema.Identity].
const identityPrefix = `concat_ws(' ', 'postgres', ` + serverIdentity + `, current_database(), '')`

// ownSize selects the estimated number and size of the rows that table c stores itself.
const ownSize = `greatest(c.reltuples, pg_stat_get_live_tuples(c.oid))::bigint AS rows,
	CASE WHEN c.reltuples > 0
		THEN (c.relpages + coalesce((SELECT relpages FROM pg_class WHERE oid = c.reltoastrelid), 0))
		* 8192.0 / c.reltuples ELSE 0 END::bigint AS rowbytes`

// definitionVersion is the [sqltable.Relation.DefinitionVersion] of table c, from the versions of its rows in the
// catalogue. A parent has none, since the tables below it count too.
const definitionVersion = `CASE WHEN c.relhassubclass THEN '' ELSE concat_ws(' ', c.oid, c.xmin, n.xmin,
	ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0)) END`

// describeTables returns each table as one row. It leaves the types to describeTypes, since a schema has many columns
// and few types, and the tables below it to describeFamilies, which most runs then need not have planned.
//
// A NOT NULL is not enforced in a foreign table, and from PostgreSQL 18 on it may never have been validated. Method 403
// is the B-tree.
const describeTables = `SELECT c.oid::bigint AS id, n.nspname AS schema, c.relname AS name, ` + ownSize + `,
	` + identityPrefix + ` || c.oid AS identity, c.relkind = 'v' AS derived, c.relkind IN ('m', 'f') AS nostructure,
	concat_ws(' ', (SELECT oid FROM pg_database WHERE datname = current_database()), c.oid,
		c.relfilenode) AS generation, c.relhassubclass AS parent, ` + definitionVersion + ` AS version,
	(SELECT coalesce(json_agg(json_build_object('Number', attnum, 'Name', attname, 'Type', atttypid::bigint,
			'Modifier', atttypmod, 'Native', format_type(atttypid, atttypmod), 'Collation', attcollation::bigint,
			'NotNull', attnotnull AND c.relkind <> 'f' AND NOT EXISTS (SELECT FROM pg_constraint k
				WHERE k.conrelid = c.oid AND k.contype = 'n' AND NOT k.convalidated AND attnum = ANY (k.conkey)),
			'Generated', attgenerated <> '', 'HasDefault', atthasdef OR attidentity <> '') ORDER BY attnum), '[]')
		FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
	(SELECT coalesce(json_agg(json_build_object('Primary', indisprimary, 'Unique', indisunique, 'Numbers', indkey,
			'Collations', indcollation::oid[]::bigint[], 'Options', indoption, 'DefaultBTree', NOT EXISTS (
				SELECT FROM pg_opclass WHERE oid = ANY (indclass) AND NOT (opcdefault AND opcmethod = 403)))
			ORDER BY indisprimary DESC, indexrelid), '[]')
		FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL AND indexprs IS NULL) AS indexes` +
	fromTables

// describedTable is a row of describeTables.
type describedTable struct {
	ID, Rows, RowBytes                 int64
	Schema, Name, Identity, Generation string
	Version                            string
	Derived, NoStructure               bool
	// Parent is set if the table has, or once had, partitions or tables that inherit from it.
	Parent           bool
	Columns, Indexes []byte
}

// attribute is a column as the catalogue has it.
type attribute struct {
	Name, Native                   string
	Type, Collation                int64
	Number, Modifier               int
	NotNull, Generated, HasDefault bool
}

// indexEntry is an index as the catalogue has it.
type indexEntry struct {
	Primary, Unique, DefaultBTree bool
	// Numbers has the numbers of the key's columns, followed by those of any that the index only includes. Collations
	// and Options are for the key's.
	Numbers, Options []int
	Collations       []int64
}

// index returns the index on some of a table's attributes. It is ordered if it is a default B-tree in its columns' own
// collations, and they all ascend or all descend.
func (e indexEntry) index(attributes []attribute) sqltable.Index {
	const ascending, descending = 0, 3
	direction := e.Options[0]
	index := sqltable.Index{
		Index:   dataset.Index{Primary: e.Primary, Unique: e.Unique},
		Ordered: e.DefaultBTree && (direction == ascending || direction == descending),
	}
	for i, option := range e.Options {
		a := attributes[slices.IndexFunc(attributes, func(a attribute) bool { return a.Number == e.Numbers[i] })]
		index.Columns = append(index.Columns, a.Name)
		index.Ordered = index.Ordered && option == direction && e.Collations[i] == a.Collation
	}
	return index
}

func (d dialect) Describe(ctx context.Context, s *sqltable.Session, schema, name string) ([]*sqltable.Relation, error) {
	var tables []describedTable
	if err := s.Select(ctx, &tables, describeTables+d.wanted(schema, name)); err != nil {
		return nil, err
	}
	relations := make([]*sqltable.Relation, len(tables))
	attributes := make([][]attribute, len(tables))
	parents := map[int64]*sqltable.Relation{}
	for i, t := range tables {
		relations[i] = &sqltable.Relation{
			Schema: t.Schema, Name: t.Name, From: d.Quote(t.Schema) + "." + d.Quote(t.Name),
			Generation: t.Generation, DefinitionVersion: t.Version,
			Identity: t.Identity, Rows: t.Rows, RowBytes: t.RowBytes, Derived: t.Derived, NoStructure: t.NoStructure,
		}
		if t.Parent {
			parents[t.ID] = relations[i]
		}
		var indexes []indexEntry
		if err := json.Unmarshal(t.Indexes, &indexes); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(t.Columns, &attributes[i]); err != nil {
			return nil, err
		}
		for _, entry := range indexes {
			relations[i].Indexes = append(relations[i].Indexes, entry.index(attributes[i]))
		}
	}
	types, err := loadTypes(ctx, s, slices.Concat(attributes...))
	if err != nil {
		return nil, err
	}
	for i, relation := range relations {
		relation.Columns = types.columns(attributes[i])
	}
	return relations, addFamilies(ctx, s, parents)
}

func (d dialect) DefinitionVersion(ctx context.Context, s *sqltable.Session, schema, name string) (string, error) {
	var versions []string
	err := s.Select(ctx, &versions, "SELECT "+definitionVersion+fromTables+d.wanted(schema, name))
	return strings.Join(versions, ""), err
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
