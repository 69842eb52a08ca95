package report

import (
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile/value"
)

func TestDifferencesCanBeSeen(t *testing.T) {
	text := func(s string) value.Value { return value.Of(value.Text, s) }
	long := strings.Repeat("é", 100)
	for _, c := range []struct {
		source, target value.Value
		want           string
	}{
		{text("y "), text("y"), `"y " y`},
		{text(""), value.Value{}, `"" NULL`},
		{text("NULL"), value.Value{}, `"NULL" NULL`},
		{value.Of(value.JSON, "null"), value.Value{}, `null NULL`},
		{text("1"), value.Of(value.Number, "1"), `1 (text) 1 (number)`},
		{text("a\u00a0b"), text("a b"), `"a\u00a0b" a b`},
		{text("\u00e9"), text("e\u0301"), `"\u00e9" "e\u0301"`},
		{text("a\x1b[2J\u202e"), text("\xff"), `"a\x1b[2J\u202e" "\xff"`},
		{text(long + "a"), text(long + "b"), `…éééa …éééb`},
		{text(long), text(long + "b"), `…ééé …éééb`},
		{value.Value{Kind: value.Masked}, value.Value{Kind: value.Masked}, `*** ***`},
	} {
		a, b := showBoth(c.source, c.target, 18)
		if a+" "+b != c.want {
			t.Errorf("got %s %s, want %s", a, b, c.want)
		}
	}
}

func TestHarmless(t *testing.T) {
	got, want := Harmless("no \"x\x1b]0;\a\"\r\n\u009bok"), `no "x\x1b]0;\a"\r`+"\n"+`\u009bok`
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
