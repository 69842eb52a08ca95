package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// binaryFormPrefix starts the name of a rendering in the form of PostgreSQL's binary protocol, which costs the server
// less than printing the value.
const binaryFormPrefix = "postgres binary "

// sendFunctions has the function that gives that form, for the types whose values have one length or start with theirs.
var sendFunctions = map[string]string{
	"int2": "int2send", "int4": "int4send", "int8": "int8send", "numeric": "numeric_send",
	"float4": "float4send", "float8": "float8send", "bool": "boolsend", "uuid": "uuid_send",
	"date": "date_send", "time": "time_send", "timestamp": "timestamp_send", "timestamptz": "timestamptz_send",
}

// trimmedNumber returns the format of [sqltable.RenderNumber]. Before PostgreSQL 13 there is no trim_scale.
func trimmedNumber(version string) string {
	if sqltable.Older(version, "13") {
		return "CASE WHEN scale(%[1]s::numeric) > 0 THEN rtrim(rtrim(%[1]s::numeric::text, '0'), '.') " +
			"ELSE %[1]s::numeric::text END"
	}
	return "trim_scale(%s::numeric)::text"
}

func renderings(c *sqltable.Column, version string) (all []sqltable.Rendering) {
	add := func(name, format string) {
		all = append(all, sqltable.Rendering{Name: name, SQL: fmt.Sprintf(format, c.Quoted)})
	}
	if c.Type.Kind != value.Other && sendFunctions[c.Base] != "" {
		add(binaryFormPrefix+c.Base, "%s::pg_catalog."+c.Base)
		all[0].Raw = true
	}
	switch c.Type.Kind {
	case value.Number:
		if c.Type.IntegerBits > 0 || c.Type.Precision > 0 || c.Base == "oid" {
			add(sqltable.RenderScale(c.Type.Scale), "%s::text")
		}
		if c.Base != "oid" {
			add(sqltable.RenderNumber, trimmedNumber(version))
			add(sqltable.RenderText, "%s::numeric::text")
		}
	case value.Bool:
		add(sqltable.RenderScale(0), "CASE %s WHEN true THEN '1' WHEN false THEN '0' END")
	case value.Float:
		add(sqltable.RenderFloat, "%s::text")
	case value.Float32:
		add(sqltable.RenderFloat, "%s::float8::text")
		add(sqltable.RenderFloat32, "%s::float8::text")
	case value.Date:
		add(sqltable.RenderDate, "%s::text")
		add(sqltable.RenderTimestamp, "%s::text || ' 00:00:00'")
	case value.Timestamp:
		add(sqltable.RenderTimestamp, "%s::text")
	case value.Instant:
		add(sqltable.RenderTimestamp, "(%s AT TIME ZONE 'UTC')::text")
	case value.Time:
		add(sqltable.RenderTime, "%s::text")
	case value.Bits:
		add(sqltable.RenderBits, "%s::text")
	case value.Binary:
		add(sqltable.RenderBinary, "%s")
	case value.UUID:
		add(sqltable.RenderText, "%s::text")
		add(sqltable.RenderBinary, "uuid_send(%s)")
	case value.Other:
		// A cast to text need not be the type's own output, and IS NULL is true of a row of NULLs.
		add(sqltable.RenderText, "CASE num_nulls(%[1]s) WHEN 0 THEN concat(%[1]s) END")
	default:
		add(sqltable.RenderText, "%s::text")
	}
	// Beside another PostgreSQL, a numeric's scale is part of its binary form.
	if c.Base == "numeric" && c.Type.Precision > 0 {
		all[0].Name += fmt.Sprint(" ", c.Type.Scale)
	}
	return all
}

// Digests gives up on a range with far more rows than it should have, which bounds the server's memory.
func (dialect) Digests(p sqltable.Path, spec sqltable.DigestSpec, ranges []sqltable.Bounds, chunkRows int) string {
	if spec.CountOnly {
		// Elsewhere an ORDER BY keeps the planner to the index, but that would make a count take half as long again.
		return "SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off; " +
			forEach(p, ranges, func(b sqltable.Bounds) string {
				return "SELECT " + countKeys(p, b, chunkRows) + ", 0, NULL"
			})
	}
	row := newDigestRow(p.Columns, spec)
	size := fmt.Sprint("count(*) * ", 8*len(row.names))
	for i, c := range p.Columns {
		if mayBeLong(c) {
			size += " + coalesce(sum(octet_length(" + row.names[i] + ")), 0)"
		}
	}
	input := joinRows(row.text, spec.Separator)
	switch {
	case spec.SameEngine && len(row.cells) > maxAggregates:
		// A record's binary form has the length of each value.
		input = "string_agg(record_send(ROW" + sqltable.Tuple(row.cells) + "), '')"
	case spec.SameEngine:
		input = byColumn(p.Columns, row.cells, spec)
	}
	limit := 3*chunkRows + 100
	return forEach(p, ranges, func(b sqltable.Bounds) string {
		return fmt.Sprintf("SELECT count(*), %s, CASE WHEN count(*) < %d THEN encode(sha256(%s), 'hex') END "+
			"FROM (%s LIMIT %[2]d) r %[5]s",
			size, limit, input, p.Ordered(strings.Join(row.list, ", "), p.Within(b)), sqltable.Tuple(row.names))
	})
}

// countKeys returns SQL for the number of distinct integer keys in a range. If the range has no gap, its last key lies
// as many keys on as the range is wide, and skipping them is quicker than counting. That search has no upper bound, so
// it is kept to narrow ranges of a table that has no filter and no partitions.
func countKeys(p sqltable.Path, b sqltable.Bounds, chunkRows int) string {
	count := "(SELECT count(*) FROM " + p.From + p.Where(p.Within(b)) + ")"
	if b.From == nil || b.To == nil || p.Filter != "" || len(p.Relation.Descendants) > 0 {
		return count
	}
	width := fmt.Sprintf("(%s::numeric - %s::numeric)", b.To[0], b.From[0])
	onward := p.Ordered(p.Order[0].Quoted, p.Within(sqltable.Bounds{From: b.From}))
	return fmt.Sprintf("coalesce(CASE WHEN %[1]s NOT BETWEEN 1 AND %[2]d THEN NULL "+
		"WHEN (%[3]s OFFSET %[1]s - 1 LIMIT 1) < %[4]s THEN %[1]s END, %[5]s)",
		width, 2*chunkRows, onward, b.To[0], count)
}

// digestRow is the SQL that makes a digest's input from a row. A subquery selects list under names, so that each value
// is rendered once. cells turns each name into its part of the input, and text is all of them joined.
type digestRow struct {
	list, names, cells []string
	text               string
}

func newDigestRow(columns []*sqltable.Column, spec sqltable.DigestSpec) digestRow {
	row := digestRow{names: numbered("c%d", len(columns))}
	// concat_ws prints numbers and dates faster than a cast does, but it skips NULLs. So uncastColumns are selected as
	// they are, and nullFreeCells serves the rows in which none of them is NULL.
	var nullFreeCells, uncastColumns []string
	for i, name := range row.names {
		c, rendering := columns[i], spec.Renderings[i]
		if !spec.SameEngine && len(columns) <= maxArguments && rendering.SQL == c.Quoted+"::text" &&
			(c.Type.Kind == value.Number || c.Type.Kind.Dated()) {
			row.cells = append(row.cells, cell(c, rendering, name+"::text", spec))
			row.list = append(row.list, c.Quoted)
			nullFreeCells = append(nullFreeCells, name)
			uncastColumns = append(uncastColumns, name)
			continue
		}
		row.cells = append(row.cells, cell(c, rendering, name, spec))
		row.list = append(row.list, rendering.SQL)
		nullFreeCells = append(nullFreeCells, row.cells[i])
	}
	row.text = joinCells(row.cells, spec.Separator)
	if uncastColumns != nil {
		row.text = fmt.Sprintf("CASE num_nulls(%s) WHEN 0 THEN concat_ws('%s', %s) ELSE %s END",
			strings.Join(uncastColumns, ", "), spec.Separator, strings.Join(nullFreeCells, ", "), row.text)
	}
	return row
}

func mayBeLong(c *sqltable.Column) bool {
	switch c.Type.Kind {
	case value.Text:
		return c.Base != "enum" && (c.Type.Length == 0 || c.Type.Length*4 > sqltable.LongValue)
	case value.Binary, value.JSON, value.Array, value.Other:
		return true
	default:
		return false
	}
}

// cell returns SQL for a column's part of the digest's input. textsend gives UTF-8, whatever the database's encoding.
func cell(c *sqltable.Column, rendering sqltable.Rendering, name string, spec sqltable.DigestSpec) string {
	if rendering.Raw {
		return name
	}
	text, bytes := name, "textsend("+name+")"
	if rendering.Name == sqltable.RenderBinary {
		text, bytes = "encode("+name+", 'hex')", name
	}
	if mayBeLong(c) {
		text = fmt.Sprintf("CASE WHEN octet_length(%s) > %d THEN '%s' || encode(sha256(%s), 'hex') ELSE %s END",
			name, sqltable.LongValue, spec.Long, bytes, text)
	}
	// An aggregate would skip a NULL, so even a column that is declared NOT NULL gets the marker.
	return fmt.Sprintf("coalesce(%s, '%s')", text, spec.Null)
}

// maxArguments is the most values that concat_ws takes after its separator.
const maxArguments = 99

func joinCells(cells []string, separator string) string {
	for len(cells) > 1 {
		var joined []string
		for chunk := range slices.Chunk(cells, maxArguments) {
			joined = append(joined, fmt.Sprintf("concat_ws('%s', %s)", separator, strings.Join(chunk, ", ")))
		}
		cells = joined
	}
	return cells[0]
}

func joinRows(row, separator string) string {
	return fmt.Sprintf("textsend(string_agg(%s, '%s'))", row, separator)
}

// maxAggregates is the most columns that are hashed each by itself. The time to plan that grows as their square.
const maxAggregates = 250

// byColumn hashes each column by itself, which is safe since the aggregates of one query all see the rows in one order.
func byColumn(columns []*sqltable.Column, cells []string, spec sqltable.DigestSpec) string {
	sums := make([]string, len(cells))
	for i, cell := range cells {
		input := joinRows(cell, spec.Separator)
		if spec.Renderings[i].Raw {
			// Binary forms need no separator, since each shows where it ends.
			send := sendFunctions[columns[i].Base]
			input = fmt.Sprintf("string_agg(coalesce(%s(%s), '%s'), NULL)", send, cell, spec.Null)
		}
		sums[i] = "sha256(" + input + ")"
	}
	return strings.Join(sums, " || ")
}
