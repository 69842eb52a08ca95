package mapping_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/fixture"
)

// differences gives a pair's error, or the rows that differ.
func differences(t *testing.T, pair reconcile.Pair) string {
	t.Helper()
	result := reconcile.Run(t.Context(), []reconcile.Pair{pair}, reconcile.Tuning{})
	defer result.Close()
	if err := result.Pairs[0].Err; err != nil {
		return "error: " + err.Error()
	}
	var rows []string
	for f, err := range result.Pairs[0].Rows() {
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, fmt.Sprintf("%s>%s", fixture.ShowRow(f.Source), fixture.ShowRow(f.Target)))
	}
	return strings.Join(rows, " ")
}

func TestFileTextIsTyped(t *testing.T) {
	for _, c := range []struct {
		name, a, b string
		// types and format apply to a. want is the rows that differ, or "error: " and part of the message.
		types, format, want string
		keyless             bool
	}{
		{name: "a leading zero makes a key text", a: "k|7|007|10", b: "k|7|10|9", want: `"007"> >"9"`},
		{name: "a late code makes every key text", a: "k|9|10", b: "k|9|10|x|100", want: `>"100" >"x"`},
		{name: "a key with decimals is text", a: "k|1.10", b: "k|1.1", want: `>"1.1" "1.10">`},
		{name: "integer keys are in order of value", a: "k|10|9", b: "k| 10 |100", want: `9> >100`},
		{name: "keys of JSON", a: `[{"k":"101"},{"k":102}]`, b: `[{"k":101.0},{"k":"102"}]`},
		{name: "float keys beside numbers", a: "k|7.0|10.0", b: `[{"k":7},{"k":10}]`},
		{name: "float keys beside text", a: "k|7.0", b: "k|7", want: `>"7" "7.0">`},
		{
			name: "a late decimal among float keys",
			a:    "k|7.0|8.0|1.5",
			b:    `[{"k":7}]`,
			want: `"1.5"> >"7" "7.0"> "8.0">`,
		},
		{name: "keys of many kinds", a: `[{"k":101},{"k":"x"}]`, b: "k|101|x"},
		{name: "date keys", a: "k|01/02/2024|13/02/2024", b: "k|2024-02-01|2024-02-13"},
		{name: "whole rows", a: "k,v|1,|2,1.50", b: "k,v|2,1.5|1,", keyless: true},

		{
			name: "numbers by value",
			a:    "k,v|1,29.90|2, 5 |3,1e-07|4,.5",
			b:    `[{"k":1,"v":29.9},{"k":2,"v":5},{"k":3,"v":0.0000001},{"k":4,"v":"0.50"}]`,
		},
		{name: "no float", a: "k,v|1,0.10000000000000000001", b: "k,v|1,0.1", want: "1,0.10000000000000000001>1,0.1"},
		{name: "a plus sign", a: "k,v|1,+1555", b: "k,v|1,1555", want: `1,"+1555">1,"1555"`},
		{name: "codes with an E", a: "k,v|1,1E5", b: "k,v|1,10E4", want: `1,"1E5">1,"10E4"`},
		{name: "phone numbers", a: "k,v|1,555 123 456", b: "k,v|1,555123456", want: `1,"555 123 456">1,"555123456"`},
		{name: "lists", a: `k,v|1,"1,5"`, b: `k,v|1,"1,50"`, want: `1,"1,5">1,"1,50"`},
		{name: "one word makes text", a: "k,v|1,1.0|2,NA", b: "k,v|1,1|2,", want: `1,"1.0">1,"1" 2,"NA">2,null`},
		{name: "strings stay strings", a: `[{"k":1,"v":"1.0"}]`, b: `[{"k":1,"v":"1"}]`, want: `1,"1.0">1,"1"`},
		{name: "empty text is not NULL", a: `k,v|1,|2,""|3,1.0`, b: "k,v|1,|2,|3,1", want: `2,"">2,null`},
		{name: "thousands", a: `k,v|1,"1,234"|2,"1,234,567.50"|3,1'000`, b: "k,v|1,1234|2,1234567.5|3,1000"},
		{name: "accountants' negatives", a: "k,v|1,(1.50)|2,5-", b: "k,v|1,-1.5|2,-5"},
		{name: "footnotes", a: "k,v|1,(1)", b: "k,v|1,-1", want: `1,"(1)">1,"-1"`},
		{name: "decimal commas", a: "k;v|1;1.234|2;1.234,50|3;1 000,5", b: "k,v|1,1234|2,1234.5|3,1000.5"},
		{name: "another column shows the mark", a: "k;v;w|1;1,234;0,5", b: "k,v,w|1,1.234,0.5"},
		{
			name: "the mark is ambiguous",
			a:    "k;v|1;1.234",
			b:    "k,v|1,1234",
			want: "error: Input.Types: {v: decimal_comma}",
		},
		{name: "the mark is named", a: "k;v|1;1.234", b: "k,v|1,1234", types: "decimal_comma"},
		{
			name: "the mark does not matter",
			a:    "k;v|1;1.234|2;1.500",
			b:    "k;v|1;1.234|2;1.501",
			want: `2,"1.500">2,"1.501"`,
		},
		{name: "one spelling, two numbers", a: "k;v|1;1.234|2;0,5", b: "k,v|1,1.234|2,0.5", want: "1,1234>1,1.234"},

		{
			name: "dates",
			a: "k,v|1,01/15/2024|2,15-01-2024|3,15.01.2024|4,2024-01-15T00:00:00|5,15 Jan 2024|" +
				"6,\"January 15th, 2024\"|7,2024/1/15|8,20240115",
			b: "k,v|1,2024-01-15|2,2024-01-15|3,2024-01-15|4,2024-01-15|5,2024-01-15|" +
				"6,2024-01-15|7,2024-01-15|8,2024-01-15",
		},
		{
			name: "times",
			a:    "k,v|1,1/15/2024 12:05 AM|2,2024-01-15T01:00:00+02:00|3,\"Mon, 15 Jan 2024 13:00:00.50 GMT\"",
			b: `[{"k":1,"v":"2024-01-15 00:05:00"},{"k":2,"v":"2024-01-14T23:00:00Z"},` +
				`{"k":3,"v":"2024-01-15 13:00:00.5"}]`,
		},
		{name: "no such day", a: "k,v|1,2023-02-29", b: "k,v|1,2023-03-01", want: `1,"2023-02-29">1,"2023-03-01"`},
		{name: "dots are day first", a: "k,v|1,01.02.2024", b: "k,v|1,2024-02-01"},
		{name: "versions", a: "k,v|1,1.2.10", b: "k,v|1,01.02.10", want: `1,"1.2.10">1,"01.02.10"`},
		{name: "dots stay day first", a: "k,v|1,01.02.2024", b: "k,v|1,2024-02-01", format: "MM/DD/YYYY"},
		{name: "versions by year", a: "k,v|1,2024.1.5", b: "k,v|1,2024.01.05", want: `1,"2024.1.5">1,"2024.01.05"`},
		{
			name: "one spelling, two days",
			a:    "k,v|1,01/02/2024|2,13/02/2024",
			b:    "k,v|1,01/02/2024|2,02/13/2024",
			want: `1,"2024-02-01">1,"2024-01-02"`,
		},
		{
			name: "another column shows the order",
			a:    "k,v,w|1,01/02/2024,12/31/2024",
			b:    "k,v,w|1,2024-01-02,2024-12-31",
		},
		{name: "the order is ambiguous", a: "k,v|1,01/02/2024", b: "k,v|1,2024-01-02", want: "error: date_format"},
		{
			name: "the order is ambiguous beside unpadded dates",
			a:    "k,v|1,01/02/2024",
			b:    "k,v|1,1/2/2024",
			want: "error: date_format",
		},
		{
			name: "a column has both orders",
			a:    "k,v|1,01/02/2024|2,13/01/2024|3,01/13/2024",
			b:    "k,v|1,2024-01-02",
			want: "error: date_format",
		},
		{name: "the order is named", a: "k,v|1,01/02/2024", b: "k,v|1,2024-01-02", format: "MM/DD/YYYY"},
		{
			name:   "the named order is wrong",
			a:      "k,v|1,01/02/2024|2,13/02/2024",
			b:      "k,v|1,2024-01-02",
			format: "%m/%d/%Y",
			want:   "error: the other way round",
		},
		{
			name: "the order does not matter",
			a:    "k,v|1,01/02/2024|2,01/03/2024",
			b:    "k,v|1,01/02/2024|2,01/13/2024",
			want: `2,"01/03/2024">2,"01/13/2024"`,
		},
		{name: "short years", a: "k,v|1,1/15/24", b: "k,v|1,2024-01-15", want: "error: years of two digits"},
		{
			name:   "short years are named",
			a:      "k,v|1,1/15/24|2,1/2/69",
			b:      "k,v|1,2024-01-15|2,1969-01-02",
			format: "M/D/YY",
		},
		{name: "compact dates are named", a: "k,v|1,15012024", b: "k,v|1,2024-01-15", format: "DDMMYYYY"},

		{name: "booleans", a: "k,v|1,TRUE|2,False", b: `[{"k":1,"v":true},{"k":2,"v":true}]`, want: "2,false>2,true"},
		{name: "nested values", a: `k,v|1,"{""b"":1,""a"":2}"`, b: `[{"k":1,"v":{"a":2,"b":1.0}}]`},
		{
			name: "cells of many kinds",
			a:    `[{"k":1,"v":1.0},{"k":2,"v":"x"},{"k":3,"v":5}]`,
			b:    `[{"k":1,"v":1},{"k":2,"v":2},{"k":3,"v":"5"}]`,
			want: `2,"x">2,2`,
		},
		{name: "named text", a: "k,v|1,1.0", b: "k,v|1,1", types: "text", want: `1,"1.0">1,"1"`},
		{
			name:  "a cell that does not parse",
			a:     "k,v|1,007|2,n/a|3,n/a",
			b:     "k,v|1,7.0|2,0|3,n/a",
			types: "number",
			want:  `2,"n/a">2,0`,
		},
		{name: "an unknown type", a: "k,v|1,1", b: "k,v|1,1", types: "nubmer", want: `error: did you mean "number"?`},
	} {
		t.Run(c.name, func(t *testing.T) {
			pair := reconcile.Pair{Source: fixture.TextFile(t, "a", c.a), Target: fixture.TextFile(t, "b", c.b)}
			pair.Source.DateFormat = c.format
			if c.types != "" {
				pair.Source.Types = map[string]string{"v": c.types}
			}
			if !c.keyless {
				pair.Key = []string{"k"}
			}
			got := differences(t, pair)
			part, fails := strings.CutPrefix(c.want, "error: ")
			if got != c.want && (!fails || !strings.Contains(got, part)) {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
