package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// describeTypes follows domains down to their base types. The members of
// pg_collation and pg_database differ between versions, so they are read as JSON.
const describeTypes = `WITH RECURSIVE chain (id, base, modifier) AS (
	SELECT id, id, -1 FROM unnest('{%s}'::oid[]) id
	UNION ALL
	SELECT id, typbasetype, greatest(modifier, typtypmod) FROM chain JOIN pg_type t ON t.oid = base AND typtype = 'd')
SELECT json_build_object(
	'Encoding', getdatabaseencoding(),
	'Database', (SELECT to_json(d) FROM pg_database d WHERE datname = current_database()),
	'Platform', version(), 'Version', current_setting('server_version'),
	'Collations', (SELECT json_object_agg(c.oid, to_jsonb(c) ||
		jsonb_strip_nulls(jsonb_build_object('collversion', pg_collation_actual_version(c.oid))))
		FROM pg_collation c WHERE c.oid = ANY ('{%s}')),
	'Types', (SELECT json_object_agg(id, json_build_object('Name', t.typname, 'Modifier', modifier,
			'Domain', id <> base,
			'BuiltIn', t.typnamespace = 'pg_catalog'::regnamespace, 'Element', e.typname, 'Enum', t.typtype = 'e',
			'Labels', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid)))
		FROM chain JOIN pg_type t ON t.oid = base AND t.typtype <> 'd'
		LEFT JOIN pg_type e ON e.oid = t.typelem AND e.typarray = t.oid AND e.typdelim = ','))`

// typeCatalogue holds the types and collations that some columns use.
type typeCatalogue struct {
	Encoding, Platform, Version string
	Database                    databaseLocale
	Collations                  map[int64]collation
	Types                       map[int64]baseType
}

type baseType struct {
	// Element is set for an array.
	Name, Element string
	// Modifier is the length or precision that a domain gives.
	Modifier              int
	BuiltIn, Enum, Domain bool
	Labels                []string
}

func loadTypes(ctx context.Context, s *sqltable.Session, attributes []attribute) (*typeCatalogue, error) {
	catalogue := &typeCatalogue{}
	if len(attributes) == 0 {
		return catalogue, nil
	}
	types, collations := map[int64]bool{}, map[int64]bool{}
	for _, a := range attributes {
		types[a.Type], collations[a.Collation] = true, true
	}
	var documents [][]byte
	statement := fmt.Sprintf(describeTypes, listIDs(maps.Keys(types)), listIDs(maps.Keys(collations)))
	if err := s.Select(ctx, &documents, statement); err != nil {
		return catalogue, err
	}
	return catalogue, json.Unmarshal(documents[0], catalogue)
}

func listIDs(ids iter.Seq[int64]) string {
	return sqltable.List(slices.Collect(ids), func(id int64) string { return strconv.FormatInt(id, 10) })
}

// kinds has the built-in types that are not compared by their text.
var kinds = map[string]value.Kind{
	"int2":        value.Number,
	"int4":        value.Number,
	"int8":        value.Number,
	"oid":         value.Number,
	"numeric":     value.Number,
	"money":       value.Number,
	"float4":      value.Float32,
	"float8":      value.Float,
	"bool":        value.Bool,
	"bytea":       value.Binary,
	"uuid":        value.UUID,
	"text":        value.Text,
	"varchar":     value.Text,
	"bpchar":      value.Text,
	"name":        value.Text,
	"date":        value.Date,
	"timestamp":   value.Timestamp,
	"timestamptz": value.Instant,
	"time":        value.Time,
	"json":        value.JSON,
	"jsonb":       value.JSON,
	"bit":         value.Bits,
	"varbit":      value.Bits,
}

var integerBits = map[string]int{"int2": 16, "int4": 32, "int8": 64}

func (b baseType) kind() value.Kind {
	kind, known := kinds[b.Name]
	switch {
	case b.Element != "":
		return value.Array
	case b.Enum, b.Name == "citext":
		return value.Text
	case known && b.BuiltIn:
		return kind
	}
	return value.Other
}

// printsInstants reports whether the type's text may hold a time in the session's zone. Any user-defined type may.
func (b baseType) printsInstants() bool {
	kind := b.kind()
	return (kind == value.Array || kind == value.Other) &&
		(!b.BuiltIn || strings.Contains(b.Name, "tstz") || b.Element == "timestamptz")
}

// valueType decodes a type modifier, which is -1 where there is none.
func (b baseType) valueType(modifier int) value.Type {
	const header = 4
	t := value.Type{Kind: b.kind(), Engine: engine}
	switch t.Kind {
	case value.Array:
		t.Elem = kinds[b.Element]
		if t.Elem != value.Bool && !t.Elem.Numeric() {
			t.Elem = value.Text
		}
	case value.Number:
		t.IntegerBits = integerBits[b.Name]
		if modifier >= header {
			// The scale is a signed number of 11 bits. A negative one rounds to tens, hundreds and so on.
			precision, scale := (modifier-header)>>16, ((modifier-header)&0x7ff^1024)-1024
			t.Precision, t.Scale = max(precision-min(scale, 0), scale), max(scale, 0)
		}
	case value.Text:
		t.Length = int64(max(modifier-header, 0))
	case value.Bits:
		t.Length = int64(max(modifier, 0))
	case value.Time, value.Timestamp, value.Instant:
		t.Scale = modifier
		if modifier < 0 {
			t.Scale = 6
		}
	default:
	}
	return t
}

func (t *typeCatalogue) columns(attributes []attribute) []*sqltable.Column {
	columns := make([]*sqltable.Column, len(attributes))
	for i, a := range attributes {
		base := t.Types[a.Type]
		c := &sqltable.Column{Column: a.column(), Quoted: dialect{}.Quote(a.Name), Base: base.Name, Labels: base.Labels}
		c.Type = base.valueType(max(a.Modifier, base.Modifier))
		c.Type.Native = a.Native
		if c.Type.Kind == value.Text {
			c.Charset = t.Encoding
		}
		if base.Enum {
			c.Base = "enum"
		}
		c.Read, c.ZoneDependent = read(c), base.printsInstants()
		c.Renderings = renderings(c, t.Version)
		// A domain over an enum has no operators.
		if !base.Enum || !base.Domain {
			c.Orders, c.Findable = t.orders(c, a.Collation), findable(c)
		}
		columns[i] = c
	}
	return columns
}

// read selects as text the types that lib/pq would parse with loss, or slowly.
func read(c *sqltable.Column) string {
	switch kind := c.Type.Kind; {
	case kind == value.Instant:
		return "(" + c.Quoted + " AT TIME ZONE 'UTC')::text"
	case kind == value.Number && c.Base == "money":
		return c.Quoted + "::numeric"
	case kind.Dated(), kind == value.Time, kind == value.Float, kind == value.Float32,
		c.Base == "timetz", c.Base == "bpchar":
		return c.Quoted + "::text"
	}
	return c.Quoted
}

// packColumns is [sqltable.Syntax.Pack]. concat_ws is the fastest way, but it skips NULLs, so it serves only the rows
// that have none.
func packColumns(columns []*sqltable.Column) string {
	printed := func(c *sqltable.Column) string {
		switch c.Type.Kind {
		case value.Bool:
			return c.Quoted + "::text"
		case value.Text:
			return c.Read
		default:
			return strings.TrimSuffix(c.Read, "::text") // The functions print it without the cast.
		}
	}
	separator, last := "'"+string(sqltable.PackSeparator)+"'", len(columns)-1
	var leading []string
	for _, c := range columns[:last] {
		leading = append(leading, printed(c))
	}
	return fmt.Sprintf("CASE num_nulls(%s) WHEN 0 THEN concat_ws(%s, %s) "+
		"ELSE concat(%s, CASE num_nulls(%s) WHEN 0 THEN %[2]s END, %[6]s) END",
		sqltable.Names(columns), separator, sqltable.List(columns, printed),
		strings.Join(leading, ", "+separator+", "), columns[last].Quoted, printed(columns[last]))
}
