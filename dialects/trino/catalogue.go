package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

var errNoSchema = errors.New("name the schema, as #schema.table or #schema.*, or after the catalog, as /catalog/schema")

// resolve returns a schema as Trino spells every name: in lower case.
func (d dialect) resolve(schema string) (string, error) {
	if schema = strings.ToLower(cmp.Or(schema, d.schema)); schema == "" {
		return "", errNoSchema
	}
	return schema, nil
}

func (d dialect) Tables(ctx context.Context, s *sqltable.Session, schema string) (names []string, err error) {
	if schema, err = d.resolve(schema); err != nil {
		return nil, err
	}
	err = s.Select(ctx, &names, "SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE' AND table_schema = "+quoteText(schema))
	return names, err
}

const catalogConnector = "(SELECT connector_name FROM system.metadata.catalogs WHERE catalog_name = current_catalog) connector"

const describeColumns = `SELECT table_name "table", column_name name, data_type type, is_nullable = 'YES' nullable, ` + catalogConnector + `
FROM information_schema.columns WHERE %s ORDER BY table_name, ordinal_position`

func (d dialect) Describe(ctx context.Context, s *sqltable.Session, schema, name string) (relations []*sqltable.Relation, err error) {
	if schema, err = d.resolve(schema); err != nil {
		return nil, err
	}
	condition := "table_schema = " + quoteText(schema)
	if name != "" {
		condition += " AND table_name = " + quoteText(strings.ToLower(name))
	}
	var rows []struct {
		Table, Name, Type, Connector string
		Nullable                     bool
	}
	if err := s.Select(ctx, &rows, fmt.Sprintf(describeColumns, condition)); err != nil {
		return nil, err
	}
	for i, row := range rows {
		if i == 0 || row.Table != rows[i-1].Table {
			from := d.Quote(d.catalog) + "." + d.Quote(schema) + "." + d.Quote(row.Table)
			identity := fmt.Sprint(engine, " ", d.cluster.coordinator.Load(), " ", from)
			relations = append(relations, &sqltable.Relation{Schema: schema, Name: row.Table, From: from, Identity: identity})
		}
		relation := relations[len(relations)-1]
		relation.Columns = append(relation.Columns, withCaveat(row.Connector, newColumn(row.Name, row.Type, row.Nullable)))
	}
	if name != "" && len(relations) > 0 {
		relations[0].Rows = estimateRows(ctx, s, relations[0].From)
	}
	return relations, nil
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

// Verify is needed because the catalogue passes over columns that are denied and tables that fail to load.
func (d dialect) Verify(ctx context.Context, s *sqltable.Session, from string) error {
	err := s.Select(ctx, new([]string), d.Validation("SELECT * FROM "+from))
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok && (failure.ErrorName == "TABLE_NOT_FOUND" || failure.ErrorName == "SCHEMA_NOT_FOUND") {
		return nil
	}
	return err
}

// describeQuery aggregates, which gives one row even of none.
const describeQuery = `SELECT type, ` + catalogConnector + `
FROM (SELECT ARRAY[%s] names FROM (SELECT * FROM %s LIMIT 0)),
	UNNEST(names) WITH ORDINALITY AS types (type, position) ORDER BY position`

// DescribeQuery asks the server for the types, since the driver gives only part of their names.
func (d dialect) DescribeQuery(ctx context.Context, s *sqltable.Session, from string) ([]*sqltable.Column, error) {
	fields, err := s.ColumnTypes(ctx, from)
	if err != nil {
		return nil, err
	}
	var rows []struct{ Type, Connector string }
	list := sqltable.List(fields, func(field *sql.ColumnType) string { return "typeof(arbitrary(" + d.Quote(field.Name()) + "))" })
	err = s.Select(ctx, &rows, fmt.Sprintf(describeQuery, list, from))
	columns := make([]*sqltable.Column, len(rows))
	for i, row := range rows {
		columns[i] = withCaveat(row.Connector, newColumn(fields[i].Name(), row.Type, true))
	}
	return columns, err
}
