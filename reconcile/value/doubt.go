package value

import (
	"errors"
	"math/bits"
)

// Doubt is a set of questions that a spelling can leave open.
type Doubt uint8

const (
	// DecimalMark is whether the mark in 1.234 or 1,234 starts the decimals.
	DecimalMark Doubt = 1 << iota
	// The orders are whether the day or the month is first in 01/02/2024, 01-02-2024 and 01.02.2024.
	slashOrder
	dashOrder
	dotOrder
	// century is which part of 01/02/03 is the year, and what it stands for.
	century

	anyOrder = slashOrder | dashOrder | dotOrder
)

func orderOf(separator byte) Doubt {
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

// The reasons why a column cannot be read. None quotes a cell.
var (
	ErrDecimalMark = errors.New("a point or comma before three digits may start the decimals or separate the thousands")
	ErrDateOrder   = errors.New("its dates read either way round, day first or month first")
	ErrShortYear   = errors.New("its dates have years of two digits")
	ErrDateFormat  = errors.New("it has dates with the day and the month the other way round from date_format")
)

// doubts returns the questions that matter to a column of the given kind.
func doubts(kind Kind) Doubt {
	switch {
	case kind.Numeric():
		return DecimalMark
	case kind.Dated():
		return anyOrder | century
	}
	return 0
}

// answers says which doubts are settled, and which of those for the comma or the month first.
type answers struct{ settled, swapped Doubt }

// settle answers the doubts that are still open, and on which the proofs do not contradict each other.
func (a *answers) settle(usual, swapped Doubt) {
	fresh := (usual ^ swapped) &^ a.settled
	a.settled, a.swapped = a.settled|fresh, a.swapped|swapped&fresh
}

// Reading returns the way to read the column in a domain. A doubt is settled by
// what the user has said, then by the column's own cells, then by the file's other
// columns. mark is the decimal mark if the user has named one, or 0. Along with an
// error, the reading is a guess.
func (e *Evidence) Reading(d Domain, mark byte, file []Evidence) (Reading, error) {
	var a answers
	switch mark {
	case '.':
		a.settle(DecimalMark, 0)
	case ',':
		a.settle(0, DecimalMark)
	}
	stated := orderOf(e.format.separator)
	e.format.settle(&a, stated|century)
	contradicted := (e.usual&a.swapped | e.swapped&^a.swapped) & a.settled & stated
	a.settle(e.usual, e.swapped)

	// Where the column contradicts itself, nothing else can speak for it.
	torn := e.usual & e.swapped &^ a.settled
	if !e.roomForComma && e.seen&pointed != 0 { // A list such as 1,5 in another column must not make 1.234 a thousand.
		a.settle(DecimalMark, 0)
	}
	var usual, swapped Doubt
	for _, other := range file {
		if other.fits&(numbers|dates) != 0 {
			usual, swapped = usual|other.usual, swapped|other.swapped
		}
	}
	a.settle(usual, swapped)
	a.settle(dotOrder, 0)
	e.format.settle(&a, anyOrder)
	if !e.roomForComma {
		a.settle(DecimalMark, 0)
	}

	open := e.open & doubts(d.Kind)
	r := Reading{kind: d.Kind, elem: d.Elem, swapped: a.swapped & open}
	if d.Kind.Dated() {
		r.format = e.format
	}
	switch open &= ^a.settled | torn; {
	case contradicted&doubts(d.Kind) != 0:
		return r, ErrDateFormat
	case open&DecimalMark != 0:
		return r, ErrDecimalMark
	case open&century != 0:
		return r, ErrShortYear
	case open != 0:
		return r, ErrDateOrder
	}
	return r, nil
}

func (f DateFormat) settle(a *answers, which Doubt) {
	switch {
	case f.first == 'D':
		a.settle(which, 0)
	case f.first == 'M':
		a.settle(0, which)
	case f.shortYearFirst():
		a.settle(which&century, 0)
	}
}

// SpeltAlike reports whether the files write a column of the given kind in one
// and the same way, so that comparing its text is right whatever that text means.
func SpeltAlike(files []*Evidence, kind Kind) bool {
	var usual, swapped, used Doubt
	all := pooled(files)
	for _, e := range files {
		usual, swapped, used = usual|e.usual, swapped|e.swapped, used|e.usual|e.swapped|e.open
		if kind.Numeric() && !e.empty() && (e.open&DecimalMark == 0 || e.seen&pointed != all.seen&pointed) {
			return false
		}
	}
	if all.seen&ownKind != 0 || usual&swapped != 0 {
		return false
	}
	if kind.Numeric() {
		return true
	}
	for _, e := range files {
		if !e.empty() && (e.open&century != used&century || e.seen&(dayOnly|plainDate) != all.seen&(dayOnly|plainDate)) {
			return false
		}
	}
	forms := bits.OnesCount8(uint8(used & anyOrder))
	if all.seen&plainDate != 0 {
		forms++
	}
	return forms == 1 && all.seen&(padded|unpadded) != padded|unpadded
}
