package display

import (
	"bytes"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile/value"
)

// withoutJSONSpelling respells two JSON documents alike, so that spacing, escapes and the order of members do not
// hide what else differs. It leaves alone any other texts, and two that differ in nothing else.
func withoutJSONSpelling(kinds [2]value.Kind, texts [2]string) [2]string {
	var respelt [2]string
	for n, text := range texts {
		trimmed := strings.TrimSpace(text)
		nested := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")
		document, ok := []byte(nil), kinds[n] == value.JSON || kinds[n].Textual() && nested
		if ok {
			document, ok = canonicalJSON(text)
		}
		if !ok {
			return texts
		}
		respelt[n] = string(document)
	}
	if respelt[0] == respelt[1] {
		return texts
	}
	return respelt
}

// canonicalJSON keeps every digit of a number, which the canonical form of RFC 8785 would not.
func canonicalJSON(text string) ([]byte, bool) {
	if !jsontext.Value(text).IsValid() {
		return nil, false
	}
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(strings.NewReader(text)), jsontext.NewEncoder(&out)
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() == '0' {
			err = encoder.WriteValue(jsontext.Value(shortestNumber(token.String())))
		} else {
			err = encoder.WriteToken(token)
		}
		if err != nil {
			return nil, false
		}
	}
	document := jsontext.Value(out.Bytes())
	err := document.Format(jsontext.ReorderRawObjects(true),
		jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	return document, err == nil
}

func shortestNumber(text string) string {
	const mostZeros = 40
	number, _, err := apd.NewFromString(text)
	if err != nil {
		return text
	}
	number.Reduce(number)
	if max(number.Exponent, -number.Exponent) > mostZeros {
		return number.Text('e')
	}
	return number.Text('f')
}
