package display

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// IsPlainASCII reports whether every byte is printable, and takes one cell of a terminal.
func IsPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

// isJoiner reports whether a character is invisible but part of ordinary writing: the joiners of Persian and of
// emoji, and the marks of direction that affect only their neighbours.
func isJoiner(r rune) bool { return '\u200c' <= r && r <= '\u200f' || r == '\u061c' }

// isOrdinary reports whether a character may be shown as it is.
func isOrdinary(r rune) bool { return unicode.IsGraphic(r) || isJoiner(r) }

func printable(text string) bool {
	return IsPlainASCII(text) ||
		utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !isOrdinary(r) })
}

// OneLine escapes control characters and invalid bytes, so that text cannot send commands to a terminal, or reverse
// what follows it.
func OneLine(text string) string {
	if printable(text) {
		return text
	}
	return escape(text, func(r rune) bool { return r == '\\' || !isOrdinary(r) })
}

// escape spells invalid bytes and the chosen characters as Go does in a string.
func escape(text string, chosen func(rune) bool) string {
	var escaped strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || chosen(r) {
			quoted := strconv.QuoteToASCII(text[:size])
			escaped.WriteString(quoted[1 : len(quoted)-1])
		} else {
			escaped.WriteString(text[:size])
		}
		text = text[size:]
	}
	return escaped.String()
}

var rightToLeftWords = sync.OnceValue(func() *regexp.Regexp {
	const (
		letters = `[\pL\pM\pN_\x{200c}\x{200d}]*`
		word    = letters + `[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}\p{Nko}]` + letters
	)
	return regexp.MustCompile(word + `(?:[ \x{060c}\x{061b}]+` + word + `)*`)
})

// HasRightToLeft reports whether text has a letter of a script such as Arabic or Hebrew.
func HasRightToLeft(text string) bool {
	return !IsPlainASCII(text) && strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
	})
}

// Isolate puts each run of right-to-left words in a sentence between two marks. Without them it would change places
// with the numbers and names beside it.
func Isolate(sentence, before, after string) string {
	if !HasRightToLeft(sentence) {
		return sentence
	}
	return rightToLeftWords().ReplaceAllString(sentence, before+"${0}"+after)
}

// head returns the start of a text that fills up to width terminal cells.
func head(text string, width int) string {
	if len(text) <= width {
		return text
	}
	for at, r := range text {
		// Characters that take no room are bounded too.
		width -= runewidth.RuneWidth(r)
		if width < 0 || at > 8*width+1024 {
			return text[:at]
		}
	}
	return text
}

// tail is [head] for the end of a text.
func tail(text string, width int) string {
	at := len(text)
	for at > 0 && len(text)-at < 8*width+1024 {
		r, size := utf8.DecodeLastRuneInString(text[:at])
		width -= runewidth.RuneWidth(r)
		if width < 0 {
			break
		}
		at -= size
	}
	return text[at:]
}

// Harmless escapes every control character in text except the line feed, so that the text cannot send commands to a
// terminal.
func Harmless(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = OneLine(line)
	}
	return strings.Join(lines, "\n")
}

// LeftToRight is an invisible mark that plain text has on both sides of right-to-left words, to keep them in place.
const LeftToRight = "\u200e"

// IsolateValue marks a whole value, where [Isolate] would mark each of its phrases.
func IsolateValue(value string) string {
	if HasRightToLeft(value) {
		return LeftToRight + value + LeftToRight
	}
	return value
}
