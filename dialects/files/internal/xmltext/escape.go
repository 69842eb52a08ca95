package xmltext

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// hexEscapes matches characters written as _x000D_. SQL/XML uses that form in names, and XLSX in text.
var hexEscapes = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// UnescapeHex replaces each escape such as _x000D_ by its character.
func UnescapeHex(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return hexEscapes.ReplaceAllStringFunc(text, func(escapes string) string {
		var units []uint16
		for ; escapes != ""; escapes = escapes[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(escapes[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

var hexEscapeStart = regexp.MustCompile(`^_x[0-9A-Fa-f]{4}`)

// EscapeHex is the inverse of [UnescapeHex]. It appends text, and escapes the characters for which allowed is false.
func EscapeHex(dst, text []byte, allowed func(position int, r rune) bool) []byte {
	for i, r := range string(text) {
		if allowed(i, r) && (r != '_' || !hexEscapeStart.Match(text[i:])) {
			dst = utf8.AppendRune(dst, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			dst = fmt.Appendf(dst, "_x%04X_", unit)
		}
	}
	return dst
}

// IsChar reports whether XML 1.0 can hold a character.
func IsChar(r rune) bool {
	return r >= ' ' && r != 0xFFFE && r != 0xFFFF || r == '\t' || r == '\n' || r == '\r'
}

// WriteStrings adds several strings to a buffer.
func WriteStrings(line *bytes.Buffer, parts ...string) {
	for _, part := range parts {
		line.WriteString(part)
	}
}
