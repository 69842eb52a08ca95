package value

import (
	"bytes"
	"reflect"
	"regexp"
	"testing"
	"time"
)

// nearMisses yields each start of some texts, with each of its bytes replaced in turn.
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

func TestQuickNumbersAgreeWithTheFullOnes(t *testing.T) {
	plain := regexp.MustCompile(`^(0|[1-9]\d*)(?:\.(\d+))?$`)
	for _, text := range nearMisses("10000000000000000000", "98765432109876543", "12.3456789012", "0.5") {
		var digits, decimals int
		if parts := plain.FindSubmatch(text); parts != nil {
			digits, decimals = len(parts[1]), len(parts[2])
		}
		if d, f := scanPlain(text); (d > 0 || digits > 0) && (d != digits || f != decimals) {
			t.Errorf("%q has %d digits and %d decimals, want %d and %d", text, d, f, digits, decimals)
		}
		var n decimal
		key, ok := appendIntegerKey([]byte("k"), text)
		if ok != (digits > 0 && decimals == 0 && text[0] != '0') || ok && (!n.parse(text) || !bytes.Equal(key, n.appendKey([]byte("k")))) {
			t.Errorf("%q has the key %x, %t", text, key, ok)
		}
	}
}

func TestQuickDatesAgreeWithTheFullOnes(t *testing.T) {
	iso := regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,9})?)?$`)
	for _, text := range nearMisses("2024-02-29 23:59:59.1234567890", "0001-12-31T00:00:00.5", "15.01.2024 10:00", "01/12/0999") {
		at, want := ParseTime(text)
		if !iso.Match(text) || at.Before(time.Time{}) {
			want = Null
		}
		if got := isoKind(text); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
		var quick, full moment
		if quick.setPadded(text) {
			if rest, ok := full.scanDate(text, DateFormat{}); !ok || len(rest) != len(text)-dateSize || !reflect.DeepEqual(quick, full) {
				t.Errorf("%q is %+v, want %+v", text, quick, full)
			}
		}
	}
}
