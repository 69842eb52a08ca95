package dialecttest

import (
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Sample is some values of one type, all different and each awkward in its own way.
type Sample struct {
	Name      string
	Type      value.Type
	Spellings []string
}

// Integer and Text are the types of most fixtures' columns.
var (
	Integer = value.Type{Kind: value.Number, IntegerBits: 64}
	Text    = value.Type{Kind: value.Text}
)

// Everyday is a sample of each type that every engine holds.
var Everyday = []Sample{
	{
		"integers",
		Integer,
		[]string{"0", "-1", "42", "4294967297", "9007199254740993", "-9223372036854775808", "9223372036854775807"},
	},
	{
		"decimals",
		value.Type{Kind: value.Number, Precision: 14, Scale: 4},
		[]string{"0.0000", "1.5000", "-1.5000", "0.0001", "9999999999.9999"},
	},
	{
		"floats",
		value.Type{Kind: value.Float},
		[]string{"0", "0.3", "0.30000000000000004", "1e300", "-0.000012345678901234568", "16777218"},
	},
	{
		"text",
		Text,
		[]string{
			"y",
			"y ",
			" y",
			"Y",
			"007",
			"NULL",
			`a"b'c\d`,
			"x,y;z|",
			"<&>",
			"=1+1",
			"line\nbreak\ttab",
			"Größe 日本 😀",
			strings.Repeat("long ", 400),
		},
	},
	{"empty text", Text, []string{"", " "}},
	{"booleans", value.Type{Kind: value.Bool}, []string{value.True, value.False}},
	{"dates", value.Type{Kind: value.Date}, []string{"2024-02-29", "1969-12-31", "1900-03-01", "9999-12-31"}},
	{
		"timestamps",
		value.Type{Kind: value.Timestamp, Scale: 6},
		[]string{
			"2024-01-15 00:00:00",
			"2024-03-31 02:30:00.12",
			"2024-03-31 02:30:00.120001",
			"1969-12-31 23:59:59.999999",
		},
	},
	{"binary", value.Type{Kind: value.Binary}, []string{"\x00", "\x00\x00", "\xff\xfe", `\x00`, "text"}},
}

// rarer holds the samples that some kinds of dataset cannot hold.
var rarer = []Sample{
	{
		"wide decimals",
		value.Type{Kind: value.Number, Precision: 38, Scale: 10},
		[]string{"5000000000000.0000000001", "-9999999999999999999999999999.9999999999"},
	},
	{
		"instants",
		value.Type{Kind: value.Instant, Scale: 6},
		[]string{"2024-10-27 00:30:00", "2024-10-27 01:30:00.000001"},
	},
	{"times", value.Type{Kind: value.Time, Scale: 6}, []string{"00:00:00", "23:59:59.999999"}},
	{"json", value.Type{Kind: value.JSON}, []string{`{"a":[1,2],"b":{"c":null}}`, `[9007199254740993,"é"]`}},
}

// Value returns one of the sample's values.
func (s Sample) Value(i int) value.Value { return value.Of(s.Type.Kind, s.Spellings[i]) }

// Column returns a nullable column of the sample's type.
func (s Sample) Column(name string) dataset.Column {
	return dataset.Column{Name: name, Type: s.Type, Nullable: true}
}

// fixture has a row for NULL, and then one for each value.
func (s Sample) fixture() Fixture {
	f := Fixture{Columns: []dataset.Column{{Name: "id", Type: Integer}, s.Column("v")}, Key: 1}
	f.Rows = append(f.Rows, value.Row(Int(0), value.Value{}))
	for i := range s.Spellings {
		f.Rows = append(f.Rows, value.Row(Int(i+1), s.Value(i)))
	}
	return f
}

// Int returns an integer as a value.
func Int(n int) value.Value { return value.Of(value.Number, strconv.Itoa(n)) }

// Numbered returns a fixture with the key id, from 0 up, and text columns that
// hold their name and the id, as "name 7".
func Numbered(rows int, columns ...string) Fixture {
	f := Fixture{Columns: []dataset.Column{{Name: "id", Type: Integer}}, Key: 1}
	for _, name := range columns {
		f.Columns = append(f.Columns, dataset.Column{Name: name, Type: Text, Nullable: true})
	}
	for id := range rows {
		row := value.Row(Int(id))
		for _, name := range columns {
			row = row.AppendString(value.Text, name+" "+strconv.Itoa(id))
		}
		f.Rows = append(f.Rows, row)
	}
	return f
}
