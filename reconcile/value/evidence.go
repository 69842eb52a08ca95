package value

import "bytes"

// Evidence is what the cells of one column of one file show about its type and its spellings.
type Evidence struct {
	// fits holds the classes that every cell so far belongs to.
	fits class
	// known is set where the type is not in question, so that a cell of another class rules nothing out.
	known  bool
	format DateFormat
	// roomForComma is set for a file whose layout suggests decimal commas.
	roomForComma bool
	seen         trait
	// usual and swapped hold the doubts on which a cell reads only the one way or
	// only the other, and open those on which a cell reads both ways.
	usual, swapped, open Doubt
	// digits and decimals are the most that a value has before and after the point.
	digits, decimals int
}

// class is a set of the types that a column may turn out to have.
type class uint8

const (
	numbers class = 1 << iota
	dates
	booleans
	times
	documents
	anyClass = numbers | dates | booleans | times | documents
)

func classOf(kind Kind) class {
	switch {
	case kind.Numeric():
		return numbers
	case kind.Dated():
		return dates
	case kind == Bool:
		return booleans
	case kind == Time:
		return times
	case kind == JSON:
		return documents
	}
	return 0
}

// trait is a set of things that some cell of a column is or has.
type trait uint32

const (
	bareText     trait = 1 << iota // text that its file gives no type
	quotedText                     // a string of JSON or XLSX
	ownKind                        // a number, date or the like of JSON or XLSX
	blank                          // text of nothing but spaces
	notPlain                       // text that is a number, but no plain integer or whole float
	wholeFloat                     // an integer as programs print a float: 7.0
	doubtful                       // text that is a number only among numbers
	pointed                        // decimals after a point
	commaed                        // decimals after a comma
	unbounded                      // an exponent, NaN or an infinity
	dayOnly                        // a date without a time
	timeOfDay                      // a time other than midnight
	zoned                          // a time with a zone
	padded                         // a day or month such as 01
	unpadded                       // a day or month such as 1
	numberedDate                   // a date of digits only, which the format asks for
	plainDate                      // a date that leaves no doubt by its form
)

// NewEvidence starts on a column of the given kind, which is Untyped if it is to be inferred.
// roomForComma says that the file's layout suggests numbers such as 1,5.
func NewEvidence(kind Kind, format DateFormat, roomForComma bool) Evidence {
	if kind == Untyped {
		return Evidence{fits: anyClass, format: format, roomForComma: roomForComma}
	}
	return Evidence{fits: classOf(kind) & (numbers | dates), known: true, format: format, roomForComma: roomForComma}
}

// Observe adds each cell of a row to its column's evidence.
func Observe(columns []Evidence, row Cells) {
	var v Value
	for i := range columns {
		v, row = row.Next()
		if e := &columns[i]; v.Kind != Untyped || e.fits != 0 && !e.explains(v.Bytes) {
			e.add(v)
		}
	}
}

// Absorb adds the evidence of other cells of the column.
func (e *Evidence) Absorb(other Evidence) {
	e.fits, e.seen = e.fits&other.fits, e.seen|other.seen
	e.usual, e.swapped, e.open = e.usual|other.usual, e.swapped|other.swapped, e.open|other.open
	e.digits, e.decimals = max(e.digits, other.digits), max(e.decimals, other.decimals)
}

// explains reports whether bare text would add nothing to the evidence. It knows
// only the commonest spellings, which soon stop adding anything.
func (e *Evidence) explains(text []byte) bool {
	if e.seen&bareText == 0 {
		return false
	}
	switch e.fits {
	case numbers:
		return e.explainsNumber(text)
	case dates:
		kind := isoKind(text)
		return e.seen&plainDate != 0 && (kind == Date && e.seen&dayOnly != 0 || kind == Timestamp && e.seen&timeOfDay != 0 && len(text) <= secondsSize+1+e.decimals)
	default:
		return e.fits == booleans && (string(text) == True || string(text) == False)
	}
}

func (e *Evidence) explainsNumber(text []byte) bool {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	digits, decimals := scanPlain(text)
	switch {
	case digits == 0 || digits > e.digits || decimals > e.decimals:
		return false
	case decimals == 0:
		return !negative || text[0] != '0'
	case e.seen&pointed == 0 || e.usual&DecimalMark == 0, decimals == 3 && digits <= 3 && e.open&DecimalMark == 0:
		return false
	case decimals == 1 && !negative && isWholeFloat(text):
		return e.seen&wholeFloat != 0
	}
	return e.seen&notPlain != 0
}

func (e *Evidence) add(v Value) {
	switch v.Kind {
	case Null:
		return
	case Untyped:
		e.seen |= bareText
	case Text:
		e.seen |= quotedText
	default:
		e.addTyped(v)
		return
	}
	if e.fits == 0 {
		return
	}
	text := trimmed(v.Bytes)
	if len(text) == 0 {
		e.seen |= blank
		return
	}
	var fits class
	if e.fits&numbers != 0 && e.addNumber(text) {
		fits = numbers
	}
	if e.fits&dates != 0 && e.addDate(text) {
		fits |= dates
	}
	if fits == 0 {
		fits = e.fits & otherClass(text)
	}
	if !e.known {
		e.fits = fits
	}
}

func otherClass(text []byte) class {
	var c clock
	switch {
	case boolWord(text) != "":
		return booleans
	case text[0] == '{' || text[0] == '[':
		return documents
	case c.scan(text) && !c.zoned:
		return times
	}
	return 0
}

// addTyped measures a cell that has a kind of its own, and so leaves no doubt.
func (e *Evidence) addTyped(v Value) {
	e.seen |= ownKind
	if !e.known {
		e.fits &= classOf(v.Kind)
	}
	var n numeral
	switch {
	case e.fits&numbers != 0 && v.Kind.Numeric() && n.scan(v.Bytes, '.'):
		e.measure(&n, pointed)
	case e.fits&numbers != 0:
		e.seen |= unbounded
	case e.fits&dates != 0 && v.Kind.Dated():
		if e.addDate(v.Bytes); v.Kind == Instant {
			e.seen |= zoned
		}
	}
}

func (e *Evidence) addNumber(text []byte) bool {
	var n, other numeral
	mark := pointed
	switch point := n.scan(text, '.'); {
	case point && n.group != ',' && len(n.fraction) == 0: // It has neither mark.
	case point && (len(n.fraction) != 3 && n.group != ',' || !other.scan(text, ',')):
		e.usual |= DecimalMark
	case point:
		e.open |= DecimalMark
		// Either way it may be read, there must be room for it.
		e.digits, e.decimals = max(e.digits, other.digits), max(e.decimals, len(other.fraction))
	case n.scan(text, ','):
		e.swapped, mark = e.swapped|DecimalMark, commaed
	default:
		e.seen |= notPlain | doubtful | unbounded
		return nonFinite(text) != ""
	}
	if isWholeFloat(text) {
		e.seen |= wholeFloat
	} else if !n.plain() {
		if e.seen |= notPlain; n.doubtful() {
			e.seen |= doubtful
		}
	}
	e.measure(&n, mark)
	return !n.code || e.known
}

func (e *Evidence) measure(n *numeral, mark trait) {
	e.digits = max(e.digits, n.digits)
	if len(n.fraction) > 0 {
		e.seen, e.decimals = e.seen|mark, max(e.decimals, len(n.fraction))
	}
	if len(n.exponent) > 0 {
		e.seen |= unbounded
	}
}

func (e *Evidence) addDate(text []byte) bool {
	var m moment
	if !m.scan(text, e.format) {
		return false
	}
	if m.offset != 0 && (m.year == 1 || m.year == 9999) {
		if utc := m; !utc.toUTC() {
			return false
		}
	}
	switch usual, swapped := m.exists(), m.existsSwapped(); {
	case !usual && !swapped:
		return false
	case m.order == 0:
		e.seen |= plainDate
	case !swapped:
		e.usual |= m.order
	case !usual:
		e.swapped |= m.order
	case m.day != m.month:
		e.open |= m.order
	}
	if m.shortYear {
		e.open |= century
	}
	e.note(dayOnly, m.kind == Date)
	e.note(timeOfDay, m.kind != Date && !m.midnight())
	e.note(zoned, m.zoned)
	e.note(padded, m.padded)
	e.note(unpadded, m.unpadded)
	e.note(numberedDate, e.format.compact())
	e.decimals = max(e.decimals, len(bytes.TrimRight(m.decimals, "0")))
	return true
}

func (e *Evidence) note(t trait, seen bool) {
	if seen {
		e.seen |= t
	}
}

// empty reports whether every cell so far was NULL.
func (e *Evidence) empty() bool { return e.seen&(bareText|quotedText|ownKind) == 0 }
