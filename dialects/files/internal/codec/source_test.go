package codec

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

func FuzzValidText(f *testing.F) {
	for _, seed := range []string{"aé日😀", "a\xe9b", "\xf0\x9f\x98", "\x80\x80\x80\x80\x80", "\uFFFD"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, err := io.ReadAll(transform.NewReader(source, validText{}))
			rest, isPrefix := strings.CutPrefix(text, string(got))
			_, size := utf8.DecodeRuneInString(rest)
			if !isPrefix || !utf8.Valid(got) || (err == nil) != (rest == "") || rest != "" &&
				utf8.ValidString(rest[:size]) {
				t.Fatalf("%q gave %q, %v", text, got, err)
			}
		}
	})
}
