package display

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// part is a stretch of two texts: one that they share, or one in which they differ.
type part struct {
	texts   [2]string
	differs bool
}

func (p part) looksAlike() bool {
	const longest = 1000
	a, b := p.texts[0], p.texts[1]
	return p.differs && len(a) < longest && len(b) < longest && (!IsPlainASCII(a) || !IsPlainASCII(b)) &&
		utf8.ValidString(a) && utf8.ValidString(b) && outline(a) == outline(b)
}

// align divides two texts into parts, word by word.
func align(texts [2]string) (parts []part) {
	a, b := texts[0], texts[1]
	start, end := commonEnds(a, b)
	add := func(p part) {
		if last := len(parts) - 1; last >= 0 && parts[last].differs == p.differs {
			parts[last].texts[0] += p.texts[0]
			parts[last].texts[1] += p.texts[1]
		} else if p.texts != [2]string{} {
			parts = append(parts, p)
		}
	}
	same := func(text string) { add(part{texts: [2]string{text, text}}) }

	same(a[:start])
	x, y := words(a[start:len(a)-end]), words(b[start:len(b)-end])
	next := 0
	for _, d := range lcs.DiffLines(x, y) {
		between := strings.Join(x[next:d.Start], "")
		// A lone space between two changed words is no likeness worth showing.
		add(part{texts: [2]string{between, between}, differs: next > 0 && between == " "})
		add(part{[2]string{strings.Join(x[d.Start:d.End], ""), strings.Join(y[d.ReplStart:d.ReplEnd], "")}, true})
		next = d.End
	}
	same(strings.Join(x[next:], "") + a[len(a)-end:])
	if parts == nil {
		return []part{{}}
	}
	return parts
}

// longestWord is the number of bytes past which a run of letters is compared letter by letter.
const longestWord = 32

// commonEnds returns the bytes at the start and at the end of two texts that are the same, less a margin in which the
// words around the first and the last difference lie. Both end between two characters.
func commonEnds(a, b string) (start, end int) {
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	start, end = max(start-2*longestWord, 0), max(end-2*longestWord, 0)
	for start > 0 && !utf8.RuneStart(a[start]) {
		start--
	}
	for end > 0 && !utf8.RuneStart(a[len(a)-end]) {
		end--
	}
	return start, end
}

// mostAligned is the number of bytes of a very large text that are compared word by word.
const mostAligned = 1 << 20

// words splits a text into words and other characters. Of a very large text, it leaves the end in one piece.
func words(text string) (all []string) {
	if len(text) > 2*mostAligned {
		start := mostAligned
		for start > 0 && !utf8.RuneStart(text[start]) {
			start--
		}
		return append(words(text[:start]), text[start:])
	}
	for len(text) > 0 {
		size := strings.IndexFunc(text, func(r rune) bool { return !inWord(r) })
		if size < 0 {
			size = len(text)
		}
		if 0 < size && size <= longestWord {
			all, text = append(all, text[:size]), text[size:]
			continue
		}
		for rest := len(text) - max(size, 1); len(text) > rest; {
			size = characterSize(text)
			all, text = append(all, text[:size]), text[size:]
		}
	}
	return all
}

// characterSize returns the bytes of the first character, with the accents that follow it.
func characterSize(text string) int {
	_, size := utf8.DecodeRuneInString(text)
	return len(text) - len(strings.TrimLeftFunc(text[size:], unicode.IsMark))
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || isJoiner(r)
}
