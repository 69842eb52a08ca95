package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// The server's limits on a name, on numeric's precision and on varchar's length.
const (
	maxNameBytes     = 63
	maxPrecision     = 1000
	maxVarcharLength = 10 << 20
)

// DefineColumns keeps the source's type where this database has one of that name.
func (dialect) DefineColumns(
	ctx context.Context,
	db *sqltable.Database,
	specs []sqltable.NewColumn,
) ([]*sqltable.Column, error) {
	names := sqltable.List(specs, func(spec sqltable.NewColumn) string {
		if spec.Like == nil {
			return "NULL"
		}
		return pq.QuoteLiteral(spec.Like.Type.Native)
	})
	var known []bool
	err := db.Session(ctx, false, func(s *sqltable.Session) error {
		return s.Select(ctx, &known, "SELECT to_regtype(name) IS NOT NULL FROM unnest(ARRAY["+names+"]::text[]) "+
			"WITH ORDINALITY t (name, n) ORDER BY n")
	})
	if err != nil {
		return nil, err
	}
	columns := make([]*sqltable.Column, len(specs))
	for i, spec := range specs {
		if len(spec.Name) > maxNameBytes {
			return nil, fmt.Errorf("the name of column %q is longer than PostgreSQL allows: shorten it with --map",
				spec.Name)
		}
		columns[i] = spec.Like
		if !known[i] || spec.Key && spec.Like.Base == "json" {
			columns[i] = declare(spec)
		}
		columns[i].Findable, columns[i].Collation = true, ""
	}
	return columns, nil
}

var typeNames = map[value.Kind]string{
	value.Binary:    "bytea",
	value.Bool:      "boolean",
	value.Number:    "numeric",
	value.Float:     "double precision",
	value.Float32:   "real",
	value.Date:      "date",
	value.Timestamp: "timestamp",
	value.Instant:   "timestamptz",
	value.Time:      "time",
	value.UUID:      "uuid",
	value.JSON:      "jsonb",
	value.Bits:      "varbit",
}

func declare(spec sqltable.NewColumn) *sqltable.Column {
	from := spec.Type
	t := value.Type{Kind: from.Kind, Native: typeNames[from.Kind], Engine: engine}
	if from.Unsigned && from.IntegerBits > 0 {
		from.IntegerBits++
	}
	switch {
	case from.IntegerBits > 64:
		t.Native, t.Precision = "numeric(20,0)", 20
	case from.IntegerBits > 32:
		t.Native, t.IntegerBits = "bigint", 64
	case from.IntegerBits > 16:
		t.Native, t.IntegerBits = "integer", 32
	case from.IntegerBits > 0:
		t.Native, t.IntegerBits = "smallint", 16
	case from.Kind == value.Number && from.Precision > 0 && from.Precision <= maxPrecision:
		t.Native = fmt.Sprintf("numeric(%d,%d)", from.Precision, from.Scale)
		t.Precision = from.Precision
		t.Scale = from.Scale
	case from.Kind == value.Time && spec.Extent.BeyondDay:
		t.Kind, t.Native = value.Other, "interval"
	case spec.Extent.NoSuchDate:
		t.Kind, t.Native = value.Text, "text"
	case from.Kind == value.Time || from.Kind.Dated():
		t.Scale = 6
	case from.Kind == value.Text && from.Length > 0 && from.Length <= maxVarcharLength:
		t.Native, t.Length = fmt.Sprintf("varchar(%d)", from.Length), from.Length
	case from.Kind == value.Array && (from.Elem == value.Bool || from.Elem.Numeric()):
		t.Native, t.Elem = typeNames[from.Elem]+"[]", from.Elem
	case from.Kind == value.Array:
		t.Native, t.Elem = "text[]", value.Text
	case t.Native == "":
		t.Kind, t.Native = value.Text, "text"
	}
	c := &sqltable.Column{}
	c.Type = t
	if t.Kind == value.Number && t.IntegerBits == 0 {
		c.Base = "numeric"
	}
	return c
}

func (d dialect) CreateSchema(ctx context.Context, db *sqltable.Database, schema string) (string, error) {
	there, err := ask(ctx, db, "EXISTS (SELECT FROM pg_namespace WHERE nspname = "+pq.QuoteLiteral(schema)+")")
	if there || err != nil {
		return "", err
	}
	return "CREATE SCHEMA IF NOT EXISTS " + d.Quote(schema), nil
}

func (dialect) MayCreate(ctx context.Context, db *sqltable.Database, schema, _ string) error {
	condition := "has_schema_privilege(current_schema(), 'CREATE')"
	if schema != "" {
		condition = "coalesce((SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = " +
			pq.QuoteLiteral(schema) +
			"), has_database_privilege(current_database(), 'CREATE'))"
	}
	allowed, err := ask(ctx, db, condition)
	if err == nil && !allowed {
		return errors.New("there is no such table, and the account may not create it: " +
			"grant it CREATE on the schema, or for a new schema on the database")
	}
	return err
}

// ask reports whether a condition is true.
func ask(ctx context.Context, db *sqltable.Database, condition string) (answer bool, err error) {
	err = db.Session(ctx, false, func(s *sqltable.Session) (err error) {
		answer, err = isTrue(ctx, s, condition)
		return err
	})
	return answer, err
}
