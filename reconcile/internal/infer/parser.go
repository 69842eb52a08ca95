package infer

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Parser turns the cells of one column of one file into typed values. [ColumnStats.Parser] makes one.
type Parser struct {
	// kind is what text is parsed as. With Mixed, text stays text and other cells keep their kinds.
	kind, elem value.Kind
	format     DateFormat
	// swapped holds the questions whose answer is the decimal comma, or the month first.
	swapped ambiguity
	// currency is the symbol that amounts may have.
	currency currency
	unit     Unit
}

// Equivalent reports whether two parsers give equal values for any cell that both of their columns hold.
func (p Parser) Equivalent(other Parser) bool {
	if p.kind.Dated() && other.kind.Dated() {
		p.kind = other.kind
	}
	return p == other
}

// KindIfCanonical is a fast path of [Parser.Append]. Most cells are already in the canonical text form of their
// kind, and for those it returns the kind. It reports false for a cell whose bytes may have to change.
func (p *Parser) KindIfCanonical(v value.Value) (value.Kind, bool) {
	switch {
	case v.Kind == value.Null:
		return value.Null, true
	case p.kind == value.Text && v.Kind != value.Binary, p.kind == value.Mixed && v.Kind == value.Untyped:
		return value.Text, true
	case p.kind == value.Mixed:
		return v.Kind, true
	case !v.Kind.Textual():
	case p.kind == value.Number:
		return value.Number, p.swapped == 0 && isPlain(v.Bytes)
	case p.kind.Dated():
		kind := value.ISOKind(v.Bytes)
		return kind, kind == value.Date || kind == value.Timestamp && p.kind != value.Date && v.Bytes[dateSize] == ' '
	}
	return v.Kind, false
}

// Append appends v as a typed cell. Text that is no value of the column's kind
// stays text, and so differs from every value. Parsing a cell twice changes nothing.
func (p *Parser) Append(dst value.Cells, v value.Value) value.Cells {
	if kind, ok := p.KindIfCanonical(v); ok {
		return dst.Append(kind, v.Bytes)
	}
	if p.unit != NoUnit {
		if parsed, ok := p.parseInUnit(v); ok {
			return dst.Append(parsed.Kind, parsed.Bytes)
		}
	}
	switch {
	case v.Kind.Textual():
		// To save a copy, the result is written straight after room for a short cell's header.
		start := len(dst) + value.ShortHead
		kind, made := p.appendParsed(append(dst, 0, 0), ascii.TrimSpace(v.Bytes))
		if kind != value.Null && len(made)-start < value.LongCell {
			value.Cells(made).PutHead(len(dst), kind, len(made)-start)
			return made
		}
		if kind != value.Null {
			return dst.Append(kind, bytes.Clone(made[start:]))
		}
		v = p.convert(v)
	case p.kind == value.Date && v.Kind.Dated():
		if day, ok := bytes.CutSuffix(v.Bytes, []byte(" 00:00:00")); ok {
			v = value.Value{Kind: value.Date, Bytes: day}
		}
	}
	return dst.Append(v.Kind, v.Bytes)
}

// Missed reports whether a cell that the parser gave is not a number, a date or a truth value although its column is.
func (p *Parser) Missed(v value.Value) bool {
	switch {
	case v.Kind == value.Null:
		return false
	case p.kind.Numeric(), p.kind == value.Bool:
		return !v.Kind.Numeric() && v.Kind != value.Bool
	case p.kind.Dated():
		return !v.Kind.Dated()
	}
	return p.kind == value.Time && v.Kind != value.Time
}

// appendParsed parses text as people write it, and appends it in canonical form.
// The kind is Null if the text is not a value of the parser's kind.
func (p *Parser) appendParsed(dst, text []byte) (value.Kind, []byte) {
	switch {
	case len(text) == 0:
	case p.kind.Numeric():
		return p.appendParsedNumber(dst, text)
	case p.kind.Dated():
		return p.appendParsedDate(dst, text)
	case p.kind == value.Time:
		var c parsedClock
		if c.parse(text) && !c.hasZone {
			return value.Time, c.appendTo(dst)
		}
	case p.kind == value.Bool:
		truth := parseTrueFalse(text)
		if truth == "" {
			truth = parseYesNo(text)
		}
		if truth != "" {
			return value.Bool, append(dst, truth...)
		}
	case p.kind == value.UUID && isCanonicalUUID(text):
		return value.UUID, append(dst, text...)
	}
	return value.Null, nil
}

func (p *Parser) appendParsedNumber(dst, text []byte) (value.Kind, []byte) {
	likely, other := byte('.'), byte(',')
	if p.swapped&decimalMark != 0 {
		likely, other = other, likely
	}
	var n parsedNumber
	if n.parse(text, likely) || n.parse(text, other) {
		return value.Number, n.appendTo(dst)
	}
	var buffer [32]byte
	if amount, symbol := cutCurrency(buffer[:0], text); symbol != 0 && symbol == p.currency {
		if n.parse(amount, likely) || n.parse(amount, other) {
			return value.Number, n.appendTo(dst)
		}
	}
	name := parseNonFinite(text)
	if name != "" {
		return value.Number, append(dst, name...)
	}
	// MySQL stores booleans as numbers, so a file may have true and false where the table has a numeric column.
	truth := parseTrueFalse(text)
	if truth != "" {
		return value.Bool, append(dst, truth...)
	}
	return value.Null, nil
}

func (p *Parser) appendParsedDate(dst, text []byte) (value.Kind, []byte) {
	kind := value.ISOKind(text)
	if kind == value.Date || kind == value.Timestamp && p.kind != value.Date {
		dst = append(dst, text...)
		if kind == value.Timestamp {
			dst[len(dst)-len(text)+dateSize] = ' '
		}
		return kind, dst
	}
	var d parsedDate
	if !d.parse(text, p.format) || d.shortYear && p.format.first == 0 {
		return value.Null, nil
	}
	if d.existsSwapped() && (p.swapped&d.order != 0 || !d.exists()) {
		d.day, d.month = d.month, d.day
	}
	if !d.exists() || !d.toUTC() {
		return value.Null, nil
	}
	if p.kind == value.Date && d.isMidnight() {
		d.kind = value.Date
	}
	return d.kind, d.appendTo(dst)
}

// convert is the fallback for text that the lenient parsers refuse. It tries the forms that databases print, such as
// array literals and dates BC, and otherwise returns the cell as text.
func (p *Parser) convert(v value.Value) value.Value {
	domain := value.Domain{Kind: p.kind, Elem: p.elem}
	typed, ok := domain.Convert(value.Value{Kind: value.Untyped, Bytes: v.Bytes})
	if ok && !p.kind.Numeric() {
		return typed
	}
	if p.kind == value.JSON && v.Kind == value.Text {
		return value.Value{Kind: value.JSON, Bytes: value.AppendJSON(nil, v)}
	}
	return value.Value{Kind: value.Text, Bytes: v.Bytes}
}

func isPlain(text []byte) bool {
	digits, _ := measurePlain(text)
	return digits > 0
}

// parseTrueFalse returns [value.True] or [value.False] for those words in any letter case, and "" for other text.
func parseTrueFalse(text []byte) string {
	switch {
	case len(text) == len(value.True) && bytes.EqualFold(text, []byte(value.True)):
		return value.True
	case len(text) == len(value.False) && bytes.EqualFold(text, []byte(value.False)):
		return value.False
	}
	return ""
}

// parseYesNo is parseTrueFalse for the words that count as booleans only in a column known to be boolean.
func parseYesNo(text []byte) string {
	for _, word := range [...]string{"t", "1", "y", "yes"} {
		if bytes.EqualFold(text, []byte(word)) {
			return value.True
		}
	}
	for _, word := range [...]string{"f", "0", "n", "no"} {
		if bytes.EqualFold(text, []byte(word)) {
			return value.False
		}
	}
	return ""
}

func isCanonicalUUID(text []byte) bool {
	for i, c := range text {
		hyphen := i == 8 || i == 13 || i == 18 || i == 23
		if hyphen != (c == '-') || !hyphen && c-'0' > 9 && c-'a' > 5 {
			return false
		}
	}
	return len(text) == 36
}
