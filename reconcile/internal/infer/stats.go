package infer

import (
	"github.com/reconcile/reconcile/reconcile/value"
)

// ColumnStats sums up what the cells of one column of one file show about its type and its format.
// Two of them can be compared with ==.
type ColumnStats struct {
	// candidates holds the classes that every cell so far belongs to.
	candidates class
	// kindKnown is set if the column's kind was given, so that a cell of another class rules nothing out.
	kindKnown bool
	hints     FileHints
	seen      feature
	// usual holds the questions to which some cell allows only the usual answer, as 13/01/2024 does, and swapped
	// those to which some cell allows only the other. ambiguous holds those to which some cell allows both.
	usual, swapped, ambiguous ambiguity
	// digits and decimals are the largest numbers of digits before and after the point, of numbers or of seconds.
	digits, decimals int
	currency         currency
}

// FileHints is what is known about a file's formats before any cell is read.
type FileHints struct {
	DateFormat DateFormat
	// DecimalComma is set if the file's layout suggests numbers such as 1,5, as semicolons between fields do.
	DecimalComma bool
	// MixedSeparators is set if the cells come from several files, which may differ in their decimal mark.
	MixedSeparators bool
	// Unit is the one that the user has named for the column.
	Unit Unit
}

// class is a set of the broad types that a column may turn out to have.
type class uint8

const (
	numbers class = 1 << iota
	dates
	booleans
	times
	documents
	anyClass = numbers | dates | booleans | times | documents
)

func classOf(kind value.Kind) class {
	switch {
	case kind.Numeric():
		return numbers
	case kind.Dated():
		return dates
	case kind == value.Bool:
		return booleans
	case kind == value.Time:
		return times
	case kind == value.JSON:
		return documents
	}
	return 0
}

// feature is a set of properties, each of which at least one cell of a column has.
type feature uint32

const (
	untypedText      feature = 1 << iota // text to which its file gives no type, as in CSV and XML
	stringCell                           // a string of JSON or XLSX
	typedCell                            // a number, date or other non-string of JSON or XLSX
	blank                                // text that is only white space
	notInteger                           // a number that is neither a plain integer nor a wholeFloat
	wholeFloat                           // an integer printed as a float: 7.0
	maybeCode                            // a number that is as likely an identifier: 1E5, (1), NaN
	decimalPoint                         // decimals after a point
	decimalComma                         // decimals after a comma
	unbounded                            // an exponent, NaN or an infinity, which no fixed-size decimal holds
	dateOnly                             // a date without a time
	timeOfDay                            // a time other than midnight
	timeZone                             // a time with a zone
	padded                               // a day or month such as 01
	unpadded                             // a day or month such as 1
	compactDate                          // a date without separators, which the user's date format asks for
	unambiguousDate                      // a date whose form shows the order of its parts: 2024-01-02, 2 Jan 2024
	percentSign                          // 12.5% among numbers
	dayCount                             // a number among dates that is as long as a count of days
	secondCount                          // the same for seconds
	millisecondCount                     // the same for milliseconds
)

// NewColumnStats returns empty statistics for a column of the given kind, which is Untyped if it is to be inferred.
func NewColumnStats(kind value.Kind, hints FileHints) ColumnStats {
	if kind == value.Untyped {
		return ColumnStats{candidates: anyClass, hints: hints}
	}
	return ColumnStats{candidates: classOf(kind) & (numbers | dates), kindKnown: true, hints: hints}
}

// Merge adds the statistics of other cells of the same column.
func (s *ColumnStats) Merge(other ColumnStats) {
	s.candidates, s.seen = s.candidates&other.candidates, s.seen|other.seen
	s.usual, s.swapped, s.ambiguous = s.usual|other.usual, s.swapped|other.swapped, s.ambiguous|other.ambiguous
	s.digits, s.decimals = max(s.digits, other.digits), max(s.decimals, other.decimals)
	s.currency = s.currency.with(other.currency)
}

// allNull reports whether every cell so far was NULL.
func (s *ColumnStats) allNull() bool { return s.seen&(untypedText|stringCell|typedCell) == 0 }
