package mysql

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64, "year": 16}

// kinds has the types, other than integers, that are not compared by their
// text. Spatial values are read as they are stored: the SRID, then the WKB.
var kinds = map[value.Kind][]string{
	value.Number: {"decimal"}, value.Float: {"double"}, value.Float32: {"float"},
	value.Date: {"date"}, value.Timestamp: {"datetime"}, value.Instant: {"timestamp"}, value.Time: {"time"},
	value.JSON: {"json"}, value.Set: {"set"}, value.Bits: {"bit"}, value.UUID: {"uuid"},
	value.Text: {"char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum"},
	value.Binary: {
		"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "vector", "geometry", "point",
		"linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection",
		"geomcollection",
	},
}

func (f field) valueType() value.Type {
	t := value.Type{Kind: value.Other, IntegerBits: integerBits[f.Base], Engine: engine, Native: f.Native}
	for kind, names := range kinds {
		if slices.Contains(names, f.Base) {
			t.Kind = kind
		}
	}
	if t.IntegerBits > 0 || f.Base == "bit" && f.Digits == 0 {
		t.Kind = value.Number
	}
	switch t.Kind {
	case value.Number:
		t.Unsigned = strings.Contains(f.Native, "unsigned")
		if t.IntegerBits == 0 {
			t.Precision, t.Scale = f.Digits, f.Scale
		}
	case value.Timestamp, value.Instant, value.Time:
		t.Scale = f.Scale
	case value.Bits:
		t.Length = int64(f.Digits)
	case value.Text, value.Binary:
		t.Length = f.Length
	default:
	}
	return t
}

func (d dialect) column(f field, server version) *sqltable.Column {
	extra := strings.ToLower(f.Extra)
	c := &sqltable.Column{
		Column: dataset.Column{
			Name: f.Name, Type: f.valueType(), Nullable: f.Nullable,
			Generated:  strings.Contains(extra, "virtual generated") || strings.Contains(extra, "stored generated"),
			HasDefault: f.Defaulted || strings.Contains(extra, "auto_increment"),
		},
		Quoted: d.Quote(f.Name), Base: f.Base, Charset: f.Charset, Collation: f.Collation,
	}
	// This is the key that sql_generate_invisible_primary_key adds. Each server numbers its own rows.
	c.Internal = f.Name == "my_row_id" && strings.Contains(extra, "auto_increment") &&
		strings.Contains(extra, "invisible")
	if match := drawsFrom.FindStringSubmatch(f.Nextval); match != nil && server.mariaDB {
		c.Sequence = match[1]
	}
	c.Read, c.ZoneDependent = read(c), c.Type.Kind == value.Instant
	c.Renderings, c.ZeroDates = d.renderings(c), c.Type.Kind.Dated()
	if d.zeroDatesNull && c.ZeroDates {
		// The server would still find and order a zero date as a date.
		c.ZeroForNull = !c.Nullable
		c.Nullable = true
		c.Normalize = zeroAsNull(c.Type.Kind)
		return c
	}
	if lossy(c) {
		c.MixedKinds, c.Normalize = true, rawIfLossy(c.Type.Kind)
	}
	c.Orders = orders(c, server)
	c.Findable = c.Orders != nil || slices.Contains([]value.Kind{value.Text, value.Number, value.UUID}, c.Type.Kind)
	return c
}

// lossy reports whether different bytes in the column can arrive as the same Unicode text.
func lossy(c *sqltable.Column) bool {
	exact := []string{"utf8mb4", "utf8mb3", "utf8", "latin1", "utf16", "utf16le", "utf32", "ucs2", "binary"}
	return c.Charset != "" && !slices.Contains(exact, c.Charset)
}

func read(c *sqltable.Column) string {
	switch kind := c.Type.Kind; {
	case kind == value.Float, kind == value.Float32:
		// Arithmetic gives a double in full, where the column is printed with 6 digits or with its declared decimals.
		return c.Quoted + " * 1e0"
	case kind == value.Bits:
		return fmt.Sprintf("LPAD(BIN(%s + 0), %d, '0')", c.Quoted, c.Type.Length)
	case kind == value.Number && (c.Base == "bit" || c.Base == "year" || strings.Contains(c.Type.Native, "zerofill")):
		return c.Quoted + " + 0"
	case c.Base == "vector":
		return "CAST(" + c.Quoted + " AS BINARY)"
	case lossy(c):
		// Text that does not survive the trip to Unicode and back is selected as its stored bytes, marked by a
		// leading 0xFF, which UTF-8 never contains.
		return fmt.Sprintf(
			"IF(CAST(CONVERT(CONVERT(%[1]s USING utf8mb4) USING %[2]s) AS BINARY) = CAST(%[1]s AS BINARY), "+
				"CAST(CONVERT(%[1]s USING utf8mb4) AS BINARY), CONCAT(X'FF', CAST(%[1]s AS BINARY)))",
			c.Quoted, c.Charset)
	}
	return c.Quoted
}

// exactType is [sqltable.Syntax.ExactType]. IF(a, 1.50, 10) declares two decimals, yet may be printed as 10.
func exactType(expression string, c *sqltable.Column) string {
	switch c.Base {
	case "decimal":
		return fmt.Sprintf("CAST(%s AS DECIMAL(%d,%d))", expression, maxDigits, c.Type.Scale)
	case "datetime", "timestamp":
		return "CAST(" + expression + " AS DATETIME(6))"
	case "time":
		return "CAST(" + expression + " AS TIME(6))"
	}
	return expression
}

// rawIfLossy returns a [sqltable.Column.Normalize] that reads as binary the text that read has marked with 0xFF.
func rawIfLossy(kind value.Kind) func([]byte) value.Value {
	return func(raw []byte) value.Value {
		if stored, ok := bytes.CutPrefix(raw, []byte{0xFF}); ok {
			return value.Value{Kind: value.Binary, Bytes: stored}
		}
		return value.Value{Kind: kind, Bytes: raw}
	}
}

func zeroAsNull(kind value.Kind) func([]byte) value.Value {
	return func(raw []byte) value.Value {
		if len(bytes.Trim(raw, "0-:. ")) == 0 {
			return value.Value{}
		}
		return value.Value{Kind: kind, Bytes: raw}
	}
}

// orders returns [sqltable.Column.Orders]. An enum has none, since its index goes by position while its comparisons go
// by text.
func orders(c *sqltable.Column, server version) []string {
	switch kind := c.Type.Kind; {
	case c.Base == "enum", c.Base == "year", c.Base == "bit",
		kind == value.Binary && !strings.Contains(c.Base, "binary"):
		return nil
	case kind == value.Number:
		return []string{sqltable.OrderNumbers}
	case kind == value.UUID:
		// MariaDB orders some UUIDs by their groups from the right. Which ones depends on the version that made
		// the table.
		return nil
	case c.Base == "binary" && c.Type.Length == 16:
		return append(sqltable.NaturalOrders(kind), sqltable.OrderUUIDs)
	case kind == value.Text:
		return textOrders(c, server)
	}
	return sqltable.NaturalOrders(c.Type.Kind)
}

func textOrders(c *sqltable.Column, server version) []string {
	noPad := strings.Contains(c.Collation, "nopad") || strings.Contains(c.Collation, "0900")
	switch {
	case c.Base == "char" && noPad:
		// The index holds the padding that comparisons leave out.
		return nil
	case c.Collation == "utf8mb4_0900_bin", c.Collation == "utf8mb4_nopad_bin":
		return []string{sqltable.OrderCodePoints}
	case strings.HasSuffix(c.Collation, "_bin"),
		strings.HasSuffix(c.Collation, "_general_ci"),
		c.Collation == "latin1_swedish_ci":
		// These are older than the fork, and have not changed on either side of it.
		return []string{engine + " " + c.Collation}
	}
	return []string{fmt.Sprintln(engine, c.Collation, server.mariaDB)}
}
