package trino

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// kinds has the types that are not compared by their text.
var kinds = map[string]value.Kind{
	"tinyint": value.Number, "smallint": value.Number, "integer": value.Number, "bigint": value.Number,
	"decimal": value.Number, "real": value.Float32, "double": value.Float,
	"boolean": value.Bool, "uuid": value.UUID, "varchar": value.Text, "char": value.Text,
	"date": value.Date, "timestamp": value.Timestamp, "timestamp with time zone": value.Instant, "time": value.Time,
	"json": value.JSON, "array": value.JSON, "map": value.JSON, "row": value.JSON,
	"varbinary": value.Binary, "geometry": value.Binary, "hyperloglog": value.Binary, "p4hyperloglog": value.Binary,
	"setdigest": value.Binary, "qdigest": value.Binary, "tdigest": value.Binary,
}

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "integer": 32, "bigint": 64}

// sqlType is a type's name taken apart: timestamp(3) with time zone has the
// base "timestamp with time zone" and the argument "3".
type sqlType struct {
	base      string
	arguments []string
}

func parseType(native string) sqlType {
	open, end := strings.Index(native, "("), strings.LastIndex(native, ")")
	if open < 0 || end < open {
		return sqlType{base: strings.ToLower(native)}
	}
	t := sqlType{base: strings.ToLower(native[:open] + native[end+1:])}
	depth, start := 0, open+1
	for i := start; i <= end; i++ {
		switch {
		case native[i] == ',' && depth == 0, i == end:
			t.arguments, start = append(t.arguments, strings.TrimSpace(native[start:i])), i+1
		case native[i] == '(':
			depth++
		case native[i] == ')':
			depth--
		}
	}
	return t
}

func (t sqlType) kind() value.Kind {
	kind, known := kinds[t.base]
	if known {
		return kind
	}
	return value.Other
}

// number returns an argument, or 0 if there is none.
func (t sqlType) number(i int) (n int) {
	if i < len(t.arguments) {
		n, _ = strconv.Atoi(t.arguments[i])
	}
	return n
}

func newColumn(name, native string, nullable bool) *sqltable.Column {
	t := parseType(native)
	c := &sqltable.Column{Quoted: dialect{}.Quote(name), Base: t.base, Column: dataset.Column{
		Name: name, Nullable: nullable,
		Type: value.Type{Kind: t.kind(), IntegerBits: integerBits[t.base], Engine: engine, Native: native},
	}}
	c.Read, c.Findable = t.read(c.Quoted), t.kind() != value.JSON && t.kind() != value.Other
	switch t.kind() {
	case value.Number:
		c.Type.Precision, c.Type.Scale = t.number(0), t.number(1)
	case value.Text:
		c.Type.Length = int64(t.number(0))
	case value.Date, value.Timestamp, value.Instant, value.Time:
		c.Type.Scale = t.number(0)
		c.Normalize = func(raw []byte) value.Value { return normalizeTime(c.Type.Kind, raw) }
	default:
	}
	return c
}

// read returns SQL for x in a type that arrives unchanged. The driver cuts times
// to nanoseconds, and the protocol replaces the bytes of text that are not UTF-8.
func (t sqlType) read(x string) string {
	switch t.kind() {
	case value.Number, value.Bool, value.Float:
		return x
	case value.Float32:
		return cast(x, "double")
	case value.Binary:
		if t.base == "geometry" {
			return "ST_AsBinary(" + x + ")"
		}
		return cast(x, "varbinary")
	case value.Text:
		return "to_utf8(" + t.text(x) + ")"
	default:
		return t.text(x)
	}
}

// text returns SQL for x as exact text.
func (t sqlType) text(x string) string {
	switch kind := t.kind(); {
	case t.base == "char":
		return "rtrim(" + cast(x, "varchar") + ", ' ')"
	case t.base == "json":
		return "json_format(" + x + ")"
	case kind == value.JSON:
		return "json_format(" + t.toJSON(x) + ")"
	case kind == value.Float, kind == value.Float32:
		// A cast to varchar keeps 7 digits of a real.
		return "replace(json_format(" + cast(x, "json") + `), '"')`
	case kind == value.Binary:
		return `'\x' || lower(to_hex(` + t.read(x) + "))"
	case kind == value.Instant:
		return cast(cast(x+" AT TIME ZONE 'UTC'", fmt.Sprintf("timestamp(%d)", t.number(0))), "varchar")
	}
	return cast(x, "varchar")
}

// trimmedText is text without trailing zeros after the decimal point.
func (t sqlType) trimmedText(x string) string {
	kind := t.kind()
	if kind == value.Number && t.number(1) > 0 || (kind.Dated() || kind == value.Time) && t.number(0) > 0 {
		return "rtrim(rtrim(" + t.text(x) + ", '0'), '.')"
	}
	return t.text(x)
}

// rowField captures the name, if there is one, and the type.
var rowField = regexp.MustCompile(`(?s)^(?:"?(.*?)"? )??(interval \w+ to \w+|\w+(?:\(.*\))?(?: with time zone)?)$`)

// toJSON returns SQL for x as JSON. Trino's own cast refuses most types of element.
func (t sqlType) toJSON(x string) string {
	switch kind := t.kind(); {
	case t.base == "array":
		x = "transform(" + x + ", e -> " + parseType(t.arguments[0]).toJSON("e") + ")"
	case t.base == "map":
		x = fmt.Sprintf("transform_values(transform_keys(%s, (k, v) -> %s), (k, v) -> %s)",
			x, parseType(t.arguments[0]).trimmedText("k"), parseType(t.arguments[1]).toJSON("v"))
	case t.base == "row":
		var names, members []string
		for i, field := range t.arguments {
			parts := rowField.FindStringSubmatch(field)
			if parts == nil {
				return "fail(" + quoteText("cannot read the row field "+field) + ")"
			}
			members = append(members, parseType(parts[2]).toJSON(fmt.Sprintf("%s[%d]", x, i+1)))
			if parts[1] != "" {
				names = append(names, quoteText(parts[1]))
			}
		}
		whole := "ARRAY[" + list(members) + "]"
		if len(names) == len(members) {
			whole = "map(ARRAY[" + list(names) + "], " + whole + ")"
		}
		x = "if(" + x + " IS NOT NULL, " + whole + ")"
	case !kind.Numeric() && kind != value.Bool:
		x = t.trimmedText(x)
	}
	return cast(x, "json")
}

func cast(x, to string) string { return "CAST(" + x + " AS " + to + ")" }

// normalizeTime drops trailing zeros from more than nine decimals, and writes the years up to 0 as BC.
func normalizeTime(kind value.Kind, raw []byte) value.Value {
	const nanoseconds = 9
	point := bytes.IndexByte(raw, '.')
	if point >= 0 && len(raw)-point-1 > nanoseconds {
		raw = bytes.TrimSuffix(bytes.TrimRight(raw, "0"), []byte("."))
	}
	if raw[0] == '-' || bytes.HasPrefix(raw, []byte("0000-")) {
		digits, rest, _ := bytes.Cut(bytes.TrimPrefix(raw, []byte("-")), []byte("-"))
		year, _ := strconv.Atoi(string(digits))
		raw = fmt.Appendf(nil, "%04d-%s BC", year+1, rest)
	}
	return value.Value{Kind: kind, Bytes: bytes.TrimPrefix(raw, []byte("+"))}
}
