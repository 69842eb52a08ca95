package report

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"golang.org/x/text/unicode/norm"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Harmless returns text with every control character but the line feed spelt
// out, so that it cannot drive a terminal.
func Harmless(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = oneLine(line)
	}
	return strings.Join(lines, "\n")
}

// oneLine is [Harmless] with line feeds spelt out too.
func oneLine(text string) string {
	if printable(text) {
		return text
	}
	quoted := strconv.Quote(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

func printable(text string) bool {
	return plainASCII(text) ||
		utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// plainASCII reports whether every byte is printable, and takes one cell of a terminal.
func plainASCII(text string) bool {
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

// show returns a value as a person should see it, in about width cells.
func show(v value.Value, width int) string { return excerpt(v.Kind, v.String(), 0, width) }

// showBoth returns two differing values so that the difference can be seen:
// long ones are cut around it, and those that would look alike are spelt out.
func showBoth(source, target value.Value, width int) (string, string) {
	a, b := source.String(), target.String()
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	from := 0
	if max(len(a), len(b)) > width && shared > width/2 && a != b {
		for from = shared - width/3; from > 0 && !utf8.RuneStart(a[from]); {
			from--
		}
	}
	a, b = excerpt(source.Kind, a, from, width), excerpt(target.Kind, b, from, width)
	switch {
	case a == b && source.Kind != target.Kind:
		return a + " (" + source.Kind.String() + ")", b + " (" + target.Kind.String() + ")"
	case a != b && (!plainASCII(a) || !plainASCII(b)) && norm.NFC.String(a) == norm.NFC.String(b):
		return strconv.QuoteToASCII(a), strconv.QuoteToASCII(b)
	}
	return a, b
}

// excerpt returns text from a byte on, cut to width. Text that could be misread is quoted.
func excerpt(kind value.Kind, text string, from, width int) string {
	part := text[from:]
	if limit := 8 * width; len(part) > limit {
		part = strings.ToValidUTF8(part[:limit], "") + "…" // Measuring all of a large value would be slow.
	}
	if len(part) > width {
		part = runewidth.Truncate(part, width, "…")
	}
	if from > 0 {
		part = "…" + part
	}
	looksOtherwise := kind != value.Null && (text == "" || text == "NULL") || part != strings.TrimSpace(part)
	if looksOtherwise || !printable(part) {
		return strconv.Quote(part)
	}
	return part
}
