package value

import (
	"bytes"
	"math/big"
	"testing"
)

var spellings = []string{
	"-7", "-7.0", "7.0", "-1.25", "-1.234", "15.01.2024", "01/02/2024 10:00", "2024-01-15 23:59:59.123456789", "12345678.5", "0", "-0", "007", "+5", "10", "1.50", ".5", "1.234", "1,234", "12,345.6", "1.234,5", "1 000", "−3", "(1.5)", "5-", "1E5", "1e-07", "NaN", " ", "",
	"2024-01-15", "2023-02-29", "2024-01-15T00:00:00", "2024-01-15 10:00:00.250+02:00", "0001-01-01T00:00+14", "1/2/24", "13-01-2024 1:05 pm",
	"15 Jan 2024", "Mon, January 15th, 2024", "20240115", "10:00", "true", "No", "[1]", "123e4567-e89b-12d3-a456-426614174000",
}

// FuzzReading holds the readers of people's spellings to the exact parsers, and their quick paths to the full ones.
func FuzzReading(f *testing.F) {
	for i, text := range spellings {
		for _, next := range spellings[i:min(i+5, len(spellings))] {
			f.Add([]byte(text), []byte(next), "")
			f.Add([]byte(next), []byte(text), "")
		}
		f.Add([]byte(text), []byte(text), "YY/MM/DD")
	}
	f.Fuzz(func(t *testing.T, first, text []byte, formatText string) {
		format, _ := ParseDateFormat(formatText)
		cell := Value{Untyped, text}
		for _, kind := range []Kind{Untyped, Number, Date, Instant, Time, Bool, UUID, JSON} {
			quick, full := []Evidence{NewEvidence(kind, format, true)}, NewEvidence(kind, format, true)
			for _, v := range []Value{{Untyped, first}, cell} {
				Observe(quick, Row(v))
				full.add(v)
			}
			if quick[0].fits != full.fits || full.fits != 0 && quick[0] != full {
				t.Fatalf("%q then %q as %s: quick evidence %+v, full %+v", first, text, kind, quick[0], full)
			}
			inferred := kind == Untyped
			if inferred {
				kind = Infer([]*Evidence{&full}, false)
			}
			reading, doubt := full.Reading(Domain{Kind: kind}, 0, nil)
			typed := reading.Append(nil, cell).At(0)
			if again := reading.Append(nil, typed).At(0); kind != JSON && (again.Kind != typed.Kind || !bytes.Equal(again.Bytes, typed.Bytes)) {
				t.Fatalf("%q as %s is %v, and then %v", text, kind, typed, again)
			}
			if inferred && doubt == nil && kind != Text && typed.Kind == Text && len(bytes.TrimSpace(text)) > 0 {
				t.Fatalf("%q made its column %s, but is text", text, kind)
			}
			if reading.swapped&DecimalMark == 0 {
				checkValue(t, text, typed)
			}
		}
	})
}

func checkValue(t *testing.T, text []byte, typed Value) {
	t.Helper()
	if typed.Kind == Number && specialTag(typed.Bytes) == 0 {
		got, _ := new(big.Rat).SetString(string(typed.Bytes))
		if !isJSONNumber(typed.Bytes) || got == nil {
			t.Fatalf("%q gave the number %q", text, typed.Bytes)
		}
		if want, _ := new(big.Rat).SetString(string(text)); isJSONNumber(text) && got.Cmp(want) != 0 {
			t.Fatalf("%q gave another number, %q", text, typed.Bytes)
		}
	}
	if want, kind := ParseTime(text); kind != Null && want.Year() > 0 && want.Year() <= 9999 && typed.Kind.Dated() {
		if got, _ := ParseTime(typed.Bytes); !got.Equal(want) {
			t.Fatalf("%q gave another time, %q", text, typed.Bytes)
		}
	}
}
