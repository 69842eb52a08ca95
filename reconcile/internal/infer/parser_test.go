package infer

import (
	"bytes"
	"math/big"
	"regexp"
	"testing"

	"github.com/reconcile/reconcile/reconcile/value"
)

var samples = []string{
	"-7", "-7.0", "7.0", "-1.25", "-1.234", "15.01.2024", "01/02/2024 10:00", "2024-01-15 23:59:59.123456789",
	"12345678.5", "0", "-0", "007", "+5", "10", "1.50", ".5", "1.234", "1,234", "12,345.6", "1.234,5", "1 000", "−3",
	"(1.5)", "5-", "1E5", "1e-07", "NaN", " ", "",
	"2024-01-15", "2023-02-29", "2024-01-15T00:00:00", "2024-01-15 10:00:00.250+02:00", "0001-01-01T00:00+14",
	"1/2/24", "13-01-2024 1:05 pm",
	"15 Jan 2024", "Mon, January 15th, 2024", "20240115", "10:00", "true", "No", "[1]",
	"123e4567-e89b-12d3-a456-426614174000",
}

// FuzzParser checks the lenient parsers against exact ones, and the fast path of the statistics against the full
// one.
func FuzzParser(f *testing.F) {
	for i, text := range samples {
		for _, next := range samples[i:min(i+5, len(samples))] {
			f.Add([]byte(text), []byte(next), "")
			f.Add([]byte(next), []byte(text), "")
		}
		f.Add([]byte(text), []byte(text), "YY/MM/DD")
	}
	f.Fuzz(func(t *testing.T, first, text []byte, formatText string) {
		format, _ := ParseDateFormat(formatText)
		kinds := []value.Kind{
			value.Untyped, value.Number, value.Date, value.Instant, value.Time, value.Bool, value.UUID, value.JSON,
		}
		for _, kind := range kinds {
			checkColumn(t, kind, FileHints{DateFormat: format, DecimalComma: true}, first, text)
		}
	})
}

// checkColumn gathers the statistics of a column of two cells, and parses the second.
func checkColumn(t *testing.T, kind value.Kind, hints FileHints, first, text []byte) {
	t.Helper()
	cell := value.Value{Kind: value.Untyped, Bytes: text}
	quick, full := []ColumnStats{NewColumnStats(kind, hints)}, NewColumnStats(kind, hints)
	for _, v := range []value.Value{{Kind: value.Untyped, Bytes: first}, cell} {
		Observe(quick, value.Row(v))
		full.add(v)
	}
	if quick[0].candidates != full.candidates || full.candidates != 0 && quick[0] != full {
		t.Fatalf("%q then %q as %s: fast path %+v, full %+v", first, text, kind, quick[0], full)
	}
	inferred := kind == value.Untyped
	if inferred {
		kind = Kind([]*ColumnStats{&full}, Role{})
	}
	parser, err := full.Parser(value.Domain{Kind: kind}, 0, nil)
	typed := parser.Append(nil, cell).At(0)
	again := parser.Append(nil, typed).At(0)
	if kind != value.JSON && (again.Kind != typed.Kind || !bytes.Equal(again.Bytes, typed.Bytes)) {
		t.Fatalf("%q as %s is %v, and then %v", text, kind, typed, again)
	}
	if inferred && err == nil && kind != value.Text && typed.Kind == value.Text && len(bytes.TrimSpace(text)) > 0 {
		t.Fatalf("%q made its column %s, but is text", text, kind)
	}
	if parser.swapped&decimalMark == 0 {
		checkValue(t, text, typed)
	}
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

func checkValue(t *testing.T, text []byte, typed value.Value) {
	t.Helper()
	if typed.Kind == value.Number && parseNonFinite(typed.Bytes) == "" {
		got, _ := new(big.Rat).SetString(string(typed.Bytes))
		if !jsonNumber.Match(typed.Bytes) || got == nil {
			t.Fatalf("%q gave the number %q", text, typed.Bytes)
		}
		want, _ := new(big.Rat).SetString(string(text))
		if jsonNumber.Match(text) && got.Cmp(want) != 0 {
			t.Fatalf("%q gave another number, %q", text, typed.Bytes)
		}
	}
	want, kind := value.ParseTime(text)
	if kind != value.Null && want.Year() > 0 && want.Year() <= 9999 && typed.Kind.Dated() {
		got, _ := value.ParseTime(typed.Bytes)
		if !got.Equal(want) {
			t.Fatalf("%q gave another time, %q", text, typed.Bytes)
		}
	}
}
