package display

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// glance is the length in bytes up to which two values are told apart without marks.
const glance = 40

// Difference shows two values that differ. Where they are long it marks each difference, and shortens what lies
// between them if that takes more than about width terminal cells. Characters that only look alike are escaped.
func Difference(source, target value.Value, width int) [2]Marked {
	source, target = withoutUnshown(source, target)
	kinds, texts := [2]value.Kind{source.Kind, target.Kind}, [2]string{source.String(), target.String()}
	long := len(head(texts[0], min(glance, width))) < len(texts[0]) ||
		len(head(texts[1], min(glance, width))) < len(texts[1])
	var shown [2]Marked
	if !slices.Contains(kinds[:], value.Null) && (long || !IsPlainASCII(texts[0]) || !IsPlainASCII(texts[1])) {
		if long {
			texts = withoutJSONSpelling(kinds, texts)
		}
		shown = showEdits(kinds, align(texts), width, long)
	}
	if shown[0] == nil {
		for n := range shown {
			shown[n] = Marked{{Text: whole(kinds[n], texts[n], width, nil)}}
		}
	}
	if kinds[0] != kinds[1] && shown[0].String() == shown[1].String() {
		for n := range shown {
			shown[n] = append(shown[n], Piece{Text: " (" + kinds[n].String() + ")"})
		}
	}
	return shown
}

// unshown is a number of bytes past which nothing of a value's start or end is shown, at any width.
const unshown = 64 << 10

// withoutUnshown cuts the middle out of a long start that two values share, out of such an end, and out of a very long
// stretch between them. What is shown stays the same, and takes no copies of very large values.
func withoutUnshown(a, b value.Value) (_, _ value.Value) {
	shorter := min(len(a.Bytes), len(b.Bytes))
	if shorter < 4*unshown || a.Kind != b.Kind || a.Kind != value.Text && a.Kind != value.Binary {
		return a, b
	}
	start, end := 0, 0
	for start < shorter && a.Bytes[start] == b.Bytes[start] {
		start++
	}
	for end < shorter-start && a.Bytes[len(a.Bytes)-1-end] == b.Bytes[len(b.Bytes)-1-end] {
		end++
	}
	ends := func(text []byte, first int) []byte {
		if len(text) <= first+unshown {
			return text
		}
		return slices.Concat(text[:first], text[len(text)-unshown:])
	}
	cut := func(v value.Value) value.Value {
		rest := len(v.Bytes) - end
		v.Bytes = slices.Concat(
			ends(v.Bytes[:start], unshown), ends(v.Bytes[start:rest], 2*mostAligned), ends(v.Bytes[rest:], unshown))
		return v
	}
	return cut(a), cut(b)
}

// showEdits returns nothing where the two texts are best shown from their start, without marks.
func showEdits(kinds [2]value.Kind, parts []part, width int, long bool) (shown [2]Marked) {
	if !slices.ContainsFunc(parts, part.looksAlike) && (!long || unrelated(parts, width)) {
		return shown
	}
	parts, more := firstEdits(parts, 2+width/10)
	for n := range shown {
		shown[n] = showSide(kinds[n], parts, n, width, long)
	}
	if more > 0 {
		shown[1] = append(shown[1], Piece{Text: fmt.Sprintf(" and %d more", more)})
	}
	return shown
}

// unrelated reports whether two texts do not differ, or do so from their start and in most of their length.
func unrelated(parts []part, width int) bool {
	var common, all int
	for _, p := range parts {
		all += min(len(p.texts[0]), len(p.texts[1]))
		if !p.differs {
			common += len(p.texts[0])
		}
	}
	start := parts[0].texts
	return len(parts) == 1 && !parts[0].differs || 3*common < all && head(start[0], width/2) != head(start[1], width/2)
}

// firstEdits cuts the parts short after a number of differences, and counts the others.
func firstEdits(parts []part, most int) (first []part, more int) {
	first = parts
	for i, p := range parts {
		if !p.differs {
			continue
		}
		most--
		if most == -1 {
			first = slices.Concat(parts[:i], []part{{texts: [2]string{ellipsis, ellipsis}}})
		}
		if most < 0 {
			more++
		}
	}
	return first, more
}

func showSide(kind value.Kind, parts []part, n, width int, marks bool) Marked {
	size := 0
	for _, p := range parts {
		size += max(len(p.texts[0]), len(p.texts[1]))
	}
	shown, plain := make(Marked, len(parts)), ""
	for i, p := range parts {
		text := p.texts[n]
		switch context := min(width/4, 40); {
		case size <= width || !marks:
		case p.differs:
			text = shorten(text, width/3, width/3)
		case i == 0:
			text = shorten(text, 0, context)
		case i == len(parts)-1:
			text = shorten(text, context, 0)
		default:
			text = shorten(text, context, context)
		}
		// The copy keeps a short piece from holding a large value in memory.
		shown[i], plain = Piece{Text: strings.Clone(text), Differs: p.differs && marks}, plain+text
	}
	hidesEscapes := func(p part) bool { return p.looksAlike() && !IsPlainASCII(p.texts[n]) }
	if !needsQuotes(kind, plain) && !slices.ContainsFunc(parts, hidesEscapes) {
		return shown
	}
	for i, p := range parts {
		var also func(rune) bool
		if p.looksAlike() {
			also = func(r rune) bool {
				return notASCII(r) && strings.Count(p.texts[n], string(r)) != strings.Count(p.texts[1-n], string(r))
			}
		}
		shown[i].Text = inQuotes(shown[i].Text, also)
	}
	return slices.Concat(Marked{{Text: `"`}}, shown, Marked{{Text: `"`}})
}

// shorten keeps about so many terminal cells of a text's start and of its end.
func shorten(text string, start, end int) string {
	first, last := head(text, start), tail(text, end)
	if len(first)+len(last)+len(ellipsis) >= len(text) {
		return text
	}
	return first + ellipsis + last
}
