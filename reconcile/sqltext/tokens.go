package sqltext

import (
	"slices"
	"strings"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	// Symbol is an operator or a mark of punctuation.
	Symbol Kind = iota
	// Word is a keyword, or a name without quotes.
	Word
	// Name is a name in quotes.
	Name
	String
	Number
	// Parentheses and Brackets hold other tokens.
	Parentheses
	Brackets
)

// Token is a part of some SQL.
type Token struct {
	Kind Kind
	// Text has no quotes or escapes. It is empty for Parentheses and Brackets, which have Inner.
	Text  string
	Inner Tokens
	// Spaced is set if white space comes before the token.
	Spaced bool
}

// IsName reports whether the token may name something: it is a word, or a quoted name.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Name }

// Is reports whether the token is one of some keywords, in any letter case, or symbols.
func (t Token) Is(texts ...string) bool {
	return (t.Kind == Word || t.Kind == Symbol) &&
		slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(t.Text, text) })
}

// Tokens is some SQL without its white space and comments.
type Tokens []Token

// Parse returns the tokens of sql. It accepts any text: parentheses that are left open end with it.
func (q Quoting) Parse(sql string) Tokens {
	open, spaced := []Token{{}}, false
	add := func(t Token) { open[len(open)-1].Inner = append(open[len(open)-1].Inner, t) }
	closeLast := func() {
		last := open[len(open)-1]
		open = open[:len(open)-1]
		add(last)
	}
	for piece := range q.Split(sql) {
		t := Token{Kind: kindOf(piece), Spaced: spaced}
		spaced = IsBlank(piece)
		switch {
		case spaced:
		case t.Kind == Parentheses || t.Kind == Brackets:
			open = append(open, t)
		case (piece == ")" || piece == "]") && len(open) > 1:
			closeLast()
		default:
			t.Text = q.Unquote(piece)
			add(t)
		}
	}
	for len(open) > 1 {
		closeLast()
	}
	return open[0].Inner
}

func kindOf(piece string) Kind {
	switch first := piece[0]; {
	case piece == "(":
		return Parentheses
	case piece == "[":
		return Brackets
	case first == '\'':
		return String
	case first == '"' || first == '`' || first == '[':
		return Name
	case (first == '.' || isDigit(first)) && number.FindString(piece) == piece:
		return Number
	case isWordByte(first):
		return Word
	}
	return Symbol
}

// At returns the token at a position, or an empty symbol if there is none.
func (ts Tokens) At(i int) Token {
	if i < 0 || i >= len(ts) {
		return Token{}
	}
	return ts[i]
}

// Cut returns the tokens before and after the first run of some keywords or symbols outside parentheses.
func (ts Tokens) Cut(phrase ...string) (before, after Tokens, found bool) {
	for i := 0; i+len(phrase) <= len(ts); i++ {
		if slices.EqualFunc(ts[i:i+len(phrase)], phrase, func(t Token, text string) bool { return t.Is(text) }) {
			return ts[:i], ts[i+len(phrase):], true
		}
	}
	return ts, nil, false
}

// Has reports whether [Tokens.Cut] would find a phrase.
func (ts Tokens) Has(phrase ...string) bool {
	_, _, found := ts.Cut(phrase...)
	return found
}

// List splits the tokens at the commas outside parentheses.
func (ts Tokens) List() (items []Tokens) {
	for more := len(ts) > 0; more; {
		var item Tokens
		item, ts, more = ts.Cut(",")
		items = append(items, item)
	}
	return items
}

// Texts returns the text of the first token of each item of [Tokens.List].
func (ts Tokens) Texts() (texts []string) {
	for _, item := range ts.List() {
		texts = append(texts, item.At(0).Text)
	}
	return texts
}

// FirstParentheses returns what the first parentheses hold, and the tokens after them.
func (ts Tokens) FirstParentheses() (inner, after Tokens) {
	i := slices.IndexFunc(ts, func(t Token) bool { return t.Kind == Parentheses })
	if i < 0 {
		return nil, nil
	}
	return ts[i].Inner, ts[i+1:]
}

// Bare returns the tokens without any parentheses that enclose them all.
func (ts Tokens) Bare() Tokens {
	for len(ts) == 1 && ts[0].Kind == Parentheses {
		ts = ts[0].Inner
	}
	return ts
}

// Map returns a copy in which change has been applied to every token that holds no others.
func (ts Tokens) Map(change func(Token) Token) Tokens {
	changed := slices.Clone(ts)
	for i, t := range changed {
		if t.Kind == Parentheses || t.Kind == Brackets {
			changed[i].Inner = t.Inner.Map(change)
		} else {
			changed[i] = change(t)
		}
	}
	return changed
}

// String spells the tokens for a person, with names in no quotes.
func (ts Tokens) String() string {
	var text strings.Builder
	for i, t := range ts {
		if i > 0 && t.Spaced {
			text.WriteByte(' ')
		}
		switch t.Kind {
		case Parentheses:
			text.WriteString("(" + t.Inner.String() + ")")
		case Brackets:
			text.WriteString("[" + t.Inner.String() + "]")
		case String:
			text.WriteString("'" + strings.ReplaceAll(t.Text, "'", "''") + "'")
		default:
			text.WriteString(t.Text)
		}
	}
	return text.String()
}
