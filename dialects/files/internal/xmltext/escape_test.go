package xmltext

import (
	"testing"
	"unicode/utf8"
)

func FuzzHexEscapes(f *testing.F) {
	for _, seed := range []string{"_x0041_", "_x0041 ", "a b😀", "__x005F_x0041_"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		escaped := EscapeHex(nil, []byte(text), func(_ int, r rune) bool { return ' ' < r && r < 0x80 })
		got := UnescapeHex(string(escaped))
		if utf8.ValidString(text) && got != text {
			t.Fatalf("%q became %q, then %q", text, escaped, got)
		}
	})
}
