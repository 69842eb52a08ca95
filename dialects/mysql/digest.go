package mysql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// scalarBytes is more than any number, time, UUID or string of bits takes.
	scalarBytes = 72
	// unmeasuredBytes is how much of a row's text may be taken at its declared size. The rest is measured.
	unmeasuredBytes = 2048
	// maxRowWidth is a declared width so large that the server treats it as unlimited.
	maxRowWidth = 1 << 24
	// maxGrowth is the most that converting to UTF-8 or to hex multiplies a value's size by.
	maxGrowth = 3
	// zeroSize starts a sum of sizes. Floats are summed faster than integers, which become decimals.
	zeroSize = "0e0"
)

func (d dialect) renderings(c *sqltable.Column) (all []sqltable.Rendering) {
	add := func(name, sql string) {
		if d.zeroDatesNull && c.Type.Kind.Dated() {
			sql = "IF(" + c.Quoted + " + 0 = 0, NULL, " + sql + ")"
		}
		all = append(all, sqltable.Rendering{Name: name, SQL: sql})
	}
	trimmed := c.Read
	if c.Type.Scale > 0 {
		// Trimming bytes spares the server a check of every character.
		trimmed = "TRIM(TRAILING _binary'.' FROM TRIM(TRAILING _binary'0' FROM CAST(" + c.Read + " AS BINARY)))"
	}
	if c.Type.Kind == value.Float || c.Type.Kind == value.Float32 {
		// A point holds a double's own bits, at a quarter of the cost of printing it.
		add("mysql point of "+c.Type.Kind.String(), "POINT("+c.Quoted+", 0e0)")
		all[0].Raw = true
	}
	switch c.Type.Kind {
	case value.Number:
		add(sqltable.RenderScale(c.Type.Scale), c.Read)
		add(sqltable.RenderNumber, trimmed)
		add(sqltable.RenderText, c.Read)
	case value.Float:
		// Without a width, a row is cut where its doubles take more than 22 characters
		// each. MySQL keeps to 22 for any expression, and rounds a DOUBLE(M,D) itself.
		if !strings.Contains(c.Type.Native, "(") {
			add(sqltable.RenderFloat, "CAST("+c.Quoted+" AS CHAR(40))")
		}
	case value.Float32:
		add(sqltable.RenderFloat32, "CAST("+c.Read+" AS CHAR(40))")
	case value.Date:
		add(sqltable.RenderDate, c.Read)
		add(sqltable.RenderTimestamp, "CONCAT("+c.Read+", ' 00:00:00')")
	case value.Timestamp, value.Instant:
		add(fmt.Sprint("mysql timestamp ", c.Type.Scale), c.Read)
		add(sqltable.RenderTimestamp, trimmed)
	case value.Time:
		add(sqltable.RenderTime, trimmed)
	case value.Bits:
		add(sqltable.RenderBits, c.Read)
		add(sqltable.RenderScale(0), c.Quoted+" + 0")
	case value.Binary:
		add(sqltable.RenderBinary, c.Read)
	default:
		add(sqltable.RenderText, utf8Bytes(c))
	}
	return all
}

// utf8Bytes gives text in UTF-8, whatever the column's character set.
func utf8Bytes(c *sqltable.Column) string {
	if lossy(c) || c.Charset == "utf8mb4" {
		return c.Read
	}
	return "CAST(CONVERT(" + c.Read + " USING utf8mb4) AS BINARY)"
}

// Digests selects a digest only if its input is small enough not to have been cut. Past max_allowed_packet the server
// drops a row, and past group_concat_max_len it cuts the range short, with no error for either.
func (dialect) Digests(p sqltable.Path, spec sqltable.DigestSpec, ranges []sqltable.Bounds, _ int) string {
	if spec.CountOnly {
		counts := make([]string, len(ranges))
		for i, b := range ranges {
			counts[i] = fmt.Sprintf("SELECT %d, COUNT(*), 0, NULL FROM %s%s", i, p.From, p.Where(p.Within(b)))
		}
		return strings.Join(counts, " UNION ALL ")
	}
	cells := make([]string, len(p.Columns))
	for i, c := range p.Columns {
		cells[i] = cell(c, spec.Renderings[i], spec)
	}
	fixed, measured := rowSize(p.Columns)
	row, length := concat(p, cells, spec.Separator), measured
	with, from := "", func(condition string) string { return p.From + p.Where(condition) }
	if !parseVersion(p.Relation.Version).mySQL5 {
		// The server merges the common table into each SELECT, so its text crosses the network once.
		with = fmt.Sprintf("WITH `~r` AS (SELECT %s, %s `~`, %s `~n` FROM %s) ",
			sqltable.Names(p.Order), row, length, from(""))
		row, length = "`~`", "`~n`"
		from = func(condition string) string { return "`~r` WHERE " + cmp.Or(condition, "TRUE") }
	}
	size := "SUM(" + length + ")"
	if measured == zeroSize {
		size = "0"
	}
	selects := make([]string, len(ranges))
	for i, b := range ranges {
		selects[i] = fmt.Sprintf(
			"SELECT %d i, COUNT(*) n, %s size, SHA2(GROUP_CONCAT(%s SEPARATOR '%s'), 256) sum FROM %s",
			i, size, row, spec.Separator, from(p.Within(b)))
	}
	return fmt.Sprintf("%sSELECT i, n, n * %d + IFNULL(size, 0), "+
		"IF(n * %d + %d * size < LEAST(@@group_concat_max_len, @@max_allowed_packet), sum, NULL) FROM (%s) d",
		with, 8*len(cells), fixed, maxGrowth, strings.Join(selects, " UNION ALL "))
}

// concat joins a row's cells as bytes, with the function that costs the server less.
//
// GROUP_CONCAT silently cuts a row at the width that its expression declares, which
// the server gets wrong: it counts characters for bytes, and no room for the sign of
// -0.99 in a DECIMAL(2,2). An empty text that is never reached declares the true width.
func concat(p sqltable.Path, cells []string, separator string) string {
	var width int64
	for _, c := range p.Columns {
		width += max(maxCellBytes(c), int64(len(separator))) + int64(len(separator))
	}
	separator = binarySeparator(separator)
	row := "CONCAT(" + strings.Join(cells, ", "+separator+", ") + ")"
	if parseVersion(p.Relation.Version).mariaDB {
		row = "CONCAT_WS(" + separator + ", " + strings.Join(cells, ", ") + ")"
	}
	return fmt.Sprintf("IFNULL(%s, CAST(CAST('' AS CHAR(%d) CHARACTER SET ascii) AS BINARY))",
		row, min(width, maxRowWidth))
}

// binarySeparator returns a literal whose collation overrules those of the cells beside it, and so spares each a cast.
func binarySeparator(text string) string { return "_binary'" + text + "' COLLATE `binary`" }

// maxCellBytes is the most bytes that any rendering of a column takes. It is kept close, since
// a row that is declared wider than 512 bytes costs MariaDB a temporary file for each range.
func maxCellBytes(c *sqltable.Column) int64 {
	const integer, timestamp = len("-9223372036854775808"), len("2024-01-15 10:00:00.000000")
	switch t := c.Type; {
	case t.IntegerBits > 0:
		return int64(integer)
	case t.Kind == value.Number && t.Precision > 0:
		return int64(t.Precision + len("-0."))
	case t.Kind.Dated(), t.Kind == value.Time:
		return int64(timestamp)
	case declaredBytes(c) > 0:
		return declaredBytes(c) + 1 // Text that is not Unicode has a byte before it.
	}
	return scalarBytes
}

func cell(c *sqltable.Column, rendering sqltable.Rendering, spec sqltable.DigestSpec) string {
	sql := rendering.SQL
	if !spec.SameEngine && rendering.Name == sqltable.RenderBinary {
		sql = "LOWER(HEX(" + sql + "))"
	}
	// Measuring each value slows short ones down, but GROUP_CONCAT puts long ones through a temporary file.
	if (!spec.SameEngine || spec.LongRows) && declaredBytes(c) > sqltable.LongValue {
		sql = fmt.Sprintf("IF(LENGTH(%[1]s) > %[2]d, CONCAT(_binary'%[3]s', SHA2(%[1]s, 256)), %[4]s)",
			rendering.SQL, sqltable.LongValue, spec.Long, sql)
	}
	if c.Nullable {
		sql = "IFNULL(" + sql + ", _binary'" + spec.Null + "')"
	}
	return sql
}

// declaredBytes is the most bytes that a value of a variable-length type can take. It is 0 for the types that
// scalarBytes covers.
func declaredBytes(c *sqltable.Column) int64 {
	const unlimited = 1 << 32
	switch kind := c.Type.Kind; {
	case slices.Contains([]value.Kind{value.Text, value.Binary}, kind) && c.Type.Length > 0:
		return 4 * c.Type.Length
	case slices.Contains([]value.Kind{value.Text, value.Binary, value.JSON, value.Set, value.Other}, kind):
		return unlimited
	}
	return 0
}

// rowSize returns an upper bound on the bytes that a row adds to a digest's input, in two parts: a constant, and SQL
// that measures the cells too large to be taken at their declared size.
func rowSize(columns []*sqltable.Column) (fixed int64, measured string) {
	var declared int64
	measured = zeroSize
	for _, c := range columns {
		size := declaredBytes(c)
		if declared+size <= unmeasuredBytes {
			declared += size
		} else {
			measured += " + IFNULL(LENGTH(" + c.Quoted + "), 0)"
		}
	}
	return declared + int64(len(columns))*(scalarBytes+8), measured
}
