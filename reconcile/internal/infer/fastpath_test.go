package infer

import (
	"reflect"
	"regexp"
	"testing"

	"github.com/reconcile/reconcile/reconcile/value"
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

func TestMeasurePlain(t *testing.T) {
	plain := regexp.MustCompile(`^(0|[1-9]\d*)(?:\.(\d+))?$`)
	for _, text := range nearMisses("10000000000000000000", "98765432109876543", "12.3456789012", "0.5") {
		var digits, decimals int
		parts := plain.FindSubmatch(text)
		if parts != nil {
			digits, decimals = len(parts[1]), len(parts[2])
		}
		d, f := measurePlain(text)
		if (d > 0 || digits > 0) && (d != digits || f != decimals) {
			t.Errorf("%q has %d digits and %d decimals, want %d and %d", text, d, f, digits, decimals)
		}
	}
}

func TestPaddedDateFastPath(t *testing.T) {
	for _, text := range nearMisses("2024-02-29 23:59:59", "15.01.2024 10:00", "01/12/0999") {
		var fast, full parsedDate
		if !fast.parsePadded(text) {
			continue
		}
		rest, ok := full.parseParts(text, DateFormat{})
		if !ok || len(rest) != len(text)-dateSize || !reflect.DeepEqual(fast, full) {
			t.Errorf("%q is %+v, want %+v", text, fast, full)
		}
	}
}

func TestCoveredCellsChangeNoStatistics(t *testing.T) {
	kinds := []value.Kind{value.Untyped, value.Text, value.Number}
	for _, first := range []string{"12", "-123.456", "7.0", "1,5", "2024-02-29", "2024-02-29 23:59:59.5", "true", "x"} {
		for _, firstKind := range kinds {
			before := NewColumnStats(value.Untyped, FileHints{})
			before.add(value.Of(firstKind, first))
			for _, text := range nearMisses(first) {
				for _, kind := range kinds {
					v, after := value.Value{Kind: kind, Bytes: text}, before
					if !before.covers(v) {
						continue
					}
					after.add(v)
					if after != before {
						t.Errorf("%s %q after %s %q: %+v became %+v", kind, text, firstKind, first, before, after)
					}
				}
			}
		}
	}
}
