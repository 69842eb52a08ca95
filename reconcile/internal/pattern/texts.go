package pattern

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

func isText(kind value.Kind) bool {
	return kind.Textual() || kind == value.Binary || kind == value.JSON || kind == value.Other
}

// addTexts reports whether two texts differ in a way that needs no further explanation.
func (c *columnCounts) addTexts(cells *[2]value.Value) bool {
	a, b := cells[mapping.Source].Bytes, cells[mapping.Target].Bytes
	if c.domain.Trim {
		a, b = ascii.TrimSpace(a), ascii.TrimSpace(b)
	}
	same := commonPrefix(a, b)
	restA, restB := a[same:], b[same:]
	if len(restA) > 0 && len(restB) > 0 && isVisibleASCII(restA[0]) && isVisibleASCII(restB[0]) &&
		restA[0]|0x20 != restB[0]|0x20 {
		return false // None of the traits changes such a character.
	}
	if found, ok := c.looseMatch(a, b); ok {
		c.sides[mapping.Target].traits[found]++
		return true
	}
	a, b = restA, restB
	if equalWithoutSpace(a, b) {
		c.sides[mapping.Target].traits[spaceInside]++
		return true
	}
	for n, texts := range [2][2][]byte{mapping.Source: {b, a}, mapping.Target: {a, b}} {
		if found, ok := misencoded(texts[0], texts[1]); ok {
			c.sides[n].traits[found]++
			return true
		}
	}
	c.addCut(cells)
	return false
}

// looseMatch finds the rule that would make two texts equal, beside those that the column has.
func (c *columnCounts) looseMatch(a, b []byte) (trait, bool) {
	trimmedA, trimmedB := ascii.TrimSpace(a), ascii.TrimSpace(b)
	switch {
	case bytes.Equal(trimmedA, trimmedB):
		return spaceAtEnds, !bytes.Equal(a, b)
	case !equalFold(trimmedA, trimmedB):
		return 0, false
	case !utf8.Valid(a) || !utf8.Valid(b): // EqualFold takes any two invalid bytes to be the same.
		return 0, false
	case c.domain.Fold:
		return spaceAtEnds, !c.domain.Trim
	case len(a)+len(b) == len(trimmedA)+len(trimmedB) || equalFold(a, b):
		return letterCase, true
	}
	return caseAndSpace, true
}

// equalFold reports whether two texts are equal in a column that ignores case. That takes the slow, full folding only
// where one character may stand for several, as ß does for ss.
func equalFold(a, b []byte) bool {
	if bytes.EqualFold(a, b) {
		return true
	}
	if !bytes.ContainsFunc(a, mayFoldToSeveral) && !bytes.ContainsFunc(b, mayFoldToSeveral) {
		return false
	}
	var scratch []byte
	folded := value.Domain{Kind: value.Text, Fold: true}
	return folded.Equal(value.Value{Kind: value.Text, Bytes: a}, value.Value{Kind: value.Text, Bytes: b}, &scratch)
}

// mayFoldToSeveral is true for every character that Unicode folds to more than one, and for some of their neighbours.
func mayFoldToSeveral(r rune) bool {
	switch r {
	case 'ß', 'İ', 'ŉ', 'ǰ', 0x390, 0x3B0, 0x587:
		return true
	}
	return r >= 0x1E96 && r <= 0x1E9E || r >= 0x1F50 && r <= 0x1FFC || r >= 0xFB00 && r <= 0xFB17
}

// commonPrefix returns the number of bytes in the characters that two texts start with alike.
func commonPrefix(a, b []byte) int {
	n := 0
	for n+8 <= min(len(a), len(b)) && binary.LittleEndian.Uint64(a[n:]) == binary.LittleEndian.Uint64(b[n:]) {
		n += 8
	}
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	for n > 0 && (n < len(a) && !utf8.RuneStart(a[n]) || n < len(b) && !utf8.RuneStart(b[n])) {
		n--
	}
	return n
}

func isVisibleASCII(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

func equalWithoutSpace(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return false // They differ in their kinds.
	}
	for {
		a, b = bytes.TrimLeftFunc(a, unicode.IsSpace), bytes.TrimLeftFunc(b, unicode.IsSpace)
		same := commonPrefix(a, b)
		if same == 0 {
			return len(a)+len(b) == 0
		}
		a, b = a[same:], b[same:]
	}
}

// misencoded finds the fault of encoding that turns one text into another.
func misencoded(original, damaged []byte) (trait, bool) {
	switch {
	case len(original) == 0 || original[0] < utf8.RuneSelf:
		return 0, false
	case isReadAsLatin1(original, damaged):
		return readAsLatin1, true
	}
	return questionMarks, hasQuestionMarks(original, damaged)
}

// isReadAsLatin1 reports whether each byte of a text has become the character that it stands for in Latin-1, or in
// Windows-1252, which MySQL calls latin1.
func isReadAsLatin1(original, damaged []byte) bool {
	for _, c := range original {
		r, size := utf8.DecodeRune(damaged)
		if size == 0 || r != rune(c) && r != charmap.Windows1252.DecodeByte(c) {
			return false
		}
		damaged = damaged[size:]
	}
	return len(damaged) == 0
}

// hasQuestionMarks reports whether characters outside ASCII have become ? or U+FFFD: one for each, or one for each of
// their bytes.
func hasQuestionMarks(original, damaged []byte) bool {
	return isReplaced(original, damaged, false) || isReplaced(original, damaged, true)
}

func isReplaced(original, damaged []byte, byByte bool) bool {
	for len(original) > 0 {
		r, size := utf8.DecodeRune(original)
		marks := 1
		if byByte {
			marks = size
		}
		if rest, kept := bytes.CutPrefix(damaged, original[:size]); kept {
			damaged, marks = rest, 0
		}
		for range marks {
			mark, width := utf8.DecodeRune(damaged)
			if r < utf8.RuneSelf || mark != '?' && (mark != utf8.RuneError || width < utf8.RuneLen(mark)) {
				return false
			}
			damaged = damaged[width:]
		}
		original = original[size:]
	}
	return len(damaged) == 0
}

// addCut counts a value that is the start of the other side's, by its length.
func (c *columnCounts) addCut(cells *[2]value.Value) {
	for n, v := range cells {
		whole := cells[1-n].Bytes
		if len(v.Bytes) == 0 || len(v.Bytes) >= len(whole) || !bytes.HasPrefix(whole, v.Bytes) {
			continue
		}
		length := len(v.Bytes)
		if v.Kind != value.Binary {
			length = utf8.RuneCount(v.Bytes)
		}
		c.sides[n].lengths.add(uint64(length))
	}
}
