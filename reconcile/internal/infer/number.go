package infer

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

// parsedNumber is a number as people write one, such as 1,234.5 or (1 000), split into its parts.
type parsedNumber struct {
	negative bool
	// whole may hold thousands separators, and digits counts its digits.
	whole, fraction, exponent []byte
	digits                    int
	// group is the first byte of the thousands separator, or 0.
	group byte
	// isCode is set by a leading zero or plus sign, which marks an identifier such as 007 or +1555.
	isCode bool
	// accounting is set for a negative number as accountants write it: (5) or 5-.
	accounting bool
}

// groupMarks are the thousands separators other than the point and the comma.
var groupMarks = []string{" ", "'", "\u00a0", "\u202f", "\u2009", "’"}

// measurePlain is a fast path for the commonest numbers: digits without a sign or a leading zero, then perhaps a
// point and more digits. It returns how many stand before and after the point. For any other text, digits is 0.
func measurePlain(text []byte) (digits, decimals int) {
	if len(text) == 0 {
		return 0, 0
	}
	others := ascii.NonDigits(ascii.Word(text))
	digits = ascii.FirstMarked(others)
	if digits == 8 {
		digits += ascii.LeadingDigits(text[8:])
	}
	decimals = len(text) - digits - 1
	switch {
	case digits > 1 && text[0] == '0':
	case decimals < 0:
		return digits, 0
	case decimals == 0 || text[digits] != '.':
	case len(text) <= 8 && ascii.FirstMarked(others&(others-1)) == len(text),
		ascii.LeadingDigits(text[digits+1:]) == decimals:
		return digits, decimals
	}
	return 0, 0
}

// isWholeFloat reports whether text is digits and .0, as pandas saves the integers of a column that has gaps.
func isWholeFloat(text []byte) bool {
	digits, decimals := measurePlain(text)
	return digits > 0 && decimals == 1 && text[len(text)-1] == '0'
}

// parse reports whether the whole of text, which must not be empty, is a number. mark is the decimal mark: a point
// or a comma.
func (n *parsedNumber) parse(text []byte, mark byte) bool {
	*n = parsedNumber{}
	if text[0]-'0' > 9 || text[len(text)-1] == '-' {
		text = n.parseSign(text)
		if len(text) == 0 {
			return false
		}
	}
	n.digits = ascii.LeadingDigits(text)
	n.isCode = n.isCode || n.digits > 1 && text[0] == '0'
	end := n.digits
	if end > 0 && end <= 3 && len(text) > end+3 && text[0] != '0' && text[end] != mark {
		end = n.parseGroups(text, end)
	}
	n.whole, text = text[:end], text[end:]
	if len(text) > 1 && text[0] == mark {
		end = ascii.LeadingDigits(text[1:])
		if end == 0 {
			return false
		}
		n.fraction, text = text[1:1+end], text[1+end:]
	}
	if len(text) > 1 && text[0]|0x20 == 'e' && n.group == 0 && isExponent(text[1:]) {
		n.exponent, text = text, nil
	}
	return len(text) == 0 && n.digits+len(n.fraction) > 0
}

// isExponent reports whether the text after an E is an optional sign and one to four digits. It must not be empty.
func isExponent(text []byte) bool {
	if text[0] == '+' || text[0] == '-' {
		text = text[1:]
	}
	return len(text) > 0 && len(text) <= 4 && ascii.LeadingDigits(text) == len(text)
}

// parseSign records the number's sign, and returns the text without it.
func (n *parsedNumber) parseSign(text []byte) []byte {
	last := len(text) - 1
	switch {
	case text[0] == '+':
		n.isCode = true
		return text[1:]
	case text[0] == '-':
		n.negative = true
		return text[1:]
	case text[0] == '(' && text[last] == ')':
		n.negative, n.accounting = true, true
		return text[1:last]
	case text[last] == '-':
		n.negative, n.accounting = true, true
		return text[:last]
	}
	text, n.negative = bytes.CutPrefix(text, []byte("−"))
	return text
}

// parseGroups counts the groups of three digits that follow position end, each after the same thousands separator.
// It returns the position after the last.
func (n *parsedNumber) parseGroups(text []byte, end int) int {
	separator := text[end : end+1]
	if text[end] != '.' && text[end] != ',' {
		separator = nil
		for _, mark := range groupMarks {
			if bytes.HasPrefix(text[end:], []byte(mark)) {
				separator = text[end : end+len(mark)]
			}
		}
	}
	for separator != nil && bytes.HasPrefix(text[end:], separator) &&
		ascii.LeadingDigits(text[end+len(separator):]) == 3 {
		n.group, n.digits, end = separator[0], n.digits+3, end+len(separator)+3
	}
	return end
}

// isPlainInteger reports whether the number is an integer in its shortest form, such as 12 or -5.
func (n *parsedNumber) isPlainInteger() bool {
	return n.group == 0 && len(n.fraction)+len(n.exponent) == 0 &&
		!n.isCode && !n.accounting && (!n.negative || n.whole[0] != '0')
}

// mayBeCode reports whether the text is as likely an identifier: 1E5, (1), 555 123 456 or 192.168.100.200.
func (n *parsedNumber) mayBeCode() bool {
	return len(n.fraction) == 0 && (n.accounting || n.group == ' ' || n.group == '.' && n.digits > 9 ||
		len(n.exponent) > 0 && ascii.IsDigit(n.exponent[1]))
}

// appendTo appends the number in the canonical text form of a Number, with every decimal as it was written.
func (n *parsedNumber) appendTo(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	start := len(dst)
	if n.group == 0 && !n.isCode {
		dst = append(dst, n.whole...)
	} else {
		for _, c := range n.whole {
			if c-'0' <= 9 && (c != '0' || len(dst) > start) {
				dst = append(dst, c)
			}
		}
	}
	if len(dst) == start {
		dst = append(dst, '0')
	}
	if len(n.fraction) > 0 {
		dst = append(append(dst, '.'), n.fraction...)
	}
	return append(dst, n.exponent...)
}

// parseNonFinite returns the canonical text for NaN or an infinity as programs print them, and "" for other text.
func parseNonFinite(text []byte) string {
	switch string(text) {
	case "NaN":
		return "NaN"
	case "Infinity", "inf", "Inf":
		return "Infinity"
	case "-Infinity", "-inf", "-Inf":
		return "-Infinity"
	}
	return ""
}
