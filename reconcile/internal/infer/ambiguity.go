package infer

import (
	"errors"
	"math/bits"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// ambiguity is a set of the questions that a cell's text can leave open. Each has two answers. The one called usual
// is the decimal point, or the day first. The one called swapped is the decimal comma, or the month first.
type ambiguity uint8

const (
	// decimalMark is whether the mark in 1.234 or 1,234 starts the decimals or separates the thousands.
	decimalMark ambiguity = 1 << iota
	// slashOrder, dashOrder and dotOrder are whether the day or the month is first in 01/02/2024, 01-02-2024 and
	// 01.02.2024. A file may use a different order with each separator.
	slashOrder
	dashOrder
	dotOrder
	// century is which part of 01/02/03 is the year, and which century it is in.
	century

	anyOrder = slashOrder | dashOrder | dotOrder
)

// orderOf returns the question of order for dates with the given separator, or 0 if dates have no such separator.
func orderOf(separator byte) ambiguity {
	switch separator {
	case '/':
		return slashOrder
	case '-':
		return dashOrder
	case '.':
		return dotOrder
	}
	return 0
}

// The reasons why a column cannot be parsed. None quotes a cell, so they are safe to log.
var (
	ErrDecimalMark = errors.New("a point or comma before three digits may start the decimals or separate the thousands")
	ErrDateOrder   = errors.New("its dates read either way round, day first or month first")
	ErrShortYear   = errors.New("its dates have years of two digits")
	ErrDateFormat  = errors.New("it has dates with the day and the month the other way round from date_format")
)

// ambiguitiesOf returns the questions that matter to a column of the given kind.
func ambiguitiesOf(kind value.Kind) ambiguity {
	switch {
	case kind.Numeric():
		return decimalMark
	case kind.Dated():
		return anyOrder | century
	}
	return 0
}

// resolution records which questions have been answered, and which of those have the swapped answer.
type resolution struct{ resolved, swapped ambiguity }

// resolve takes the questions for which one source shows the usual answer, and those for which it shows the swapped
// one. It skips a question that is already answered, or for which the source shows both.
func (r *resolution) resolve(usual, swapped ambiguity) {
	fresh := (usual ^ swapped) &^ r.resolved
	r.resolved, r.swapped = r.resolved|fresh, r.swapped|swapped&fresh
}

// resolveByFormat answers the given questions as the user's date format does, if there is one.
func (r *resolution) resolveByFormat(f DateFormat, questions ambiguity) {
	switch {
	case f.first == 'D':
		r.resolve(questions, 0)
	case f.first == 'M':
		r.resolve(0, questions)
	case f.shortYearFirst():
		r.resolve(questions&century, 0)
	}
}

// Parser returns the parser that reads the column's cells as values of a domain. mark is the decimal mark if the
// user has named one, or else 0. file holds the statistics of all the columns of the same file.
//
// An ambiguous format is resolved by the user's options, then by the column's own cells, then by the file's other
// columns. If that is not enough, Parser returns an error together with its best guess.
func (s *ColumnStats) Parser(d value.Domain, mark byte, file []ColumnStats) (Parser, error) {
	var r resolution
	switch mark {
	case '.':
		r.resolve(decimalMark, 0)
	case ',':
		r.resolve(0, decimalMark)
	}
	var inconsistent ambiguity
	if s.hints.MixedSeparators {
		inconsistent = decimalMark &^ r.resolved
	}
	format := s.hints.DateFormat
	stated := orderOf(format.separator)
	r.resolveByFormat(format, stated|century)
	againstFormat := (s.usual&r.swapped | s.swapped&^r.swapped) & r.resolved & stated
	r.resolve(s.usual, s.swapped)

	// Where the column's own cells show both answers, no other column and no default may decide.
	inconsistent |= s.usual & s.swapped &^ r.resolved
	// Amounts in euros are written with either mark, whatever is between the fields.
	pointByDefault := !s.hints.DecimalComma && s.currency != '€'
	// A list such as 1,5 in another column must not turn this column's 1.234 into a thousand.
	if pointByDefault && s.seen&decimalPoint != 0 {
		r.resolve(decimalMark, 0)
	}
	var usual, swapped ambiguity
	for _, other := range file {
		if other.candidates&(numbers|dates) != 0 {
			usual, swapped = usual|other.usual, swapped|other.swapped
		}
	}
	r.resolve(usual, swapped)

	// The defaults come last.
	r.resolve(dotOrder, 0)
	r.resolveByFormat(format, anyOrder)
	if pointByDefault {
		r.resolve(decimalMark, 0)
	}

	ambiguous := s.ambiguous & ambiguitiesOf(d.Kind)
	p := Parser{kind: d.Kind, elem: d.Elem, swapped: r.swapped & ambiguous, unit: s.hints.Unit}
	if d.Kind.Numeric() {
		p.currency = s.currency
	}
	if d.Kind.Dated() {
		p.format = format
	}
	unresolved := ambiguous & (^r.resolved | inconsistent)
	switch {
	case againstFormat&ambiguitiesOf(d.Kind) != 0:
		return p, ErrDateFormat
	case unresolved&decimalMark != 0:
		return p, ErrDecimalMark
	case unresolved&century != 0:
		return p, ErrShortYear
	case unresolved != 0:
		return p, ErrDateOrder
	}
	return p, nil
}

// SameFormat reports whether all the files write a column of the given kind in one and the same format. Comparing
// the column as text is then correct, even if the format is ambiguous.
func SameFormat(files []*ColumnStats, kind value.Kind) bool {
	all := merged(files)
	if all.seen&typedCell != 0 || all.usual&all.swapped != 0 {
		return false
	}
	if kind.Numeric() {
		for _, s := range files {
			if !s.allNull() && (s.ambiguous&decimalMark == 0 || s.seen&decimalPoint != all.seen&decimalPoint) {
				return false
			}
		}
		return true
	}
	const shape = dateOnly | unambiguousDate
	used := all.usual | all.swapped | all.ambiguous
	for _, s := range files {
		if !s.allNull() && (s.ambiguous&century != used&century || s.seen&shape != all.seen&shape) {
			return false
		}
	}
	formats := bits.OnesCount8(uint8(used & anyOrder))
	if all.seen&unambiguousDate != 0 {
		formats++
	}
	return formats == 1 && all.seen&(padded|unpadded) != padded|unpadded
}

// DateFormats returns the values of date_format that the column's cells leave open.
func (s *ColumnStats) DateFormats() (formats []string) {
	separator, order := "/", slashOrder
	for _, other := range "-." {
		if used := s.usual | s.swapped | s.ambiguous; used&order == 0 && used&orderOf(byte(other)) != 0 {
			separator, order = string(other), orderOf(byte(other))
		}
	}
	year, onlyMonthFirst := "YYYY", s.swapped&^s.usual&order != 0
	if s.ambiguous&century != 0 {
		year = "YY"
	}
	add := func(possible bool, parts ...string) {
		if possible {
			formats = append(formats, strings.Join(parts, separator))
		}
	}
	add(!onlyMonthFirst, "DD", "MM", year)
	add(s.usual&^s.swapped&order == 0, "MM", "DD", year)
	add(year == "YY" && !onlyMonthFirst, year, "MM", "DD")
	return formats
}
