package trino

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// remoteMySQL is the [remoteEngine] for MySQL and MariaDB.
type remoteMySQL struct{}

func (remoteMySQL) quote(name string) string { return sqltable.QuoteWith("`", name) }

// describe spells the names in hexadecimal, since the meaning of a backslash depends on the server's sql_mode.
func (remoteMySQL) describe(schema, table string) string {
	return fmt.Sprintf(`SELECT CAST(column_name AS CHAR(64)) AS name, CAST(data_type AS CHAR(64)) AS type,
	CAST(coalesce(character_set_name, '') AS CHAR(64)) AS charset,
	coalesce(CAST(IF(data_type = 'bit', numeric_precision, numeric_scale) AS SIGNED), -1) AS size
FROM information_schema.columns WHERE table_schema = _utf8mb4 X'%x' AND table_name = _utf8mb4 X'%x'`, schema, table)
}

// unicodeCharsets lists the character sets whose text always reaches Trino unchanged.
var unicodeCharsets = []string{"", "binary", "utf8", "utf8mb3", "utf8mb4", "utf16", "utf16le", "utf32", "ucs2"}

func (r remoteMySQL) project(c remoteColumn, t sqlType) projection {
	x := r.quote(c.Name)
	asText := "CAST(" + x + " AS CHAR CHARACTER SET utf8mb4)"
	switch kind := t.kind(); {
	// Arithmetic gives a double in full, where the column is sent with 6 digits or with its declared decimals.
	case c.Type == "float":
		return projection{value: x + " * 1e0", newType: "real"}
	case c.Type == "double" && c.Size >= 0:
		return projection{value: x + " * 1e0", newType: "double"}
	case c.Type == "year":
		return projection{value: x + " + 0", newType: "smallint"}
	case c.Type == "bit" && c.Size == 1:
		return projection{value: x + " + 0", newType: "boolean"}
	case c.Type == "bit":
		return projection{value: "CAST(" + x + " + 0 AS DECIMAL(20))", newType: "decimal(20,0)"}
	case slices.Contains(spatialTypes, c.Type):
		return projection{value: "CAST(" + x + " AS BINARY)", newType: "varbinary"}
	case kind == value.Text:
		return r.projectText(c, x, asText)
	case c.Type == "timestamp":
		// UNIX_TIMESTAMP gives the stored instant, in any session time zone. It is not positive for a zero date.
		p := projection{value: x, exact: fmt.Sprintf("IF(UNIX_TIMESTAMP(%[1]s) > 0, "+
			"CAST(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(%[1]s) SECOND AS CHAR), %[2]s)", x, asText)}
		if kind != value.Instant {
			p.value, p.newType = "", fmt.Sprintf("timestamp(%d) with time zone", t.number(0))
		}
		return p
	case kind.Dated(), kind == value.Time, kind == value.JSON:
		return projection{value: x, exact: asText}
	}
	return projection{value: x}
}

// projectText is for a column that the connector gives as text, whatever its remote type.
func (remoteMySQL) projectText(c remoteColumn, x, asText string) projection {
	asUTF8 := "CAST(" + asText + " AS BINARY)"
	p := projection{value: x}
	if !slices.Contains([]string{"char", "varchar", "uuid"}, c.Type) {
		// In a query, a connector may type these as varchar(0), or pad them.
		p = projection{value: asUTF8, isUTF8: true}
	}
	if !slices.Contains(unicodeCharsets, c.Charset) {
		stored := "CAST(" + x + " AS BINARY)"
		p.exact = fmt.Sprintf("IF(CAST(CONVERT(%s USING %s) AS BINARY) = %s, %s, CONCAT(X'%x', %[3]s))",
			asText, c.Charset, stored, asUTF8, rawTextMarker)
	}
	return p
}
