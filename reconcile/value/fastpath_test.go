package value

import (
	"bytes"
	"regexp"
	"strings"
	"testing"
	"time"
)

// nearMisses returns every prefix of the texts, as it is and with each of its bytes replaced in turn.
func nearMisses(texts ...string) (all [][]byte) {
	for _, text := range texts {
		for end := range len(text) + 1 {
			all = append(all, []byte(text[:end]))
			for i := range end {
				for _, c := range []byte("\x00 -./0123569:T\x80\xb0\xff") {
					all = append(all, append(append([]byte(text[:i]), c), text[i+1:end]...))
				}
			}
		}
	}
	return all
}

func TestIntegerKeyFastPath(t *testing.T) {
	integer := regexp.MustCompile(`^[1-9]\d*$`)
	for _, text := range nearMisses("10000000000000000000", "98765432109876543", "12.3456789012", "0.5") {
		var n decimal
		key, ok := appendIntegerKey([]byte("k"), text)
		if ok != integer.Match(text) || ok && (!n.parse(text) || !bytes.Equal(key, n.appendKey([]byte("k")))) {
			t.Errorf("%q has the key %x, %t", text, key, ok)
		}
	}
}

func TestParseTimeFastPath(t *testing.T) {
	iso := regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,9})?)?$`)
	for _, text := range nearMisses("2024-02-29 23:59:59.1234567890", "0001-12-31T00:00:00.5", "15.01.2024 10:00") {
		want, wantKind := parseByLayouts(text)
		got, kind := ParseTime(text)
		if !got.Equal(want) || kind != wantKind {
			t.Errorf("%q is the %s %v, want the %s %v", text, kind, got, wantKind, want)
		}
		if !iso.Match(text) || want.Before(time.Time{}) {
			wantKind = Null
		}
		if ISOKind(text) != wantKind {
			t.Errorf("%q is %s, want %s", text, ISOKind(text), wantKind)
		}
	}
}

func TestPlainlyDifferentValuesHaveDifferentKeys(t *testing.T) {
	texts := map[Kind][]string{
		Text:   {"", "a", "A", "a ", "1", "1.0", "2024-01-15", "2024-01-15 00:00:00"},
		Number: strings.Fields("0 -0 0.0 1 1.0 1. 01 10 10.0 10.01 1e1 1E1 100e-1 1.5 15 1.50 .5 0.5 -1 NaN Infinity"),
		Timestamp: {
			"2024-01-15", "2024-01-15 00:00:00", "2024-01-15 00:00:00.00", "2024-01-15 00:00:00 BC", "infinity",
			"2024-01-15 00:00:00.10", "2024-01-15 00:00:00.1",
		},
	}
	var scratch []byte
	for kind := range Mixed + 1 {
		for _, d := range []Domain{{Kind: kind}, {Kind: kind, Trim: true}, {Kind: kind, Fold: true}} {
			for of, spellings := range texts {
				for i, a := range spellings {
					for _, b := range spellings[:i] {
						if x, y := Of(of, a), Of(of, b); d.plainlyDiffer(x, y) && d.equalKeys(x, y, &scratch) {
							t.Errorf("%q and %q are equal in %+v", a, b, d)
						}
					}
				}
			}
		}
	}
}
