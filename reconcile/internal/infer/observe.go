package infer

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Observe adds each cell of a row to the statistics of its column.
func Observe(columns []ColumnStats, row value.Cells) {
	var v value.Value
	for i := range columns {
		v, row = row.Next()
		s := &columns[i]
		if isKnownText := s.candidates == 0 && v.Kind == value.Untyped; !isKnownText && !s.covers(v) {
			s.add(v)
		}
	}
}

// covers reports whether adding a cell would leave the statistics unchanged. It is a fast path: it knows only the
// commonest formats, and reports false for any other.
func (s *ColumnStats) covers(v value.Value) bool {
	text := v.Bytes
	switch {
	case v.Kind == value.Untyped && s.seen&untypedText != 0, v.Kind == value.Text && s.seen&stringCell != 0:
	case v.Kind == value.Number && s.seen&typedCell != 0 && s.candidates == numbers:
		digits, decimals := measurePlain(text)
		return digits > 0 && digits <= s.digits && decimals <= s.decimals && (decimals == 0 || s.seen&decimalPoint != 0)
	default:
		return false
	}
	switch s.candidates {
	case 0:
		return true
	case numbers:
		return s.coversNumber(text)
	case dates:
		kind := value.ISOKind(text)
		return s.seen&unambiguousDate != 0 && (kind == value.Date && s.seen&dateOnly != 0 ||
			kind == value.Timestamp && s.seen&timeOfDay != 0 && len(text) <= dateTimeSize+1+s.decimals)
	default:
		return s.candidates == booleans && (string(text) == value.True || string(text) == value.False)
	}
}

func (s *ColumnStats) coversNumber(text []byte) bool {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	digits, decimals := measurePlain(text)
	switch {
	case digits == 0 || digits > s.digits || decimals > s.decimals:
		return false
	case decimals == 0:
		return !negative || text[0] != '0'
	case s.seen&decimalPoint == 0 || s.usual&decimalMark == 0:
		return false
	case decimals == 3 && digits <= 3 && s.ambiguous&decimalMark == 0:
		return false
	case decimals == 1 && !negative && isWholeFloat(text):
		return s.seen&wholeFloat != 0
	}
	return s.seen&notInteger != 0
}

func (s *ColumnStats) add(v value.Value) {
	switch v.Kind {
	case value.Null:
		return
	case value.Untyped:
		s.seen |= untypedText
	case value.Text:
		s.seen |= stringCell
	default:
		s.addTyped(v)
		return
	}
	if s.candidates == 0 {
		return
	}
	text := ascii.TrimSpace(v.Bytes)
	if len(text) == 0 {
		s.seen |= blank
		return
	}
	var fits class
	if s.candidates&numbers != 0 && s.addNumber(text) {
		fits = numbers
	}
	if s.candidates&dates != 0 && s.addDate(text) {
		fits |= dates
	}
	if fits == 0 && s.candidates == dates && isPlain(text) {
		s.addCount(text)
	}
	if fits == 0 {
		fits = s.candidates & otherClass(text)
	}
	if !s.kindKnown {
		s.candidates = fits
	}
}

// otherClass returns the class of text that is neither a number nor a date, or 0 if it is just text.
func otherClass(text []byte) class {
	var c parsedClock
	switch {
	case parseTrueFalse(text) != "":
		return booleans
	case text[0] == '{' || text[0] == '[':
		return documents
	case c.parse(text) && !c.hasZone:
		return times
	}
	return 0
}

// addTyped adds a cell to which its file gives a kind, and which is therefore never ambiguous.
func (s *ColumnStats) addTyped(v value.Value) {
	s.seen |= typedCell
	if !s.kindKnown {
		s.candidates &= classOf(v.Kind)
	}
	var n parsedNumber
	switch {
	case s.candidates&numbers != 0 && v.Kind.Numeric() && n.parse(v.Bytes, '.'):
		s.addSize(&n, decimalPoint)
	case s.candidates&numbers != 0:
		s.seen |= unbounded
	case s.candidates&dates != 0 && v.Kind.Dated():
		s.addDate(v.Bytes)
		if v.Kind == value.Instant {
			s.seen |= timeZone
		}
	case s.candidates&dates != 0 && v.Kind.Numeric():
		s.addCount(v.Bytes)
	}
}

// addDecorated adds text that is no number as it stands, and reports whether it counts as one: an amount of money, NaN
// or an infinity does, and a percentage does not.
func (s *ColumnStats) addDecorated(text []byte) bool {
	s.seen |= notInteger
	if amount, symbol := cutCurrency(nil, text); symbol != 0 && s.addNumber(amount) {
		s.currency = s.currency.with(symbol)
		return true
	}
	if number, found := cutPercent(text); found && s.kindKnown && s.addNumber(number) {
		s.seen |= percentSign
	}
	s.seen |= maybeCode | unbounded
	return parseNonFinite(text) != ""
}

// addNumber adds text as a number, and reports whether it is one.
func (s *ColumnStats) addNumber(text []byte) bool {
	var n, withComma parsedNumber
	mark := decimalPoint
	withPoint := n.parse(text, '.')
	switch {
	case withPoint && n.group != ',' && len(n.fraction) == 0: // It has no decimals and no comma.
	case withPoint && (len(n.fraction) != 3 && n.group != ',' || !withComma.parse(text, ',')):
		s.usual |= decimalMark
	case withPoint:
		s.ambiguous |= decimalMark
		// The column's type must be large enough for either meaning.
		s.digits, s.decimals = max(s.digits, withComma.digits), max(s.decimals, len(withComma.fraction))
	case n.parse(text, ','):
		s.swapped, mark = s.swapped|decimalMark, decimalComma
	default:
		return s.addDecorated(text)
	}
	if isWholeFloat(text) {
		s.seen |= wholeFloat
	} else if !n.isPlainInteger() {
		s.seen |= notInteger
		if n.mayBeCode() {
			s.seen |= maybeCode
		}
	}
	s.addSize(&n, mark)
	return !n.isCode || s.kindKnown
}

// addSize records a number's digits. mark is decimalPoint or decimalComma.
func (s *ColumnStats) addSize(n *parsedNumber, mark feature) {
	s.digits = max(s.digits, n.digits)
	if len(n.fraction) > 0 {
		s.seen, s.decimals = s.seen|mark, max(s.decimals, len(n.fraction))
	}
	if len(n.exponent) > 0 {
		s.seen |= unbounded
	}
}

// addDate adds text as a date or a timestamp, and reports whether it is one.
func (s *ColumnStats) addDate(text []byte) bool {
	var d parsedDate
	if !d.parse(text, s.hints.DateFormat) {
		return false
	}
	if d.offset != 0 && (d.year == 1 || d.year == 9999) {
		utc := d
		if !utc.toUTC() {
			return false
		}
	}
	usual, swapped := d.exists(), d.existsSwapped()
	switch {
	case !usual && !swapped:
		return false
	case d.order == 0:
		s.seen |= unambiguousDate
	case !swapped:
		s.usual |= d.order
	case !usual:
		s.swapped |= d.order
	case d.day != d.month:
		s.ambiguous |= d.order
	}
	if d.shortYear {
		s.ambiguous |= century
	}
	if s.hints.DateFormat.compact() {
		s.seen |= compactDate
	}
	s.seen |= d.features()
	s.decimals = max(s.decimals, len(bytes.TrimRight(d.decimals, "0")))
	return true
}

// features returns what the date shows about its column's format.
func (d *parsedDate) features() feature {
	var seen feature
	if d.kind == value.Date {
		seen = dateOnly
	} else if !d.isMidnight() {
		seen = timeOfDay
	}
	if d.hasZone {
		seen |= timeZone
	}
	if d.padded {
		seen |= padded
	}
	if d.unpadded {
		seen |= unpadded
	}
	return seen
}
