package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/sqltext"
)

var _ interface {
	sqltable.StructureDialect
	sqltable.SequenceDialect
} = dialect{}

var quoting sqltext.Quoting

// nameBytes is the size to which the type name cuts its values.
const nameBytes = 63

func (dialect) Capacity(c *sqltable.Column) dataset.Capacity {
	capacity := dataset.Capacity{Declared: c.Type, Labels: c.Labels}
	if c.Charset != "UTF8" && c.Charset != "SQL_ASCII" { // The latter stores any bytes.
		capacity.Charset = strings.ToLower(c.Charset)
	}
	if c.Base == "name" {
		capacity.Bytes, capacity.Declared.Length = nameBytes, nameBytes
	}
	return capacity
}

// givenTables returns a FROM item with each table's id, and its position n from 0.
func givenTables(tables []*sqltable.Relation) string {
	ids := sqltable.List(tables, func(r *sqltable.Relation) string { return pq.QuoteLiteral(r.From) })
	return "(SELECT id::oid, n - 1 AS n FROM unnest(ARRAY[" + ids + "]::regclass[]) WITH ORDINALITY u (id, n)) given"
}

// describeStructures takes a column's NOT NULL, default and checks from its domains too. Of the foreign keys to a
// partitioned table, it leaves out those that the server adds for each partition. The empty search path has every
// table printed with its schema.
const describeStructures = `SET LOCAL search_path = ''; SET LOCAL standard_conforming_strings = on;
SELECT json_build_object(
	'Columns', (SELECT json_agg(json_build_object('Name', attname, 'NotNull', attnotnull OR domain.required,
			'Default', coalesce(` + defaultSQL + `,
				(SELECT pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE oid = atttypid)),
			'Identity', attidentity <> '', 'Generated', attgenerated <> '', 'Checks', domain.checks) ORDER BY attnum)
		FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum, LATERAL (
			WITH RECURSIVE chain AS (
				SELECT oid, typbasetype, typnotnull FROM pg_type WHERE oid = atttypid AND typtype = 'd'
				UNION ALL SELECT t.oid, t.typbasetype, t.typnotnull FROM chain, pg_type t
					WHERE t.oid = chain.typbasetype AND t.typtype = 'd')
			SELECT coalesce(bool_or(typnotnull), false) AS required,
				json_agg(def) FILTER (WHERE def IS NOT NULL) AS checks
			FROM chain LEFT JOIN LATERAL (SELECT pg_get_constraintdef(k.oid) AS def FROM pg_constraint k
				WHERE contypid = chain.oid AND contype = 'c') k ON true) domain
		WHERE attrelid = id AND attnum > 0 AND NOT attisdropped),
	'Indexes', (SELECT json_agg(json_build_object('Primary', indisprimary, 'Unique', indisunique,
			'Invalid', NOT indisvalid, 'Definition', pg_get_indexdef(indexrelid),
			'Constraint', (SELECT pg_get_constraintdef(oid) FROM pg_constraint
				WHERE conrelid = id AND conindid = indexrelid AND contype IN ('p', 'u', 'x'))) ORDER BY indexrelid)
		FROM pg_index WHERE indrelid = id),
	'Constraints', (SELECT json_agg(pg_get_constraintdef(oid) ORDER BY oid) FROM pg_constraint k
		WHERE conrelid = id AND contype IN ('c', 'f')
			AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = k.conparentid AND conrelid = id)))
FROM %s ORDER BY n`

// definition is a table as describeStructures gives it.
type definition struct {
	Columns     []columnDefinition
	Indexes     []indexDefinition
	Constraints []string
}

type columnDefinition struct {
	Name, Default                string
	NotNull, Identity, Generated bool
	// Checks has those of the column's domains.
	Checks []string
}

type indexDefinition struct {
	Primary, Unique, Invalid bool
	Definition, Constraint   string
}

func (dialect) Structures(
	ctx context.Context, s *sqltable.Session, tables []*sqltable.Relation,
) ([]dataset.Structure, error) {
	var documents [][]byte
	if err := s.Select(ctx, &documents, fmt.Sprintf(describeStructures, givenTables(tables))); err != nil {
		return nil, err
	}
	structures := make([]dataset.Structure, len(tables))
	for i, document := range documents {
		var table definition
		if err := json.Unmarshal(document, &table); err != nil {
			return nil, err
		}
		structures[i] = table.structure()
	}
	return structures, nil
}

func (d definition) structure() dataset.Structure {
	s := dataset.Structure{
		Engine: engine, Product: engine, Defaults: map[string]dataset.Default{},
		Features: dataset.Features{PartialIndexes: true, ExpressionIndexes: true},
	}
	for _, c := range d.Columns {
		c.addTo(&s)
	}
	for _, index := range d.Indexes {
		s.Indexes = append(s.Indexes, index.parse())
	}
	for _, constraint := range d.Constraints {
		if clause := quoting.Parse(constraint); clause.At(0).Is("foreign") {
			s.ForeignKeys = append(s.ForeignKeys, sqltable.ParseForeignKey(clause, ""))
		} else {
			s.Checks = append(s.Checks, sqltable.ParseChecks(clause)...)
		}
	}
	return s
}

func (c columnDefinition) addTo(s *dataset.Structure) {
	if c.NotNull {
		s.NotNull = append(s.NotNull, c.Name)
	}
	expression := quoting.Parse(c.Default)
	s.Defaults[c.Name] = dataset.Default{
		Expression: expression, Generated: c.Generated,
		Numbered: c.Identity || len(expression) == 2 && expression[0].Is("nextval"),
	}
	for _, check := range c.Checks {
		s.Checks = append(s.Checks, sqltable.ParseChecks(quoting.Parse(check).Map(func(t sqltext.Token) sqltext.Token {
			if t.Is("value") {
				t.Kind, t.Text = sqltext.Name, c.Name
			}
			return t
		}))...)
	}
}

// parse reads CREATE INDEX name ON table USING method (parts) options WHERE condition. The options of storage, which
// come after WITH, change no result.
func (d indexDefinition) parse() dataset.IndexDefinition {
	index := dataset.IndexDefinition{Primary: d.Primary, Unique: d.Unique, Invalid: d.Invalid}
	_, rest, _ := quoting.Parse(d.Definition).Cut("using")
	if !rest.At(0).Is("btree") {
		index.Method = strings.ToUpper(rest.At(0).Text)
	}
	parts, rest := rest.FirstParentheses()
	for _, part := range parts.List() {
		// An expression is a call, or stands in parentheses. A collation, an operator class and an order follow it.
		parentheses := slices.IndexFunc(part, func(t sqltext.Token) bool { return t.Kind == sqltext.Parentheses })
		length := 1 + max(0, parentheses)
		if length > 2 && !part.At(1).Is(".") {
			length = 1
		}
		options := part[length:]
		index.Parts = append(index.Parts, dataset.IndexPart{Expression: part[:length], Descending: options.Has("desc")})
		for _, option := range options {
			if !option.Is("desc") {
				index.Options = append(index.Options, option)
			}
		}
	}
	rest, index.Where, _ = rest.Cut("where")
	rest, _, _ = rest.Cut("with")
	rest, _, index.NullsNotDistinct = rest.Cut("nulls", "not", "distinct")
	index.Options = append(index.Options, rest...)

	constraint := quoting.Parse(d.Constraint)
	if constraint.At(0).Is("exclude") {
		operators, _ := constraint.FirstParentheses()
		index.Unique, index.Method = true, "EXCLUDE"
		for _, part := range operators.List() {
			_, operator, _ := part.Cut("with")
			index.Options = append(index.Options, operator...)
		}
	}
	if before, _, deferrable := constraint.Cut("deferrable"); deferrable {
		index.Options = append(index.Options, constraint[len(before):]...)
	}
	return index
}
