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

// Harmless escapes every control character in text except the line feed, so that the text cannot send commands to a
// terminal.
func Harmless(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = oneLine(line)
	}
	return strings.Join(lines, "\n")
}

// oneLine is [Harmless], but also escapes line feeds.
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

// show formats a value for a person, shortened to about width terminal cells.
func show(v value.Value, width int) string { return excerpt(v.Kind, v.String(), 0, width) }

// showBoth formats two differing values so that the difference is visible. Long values are cut around the first
// difference, and values that would look alike get their kind added or their characters escaped.
func showBoth(source, target value.Value, width int) (string, string) {
	a, b := source.String(), target.String()
	commonPrefix := 0
	for commonPrefix < min(len(a), len(b)) && a[commonPrefix] == b[commonPrefix] {
		commonPrefix++
	}
	from := 0
	if max(len(a), len(b)) > width && commonPrefix > width/2 && a != b {
		for from = commonPrefix - width/3; from > 0 && !utf8.RuneStart(a[from]); {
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

// excerpt returns the text from the byte offset from, shortened to width. It quotes text that could be misread, such
// as an empty string, the word NULL or text with space around it.
func excerpt(kind value.Kind, text string, from, width int) string {
	part := text[from:]
	limit := 8 * width
	if len(part) > limit {
		part = strings.ToValidUTF8(part[:limit], "") + "…" // Measuring all of a large value would be slow.
	}
	if len(part) > width {
		part = runewidth.Truncate(part, width, "…")
	}
	if from > 0 {
		part = "…" + part
	}
	ambiguous := kind != value.Null && (text == "" || text == "NULL") || part != strings.TrimSpace(part)
	if ambiguous || !printable(part) {
		return strconv.Quote(part)
	}
	return part
}
