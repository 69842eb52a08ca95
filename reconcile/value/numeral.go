package value

import "bytes"

// numeral is a number as people write one, taken apart.
type numeral struct {
	negative bool
	// whole may hold thousands separators, and digits counts its digits.
	whole, fraction, exponent []byte
	digits                    int
	// group is the first byte of the thousands separator, or 0.
	group byte
	// code is set by a leading zero or plus sign.
	code bool
	// ledger is set for a negative number as accountants write it: (5) or 5-.
	ledger bool
}

// groupMarks are the thousands separators other than the point and the comma.
var groupMarks = []string{" ", "'", "\u00a0", "\u202f", "\u2009", "’"}

// scanPlain is a quick scan of the commonest numbers: digits with no needless
// zero before them, and perhaps a point and more digits. For any other text, digits is 0.
func scanPlain(text []byte) (digits, decimals int) {
	if len(text) == 0 {
		return 0, 0
	}
	others := nonDigits(wordOf(text))
	if digits = firstMarked(others); digits == 8 {
		digits += leadingDigits(text[8:])
	}
	switch decimals = len(text) - digits - 1; {
	case digits > 1 && text[0] == '0':
	case decimals < 0:
		return digits, 0
	case decimals == 0 || text[digits] != '.':
	case len(text) <= 8 && firstMarked(others&(others-1)) == len(text), leadingDigits(text[digits+1:]) == decimals:
		return digits, decimals
	}
	return 0, 0
}

// isWholeFloat reports whether text is digits and .0, as pandas saves the integers of a column that has gaps.
func isWholeFloat(text []byte) bool {
	digits, decimals := scanPlain(text)
	return digits > 0 && decimals == 1 && text[len(text)-1] == '0'
}

// scan reads a number whose decimals follow mark, which is a point or a comma.
func (n *numeral) scan(text []byte, mark byte) bool {
	*n = numeral{}
	if text[0]-'0' > 9 || text[len(text)-1] == '-' {
		if text = n.scanSign(text); len(text) == 0 {
			return false
		}
	}
	n.digits = leadingDigits(text)
	n.code = n.code || n.digits > 1 && text[0] == '0'
	end := n.digits
	if end > 0 && end <= 3 && len(text) > end+3 && text[0] != '0' && text[end] != mark {
		end = n.scanGroups(text, end)
	}
	n.whole, text = text[:end], text[end:]
	if len(text) > 1 && text[0] == mark {
		if end = leadingDigits(text[1:]); end == 0 {
			return false
		}
		n.fraction, text = text[1:1+end], text[1+end:]
	}
	if len(text) > 1 && text[0]|0x20 == 'e' && n.group == 0 {
		power := text[1:]
		if power[0] == '+' || power[0] == '-' {
			power = power[1:]
		}
		if size := leadingDigits(power); size == len(power) && size > 0 && size <= 4 {
			n.exponent, text = text, nil
		}
	}
	return len(text) == 0 && n.digits+len(n.fraction) > 0
}

// scanSign returns the text without its sign.
func (n *numeral) scanSign(text []byte) []byte {
	switch last := len(text) - 1; {
	case text[0] == '+':
		n.code = true
		return text[1:]
	case text[0] == '-':
		n.negative = true
		return text[1:]
	case text[0] == '(' && text[last] == ')':
		n.negative, n.ledger = true, true
		return text[1:last]
	case text[last] == '-':
		n.negative, n.ledger = true, true
		return text[:last]
	}
	text, n.negative = bytes.CutPrefix(text, []byte("−"))
	return text
}

// scanGroups passes over the groups of three digits from end on, and returns where they end.
func (n *numeral) scanGroups(text []byte, end int) int {
	separator := text[end : end+1]
	if text[end] != '.' && text[end] != ',' {
		separator = nil
		for _, mark := range groupMarks {
			if bytes.HasPrefix(text[end:], []byte(mark)) {
				separator = text[end : end+len(mark)]
			}
		}
	}
	for separator != nil && bytes.HasPrefix(text[end:], separator) && leadingDigits(text[end+len(separator):]) == 3 {
		n.group, n.digits, end = separator[0], n.digits+3, end+len(separator)+3
	}
	return end
}

// plain reports whether the number is an integer with only one way to write it.
func (n *numeral) plain() bool {
	return n.group == 0 && len(n.fraction)+len(n.exponent) == 0 && !n.code && !n.ledger && (!n.negative || n.whole[0] != '0')
}

// doubtful reports whether the text is as likely a code: 1E5, (1), 555 123 456 or 192.168.100.200.
func (n *numeral) doubtful() bool {
	return len(n.fraction) == 0 && (n.ledger || n.group == ' ' || n.group == '.' && n.digits > 9 || len(n.exponent) > 0 && n.exponent[1]-'0' <= 9)
}

// appendTo appends the spelling of a Number, with every decimal as written.
func (n *numeral) appendTo(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	start := len(dst)
	if n.group == 0 && !n.code {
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

// nonFinite returns the spelling of NaN or an infinity as programs print them, or "".
func nonFinite(text []byte) string {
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
