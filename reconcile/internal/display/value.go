package display

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mtibben/confusables"

	"github.com/reconcile/reconcile/reconcile/value"
)

const ellipsis = "…"

// Piece is a part of a value as it is shown.
type Piece struct {
	Text string
	// Differs is set for a part that is not so in the other side's value. It may be empty.
	Differs bool
}

// Marked is a value with its differences set apart.
type Marked []Piece

// String puts each difference in brackets.
func (m Marked) String() string {
	if len(m) == 1 && !m[0].Differs {
		return m[0].Text
	}
	var text strings.Builder
	for _, piece := range m {
		if piece.Differs {
			text.WriteString("⟦" + piece.Text + "⟧")
		} else {
			text.WriteString(piece.Text)
		}
	}
	return text.String()
}

// Value shortens a value to about width terminal cells. It quotes one that could be misread, such as empty text, the
// word NULL or text with space around it.
func Value(v value.Value, width int) string {
	if v.Kind == value.Text || v.Kind == value.Binary {
		v.Bytes = v.Bytes[:min(len(v.Bytes), unshown)]
	}
	return whole(v.Kind, v.String(), width, nil)
}

// Key is [Value] for a value that identifies its row, and has no counterpart to be told from. It escapes what would
// pass for another key: a Cyrillic letter among Latin ones, or a no-break space.
func Key(v value.Value, width int) string {
	text := v.String()
	if IsPlainASCII(text) || !passesForASCII(head(text, width)) {
		return whole(v.Kind, text, width, nil)
	}
	return whole(v.Kind, text, width, notASCII)
}

func notASCII(r rune) bool { return r >= utf8.RuneSelf }

func passesForASCII(text string) bool {
	mixed := utf8.RuneCountInString(text) == 1 || strings.ContainsFunc(text, func(r rune) bool {
		return r < utf8.RuneSelf && r != ' '
	})
	return mixed && !HasRightToLeft(text) && !strings.ContainsRune(text, '\u3000') && IsPlainASCII(outline(text))
}

// outline is the same for texts that look alike.
func outline(text string) string {
	return confusables.Skeleton(strings.Map(func(r rune) rune {
		switch {
		case isJoiner(r), unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		case unicode.Is(unicode.Zs, r):
			return ' '
		}
		return r
	}, text))
}

// whole shows a text from its start. It escapes the characters that also is true of, if it is set.
func whole(kind value.Kind, text string, width int, also func(rune) bool) string {
	shown := text
	if len(head(text, width)) < len(text) {
		shown = head(text, width-1) + ellipsis
	}
	if also == nil && !needsQuotes(kind, shown) {
		return shown
	}
	return `"` + inQuotes(shown, also) + `"`
}

func needsQuotes(kind value.Kind, text string) bool {
	switch {
	case kind == value.Null || kind == value.Masked:
		return false
	case text == "" || text == "NULL":
		return true
	case kind != value.JSON && text[0] == '"' && text[len(text)-1] == '"':
		return true
	}
	return text != strings.TrimSpace(text) || !printable(text)
}

func inQuotes(text string, also func(rune) bool) string {
	return escape(text, func(r rune) bool {
		return r == '"' || r == '\\' || !isOrdinary(r) || also != nil && also(r)
	})
}
