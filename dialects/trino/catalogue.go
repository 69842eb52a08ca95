package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

var errNoSchema = errors.New("name the schema, as #schema.table or #schema.*, " +
	"or after the catalog, as /catalog/schema")

// resolve returns a schema's name, or the default one, in lower case as Trino has every name.
func (d dialect) resolve(schema string) (string, error) {
	schema = strings.ToLower(cmp.Or(schema, d.schema))
	if schema == "" {
		return "", errNoSchema
	}
	return schema, nil
}

func (d dialect) Tables(ctx context.Context, s *sqltable.Session, schema string) (names []string, err error) {
	schema, err = d.resolve(schema)
	if err != nil {
		return nil, err
	}
	err = s.Select(ctx, &names, `SELECT table_name FROM information_schema.tables
		WHERE table_type = 'BASE TABLE' AND table_schema = `+quoteText(schema))
	return names, err
}

// describeColumns takes a schema, and a condition on the table's name.
const describeColumns = `SELECT table_name "table", column_name name, data_type type, is_nullable = 'YES' nullable,
	table_name IN (
		SELECT table_name FROM information_schema.tables WHERE table_schema = %[1]s AND %[2]s AND table_type = 'VIEW'
		UNION ALL
		SELECT name FROM system.metadata.materialized_views WHERE catalog_name = current_catalog AND schema_name = %[1]s
	) isview
FROM information_schema.columns WHERE table_schema = %[1]s AND %[2]s ORDER BY table_name, ordinal_position`

// Describe leaves out of a whole schema the relations whose query plan must be checked, so that one of them can fail
// without the others. They are then asked for by name.
func (d dialect) Describe(ctx context.Context, s *sqltable.Session, schema, name string) ([]*sqltable.Relation, error) {
	schema, err := d.resolve(schema)
	if err != nil {
		return nil, err
	}
	hasLosses := remoteEngines[d.connectorName()] != nil
	if name == "" {
		if hasLosses {
			return nil, nil
		}
		relations, err := d.relations(ctx, s, schema, "true")
		return slices.DeleteFunc(relations, d.isView), err
	}
	relations, err := d.relations(ctx, s, schema, "table_name = "+quoteText(strings.ToLower(name)))
	if err != nil || len(relations) == 0 {
		return nil, err
	}
	relation := relations[0]
	relation.Rows = estimateRows(ctx, s, relation.From)
	switch {
	case d.isView(relation):
		err = d.markLossyColumns(ctx, s, relation.From, relation.Columns)
	case hasLosses:
		err = d.ensureExact(ctx, s, relation)
	}
	return relations, err
}

// relations describes the tables and views of a schema whose table_name meets a condition.
func (d dialect) relations(
	ctx context.Context, s *sqltable.Session, schema, condition string,
) (relations []*sqltable.Relation, err error) {
	var rows []struct {
		Table, Name, Type string
		Nullable, IsView  bool
	}
	if err := s.Select(ctx, &rows, fmt.Sprintf(describeColumns, quoteText(schema), condition)); err != nil {
		return nil, err
	}
	var relation *sqltable.Relation
	for _, row := range rows {
		if relation == nil || row.Table != relation.Name {
			from := d.Quote(d.catalog) + "." + d.Quote(schema) + "." + d.Quote(row.Table)
			identity := fmt.Sprint(engine, " ", d.cluster.coordinator.Load(), " ", from)
			relation = &sqltable.Relation{Schema: schema, Name: row.Table, From: from, Identity: identity}
			relations = append(relations, relation)
			if row.IsView {
				d.cluster.views.Store(from, true)
			} else {
				d.cluster.views.Delete(from)
			}
		}
		relation.Columns = append(relation.Columns, newColumn(row.Name, row.Type, row.Nullable))
	}
	return relations, nil
}

// isView reports whether a relation that has been described is a view or a materialized view of Trino's own.
func (d dialect) isView(relation *sqltable.Relation) bool {
	_, isView := d.cluster.views.Load(relation.From)
	return isView
}

// estimateRows returns 0 where the connector will not say.
func estimateRows(ctx context.Context, s *sqltable.Session, from string) int64 {
	var statistics []struct {
		Column   sql.NullString  `db:"column_name"`
		Size     sql.NullFloat64 `db:"data_size"`
		Distinct sql.NullFloat64 `db:"distinct_values_count"`
		Nulls    sql.NullFloat64 `db:"nulls_fraction"`
		Rows     sql.NullFloat64 `db:"row_count"`
		Low      sql.NullString  `db:"low_value"`
		High     sql.NullString  `db:"high_value"`
	}
	if s.Select(ctx, &statistics, "SHOW STATS FOR "+from) != nil || len(statistics) == 0 {
		return 0
	}
	return int64(statistics[len(statistics)-1].Rows.Float64)
}

// CheckReadable has the server validate a SELECT of every column, since the catalogue omits the columns that are denied
// and the tables that fail to load.
func (d dialect) CheckReadable(ctx context.Context, s *sqltable.Session, from string) error {
	err := s.Select(ctx, new([]string), explainValidate("SELECT * FROM "+from))
	if hasErrorName(err, "TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND") {
		return nil
	}
	return err
}

// describeQuery uses an aggregate, which gives one row even for no input.
const describeQuery = `SELECT type
FROM (SELECT ARRAY[%s] names FROM (SELECT * FROM %s LIMIT 0)),
	UNNEST(names) WITH ORDINALITY AS types (type, position) ORDER BY position`

// DescribeQuery asks the server for the types, since the driver gives only part of their names.
func (d dialect) DescribeQuery(ctx context.Context, s *sqltable.Session, from string) ([]*sqltable.Column, error) {
	fields, err := s.ColumnTypes(ctx, from)
	if err != nil {
		return nil, err
	}
	typeNames := sqltable.List(fields, func(field *sql.ColumnType) string {
		return "typeof(arbitrary(" + d.Quote(field.Name()) + "))"
	})
	var types []string
	if err := s.Select(ctx, &types, fmt.Sprintf(describeQuery, typeNames, from)); err != nil {
		return nil, err
	}
	columns := make([]*sqltable.Column, len(types))
	for i, native := range types {
		columns[i] = newColumn(fields[i].Name(), native, true)
	}
	return columns, d.markLossyColumns(ctx, s, from, columns)
}
