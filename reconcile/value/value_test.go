package value_test

import (
	"bytes"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile/value"
)

func TestEqual(t *testing.T) {
	of := value.Of
	for _, c := range []struct {
		a, b  value.Value
		equal bool
	}{
		{of(value.Number, "1.50"), of(value.Number, "1.5000"), true},
		{of(value.Number, "5000000000000.0000000001"), of(value.Number, "5000000000000.0000000002"), false},
		{of(value.Number, "100"), of(value.Float, "1e+02"), true},
		{of(value.Number, "9007199254740993"), of(value.Float, "9007199254740992"), false},
		{of(value.Number, "0.10000000000000001"), of(value.Float, "0.1"), true},
		{of(value.Number, "0.10000000000000002"), of(value.Float, "0.1"), false},
		{of(value.Number, "0.10000000000000001"), of(value.Number, "0.1"), false},
		{of(value.Float, "0.30000000000000004"), of(value.Float, "0.3"), false},
		{of(value.Float32, "0.10000000149011612"), of(value.Float, "0.1"), true},
		{of(value.Float32, "0.1"), of(value.Float, "0.10000000149011612"), true},
		{of(value.Float32, "0.1"), of(value.Float, "0.100000001"), false},
		{of(value.Float32, "16777216"), of(value.Float32, "16777218"), false},
		{of(value.Float32, "16777216"), of(value.Number, "16777217"), false},
		{of(value.Float, "NaN"), of(value.Number, "NaN"), true},
		{of(value.Bool, "true"), of(value.Number, "1"), true},
		{of(value.Bool, "true"), of(value.Number, "2"), false},
		{of(value.Bits, "0101"), of(value.Number, "5"), true},
		{of(value.Bits, "10"), of(value.Number, "10"), false},
		{of(value.Text, "7"), of(value.Number, "7.0"), true},
		{of(value.Text, "007"), of(value.Number, "7"), false},
		{of(value.Text, "y "), of(value.Text, "y"), false},
		{of(value.Text, ""), value.Value{}, false},
		{of(value.Text, "abc"), of(value.Binary, "abc"), true},
		{of(value.Untyped, `\x6162`), of(value.Binary, "ab"), true},
		{of(value.Untyped, `\x6162`), of(value.Binary, `\x6162`), false},
		{of(value.Timestamp, "2024-01-15 10:00:00.120000"), of(value.Timestamp, "2024-01-15 10:00:00.120"), true},
		{of(value.Timestamp, "2024-01-15 10:00:00.120001"), of(value.Timestamp, "2024-01-15 10:00:00.120"), false},
		{of(value.Date, "2024-01-15"), of(value.Timestamp, "2024-01-15 00:00:00.000"), true},
		{of(value.Date, "0044-03-15 BC"), of(value.Date, "0044-03-15"), false},
		{of(value.Date, "2024-01-15"), of(value.Text, "2024-01-15T00:00:01"), false},
		{of(value.Instant, "2024-01-15 08:00:00"), of(value.Text, "2024-01-15T10:00:00+02:00"), true},
		{of(value.Instant, "2024-01-15 08:00:00"), of(value.Text, "2024-01-15T08:00:00.0000000001Z"), false},
		{of(value.Time, "10:00:00.50"), of(value.Other, "10:00:00.5"), true},
		{of(value.UUID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
			of(value.Text, "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"), true},
		{of(value.UUID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
			of(value.Text, "xa0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11y"), false},
		{of(value.JSON, `{"b":1,"a":[1,2.0]}`), of(value.JSON, `{"a": [1, 2], "b": 1}`), true},
		{of(value.JSON, `[1,2]`), of(value.JSON, `[2,1]`), false},
		{of(value.JSON, `[9007199254740993]`), of(value.JSON, `[9007199254740992]`), false},
		{of(value.JSON, `{"a":1,"a":2}`), of(value.JSON, `{"a":2}`), false},
		{of(value.JSON, `null`), value.Value{}, false},
		{of(value.JSON, `["a b",null]`), of(value.Array, `{"a b",NULL}`), true},
		{of(value.Array, `{"NULL"}`), of(value.Array, `{NULL}`), false},
		{of(value.Array, `[2:2]={a}`), of(value.Array, `{a}`), false},
		{of(value.Set, "a,b"), of(value.Array, `{b,a}`), true},
		{of(value.Set, "a,b"), of(value.Array, `{"a,b"}`), false},
	} {
		d := value.Common(value.Domain{Kind: c.a.Kind}, value.Domain{Kind: c.b.Kind})
		var scratch []byte
		sameKey := bytes.Equal(d.AppendKey(nil, c.a), d.AppendKey(nil, c.b))
		if d.Equal(c.a, c.b, &scratch) != c.equal || d.Equal(c.b, c.a, &scratch) != c.equal || sameKey != c.equal {
			t.Errorf("%s %q against %s %q: want equal = %v", c.a.Kind, c.a.Bytes, c.b.Kind, c.b.Bytes, c.equal)
		}
	}
}

func TestNumberKeysOrderByValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() ([]byte, *big.Rat) {
		text := fmt.Sprintf("%s%d.%03de%d", strings.Repeat("-", random.IntN(2)), random.IntN(120),
			random.IntN(3)*100, random.IntN(3)*(random.IntN(60)-30))
		toDecimal, _ := new(big.Rat).SetString(text)
		return value.Domain{Kind: value.Number}.AppendKey(nil, value.Of(value.Number, text)), toDecimal
	}
	for range 50_000 {
		keyA, a := draw()
		keyB, b := draw()
		if bytes.Compare(keyA, keyB) != a.Cmp(b) || a.Cmp(b) != 0 && bytes.HasPrefix(keyA, keyB) {
			t.Fatalf("%v has key %x and %v has key %x", a, keyA, b, keyB)
		}
	}
}

func TestTolerance(t *testing.T) {
	for _, c := range []struct {
		tolerance string
		kind      value.Kind
		a, b      string
		within    bool
	}{
		{"0.01", value.Float, "1.01", "1.02", true},
		{"0.01", value.Number, "1.01", "1.0200000000000000000001", false},
		{"1%", value.Number, "-200", "-202", true},
		{"1%", value.Number, "200", "202.1", false},
		{"1", value.Float, "NaN", "1", false},
		{"2s", value.Timestamp, "2024-01-15 23:59:59", "2024-01-16 00:00:01", true},
		{"2s", value.Timestamp, "2024-01-15 23:59:59", "2024-01-16 00:00:01.000001", false},
		{"1m", value.Time, "10:00:00", "10:00:59.5", true},
	} {
		tolerance, err := value.ParseTolerance(c.tolerance)
		if err != nil {
			t.Fatal(err)
		}
		if tolerance.Within(value.Of(c.kind, c.a), value.Of(c.kind, c.b)) != c.within {
			t.Errorf("%s and %s within %s: want %v", c.a, c.b, c.tolerance, c.within)
		}
	}
}

func TestAppendJSON(t *testing.T) {
	for want, v := range map[string]value.Value{
		`9.50`:                   value.Of(value.Number, "9.50"),
		`0.5`:                    value.Of(value.Number, ".5"),
		`"NaN"`:                  value.Of(value.Float, "NaN"),
		`0.1`:                    value.Of(value.Float32, "0.10000000149011612"),
		`"2024-01-15T10:00:00Z"`: value.Of(value.Instant, "2024-01-15 10:00:00"),
		`"\\x00ff"`:              value.Of(value.Binary, "\x00\xff"),
		`{"a":1.10}`:             value.Of(value.JSON, "{\n\"a\": 1.10}"),
	} {
		got := string(value.AppendJSON(nil, v))
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
