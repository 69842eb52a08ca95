package display

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile/value"
)

func text(s string) value.Value { return value.Of(value.Text, s) }

func TestDifferencesCanBeSeen(t *testing.T) {
	long, filler := strings.Repeat("é", 100), strings.Repeat("and so on ", 100)
	for _, c := range []struct {
		source, target value.Value
		want           string
	}{
		{text("y "), text("y"), `"y " y`},
		{text(""), value.Value{}, `"" NULL`},
		{text(`""`), text(""), `"\"\"" ""`},
		{text("NULL"), value.Value{}, `"NULL" NULL`},
		{value.Of(value.JSON, "null"), value.Value{}, `null NULL`},
		{text("1"), value.Of(value.Number, "1"), `1 (text) 1 (number)`},
		{text("a\u00a0b"), text("a b"), `"a\u00a0b" a b`},
		{text("\u00e9"), text("e\u0301"), `"\u00e9" "e\u0301"`},
		{text("\u0410"), text("A"), `"\u0410" A`},
		{text("\u0410нна"), text("Aнна"), `"\u0410нна" "Aнна"`},
		{text("Кот"), text("Cat"), `Кот Cat`},
		{text("山田\u3000太郎"), text("山田\u3000花子"), "山田\u3000太郎 山田\u3000花子"},
		{text("می\u200cروم ۱"), text("می\u200cروم ۲"), "می\u200cروم ۱ می\u200cروم ۲"},
		{text("a\u200cb"), text("ab"), `"a\u200cb" ab`},
		{text("a\x1b[2J\u202e"), text("\xff"), `"a\x1b[2J\u202e" "\xff"`},
		{text(long + "a"), text(long + "b"), `…éééééééééé⟦a⟧ …éééééééééé⟦b⟧`},
		{
			text(strings.Repeat(long, 2000) + "a"), text(strings.Repeat(long, 2000) + "b"),
			`…éééééééééé⟦a⟧ …éééééééééé⟦b⟧`,
		},
		{text(long), text(long + "b"), `…éééééééééé⟦⟧ …éééééééééé⟦b⟧`},
		{
			text("one " + filler + "two"), text("1 " + filler + "2"),
			`⟦one⟧ and so on…and so on ⟦two⟧ ⟦1⟧ and so on…and so on ⟦2⟧`,
		},
		{
			value.Of(value.JSON, `{"z":1.0,"a":"`+filler+`","m":true}`),
			value.Of(value.JSON, `{ "a": "`+filler+`",  "m": false, "z": 1 }`),
			`…n ", "m": ⟦true⟧, "z": 1} …n ", "m": ⟦false⟧, "z": 1}`,
		},
		{value.Value{Kind: value.Masked}, value.Value{Kind: value.Masked}, `*** ***`},
	} {
		shown := Difference(c.source, c.target, 40)
		if got := shown[0].String() + " " + shown[1].String(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestDifferentTextsNeverLookTheSame(t *testing.T) {
	alphabet := []string{"a", "a", "b", " ", "\u00a0", "\u0430", "\u200c", "\n", `\`, `"`, "é", "\u0301", "\xff", "語"}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		letters := make([]string, 1+random.IntN([]int{3, 30, 300}[seed%3]))
		for i := range letters {
			letters[i] = alphabet[random.IntN(1+int(seed)%len(alphabet))]
		}
		a := strings.Join(letters, "")
		for range 1 + random.IntN(3) {
			letters[random.IntN(len(letters))] = alphabet[random.IntN(len(alphabet))]
		}
		b := strings.Join(letters, "")
		shown := Difference(text(a), text(b), 40)
		x, y := shown[0].String(), shown[1].String()
		if a != b && outline(x) == outline(y) || !printable(x+y) {
			t.Errorf("seed %d: %q and %q are shown as %q and %q", seed, a, b, x, y)
		}
	}
}

func TestKeysThatPassForOthersAreEscaped(t *testing.T) {
	for key, want := range map[string]string{
		"\u0410-1": `"\u0410-1"`, "a\u00a0b": `"a\u00a0b"`, "Москва-1": "Москва-1", "café": "café", "сор": "сор",
	} {
		if got := Key(text(key), 40); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestIsolate(t *testing.T) {
	got, want := Isolate("2 views: طلبات_2024, שם פרטי (3)", "<", ">"), "2 views: <طلبات_2024>, <שם פרטי> (3)"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
