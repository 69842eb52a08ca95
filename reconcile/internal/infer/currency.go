package infer

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

// currency is the symbol that a column's amounts have, or 0 if none has one.
type currency rune

// manyCurrencies stands for amounts with different symbols, which are not the same numbers without them.
const manyCurrencies currency = -1

func (c currency) with(other currency) currency {
	switch {
	case c == 0 || c == other:
		return other
	case other == 0:
		return c
	}
	return manyCurrencies
}

// cutCurrency takes the one currency symbol from before or after the digits of an amount such as -$5, ($5) or 5 €, and
// appends the rest to dst. The symbol is 0 for any other text.
func cutCurrency(dst, text []byte) (rest []byte, symbol currency) {
	isSymbol := func(r rune) bool { return unicode.Is(unicode.Sc, r) && r != '¢' } // 50¢ is not 50.
	at := bytes.IndexFunc(text, isSymbol)
	if at < 0 {
		return nil, 0
	}
	r, size := utf8.DecodeRune(text[at:])
	before, after := bytes.TrimSpace(text[:at]), bytes.TrimSpace(text[at+size:])
	hasDigit := func(part []byte) bool { return slices.ContainsFunc(part, ascii.IsDigit) }
	if hasDigit(before) == hasDigit(after) || bytes.ContainsFunc(after, isSymbol) {
		return nil, 0
	}
	return append(append(dst, before...), after...), currency(r)
}

// RuleOutMixedCurrencies keeps a column's amounts from being read as numbers if the files differ in their currency.
func RuleOutMixedCurrencies(files []*ColumnStats) {
	if merged(files).currency == manyCurrencies {
		for _, s := range files {
			s.currency = manyCurrencies
		}
	}
}
