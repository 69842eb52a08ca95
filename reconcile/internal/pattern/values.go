package pattern

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Values counts the ways in which changed cells differ. Each goroutine has its own, and [Totals] sums them up.
type Values struct {
	mapping *mapping.Mapping
	// columns is nil for a column that has not differed.
	columns []*columnCounts
}

// NewValues returns empty counts for the columns of a pair.
func NewValues(m *mapping.Mapping) *Values {
	return &Values{mapping: m, columns: make([]*columnCounts, len(m.Columns))}
}

// trait is a way to differ that has no parameter.
type trait int

const (
	nullAndEmpty trait = iota
	spaceAtEnds
	spaceInside
	letterCase
	caseAndSpace
	readAsLatin1
	questionMarks
	// The traits from here on can also come about by chance.
	isNull
	asFloat32
	asFloat64
	cutToDay
	cutToMinute
	traitCount
)

// maxDecimals bounds the decimals to which a value can be found to be rounded.
const maxDecimals = 24

// sideCounts counts the rows in which one side's value is derived from the other's in some way.
type sideCounts struct {
	traits [traitCount]int64
	// rounded and cut are indexed by the number of decimals.
	rounded, cut [maxDecimals]int64
	// lengths is keyed by the length of a text that was cut, and constants by the hash of a value.
	lengths   frequent[struct{}]
	constants frequent[excerpt]
	// distinct counts the latest values that did not recur, and previous is the fingerprint of the last.
	distinct int
	previous uint64
}

type columnCounts struct {
	domain value.Domain
	rows   int64
	// times is set once two times have been compared. The decimals are then those of a second.
	times bool
	// A trait that has no direction is counted for the target.
	sides [2]sideCounts
	// shifts is keyed by the target's lead in nanoseconds, and factors by the bits of the target's ratio to the source.
	shifts  frequent[season]
	factors frequent[struct{}]
}

// excerpt is the start of a value.
type excerpt struct {
	kind  value.Kind
	size  int
	start [60]byte
}

func newExcerpt(v value.Value) excerpt {
	e := excerpt{kind: v.Kind, size: len(v.Bytes)}
	copy(e.start[:], v.Bytes)
	return e
}

var seed = maphash.MakeSeed()

// Add counts the cells of a changed row. positions has the columns that differ, in ascending order.
func (v *Values) Add(rows [2]value.Cells, positions []int) {
	var cells [2]value.Value
	source, target, next := rows[mapping.Source], rows[mapping.Target], 0
	for _, position := range positions {
		for ; next <= position; next++ {
			cells[mapping.Source], source = source.Next()
			cells[mapping.Target], target = target.Next()
		}
		if v.columns[position] == nil {
			v.columns[position] = &columnCounts{domain: v.mapping.Columns[position].Domain()}
		}
		v.columns[position].add(&cells)
	}
}

func (c *columnCounts) add(cells *[2]value.Value) {
	c.rows++
	a, b := &cells[mapping.Source], &cells[mapping.Target]
	switch {
	case a.Kind == value.Null || b.Kind == value.Null:
		if len(a.Bytes)+len(b.Bytes) == 0 {
			c.sides[mapping.Target].traits[nullAndEmpty]++
			return
		}
	case (a.Kind.Numeric() || b.Kind.Numeric() || c.domain.Kind.Numeric()) && c.addNumbers(cells):
	case c.addTimes(cells):
	case a.Kind == value.Binary && b.Kind == value.Binary:
		c.addCut(cells)
	case isText(a.Kind) && isText(b.Kind) && c.addTexts(cells):
		return
	}
	for n := range cells {
		c.sides[n].addConstant(&cells[n])
	}
}

func (s *sideCounts) addConstant(v *value.Value) {
	if v.Kind == value.Null {
		s.traits[isNull]++
		return
	}
	// After many distinct values, the next is hashed only if it may be the same as the one before.
	const many = 1024
	if s.distinct > many && len(v.Bytes) > 0 {
		next := fingerprint(v.Bytes)
		if next != s.previous {
			s.previous = next
			return
		}
	}
	note, isNew := s.constants.add(maphash.Bytes(seed, v.Bytes))
	if isNew {
		*note = newExcerpt(*v)
	}
	s.distinct++
	if note != nil {
		s.distinct = 0
	}
}

// fingerprint is the same for equal values. It reads their start, middle and end, so text must not be empty.
func fingerprint(text []byte) uint64 {
	if len(text) < 8 {
		return ascii.Word(text)
	}
	word := binary.LittleEndian.Uint64
	return word(text) + 3*word(text[(len(text)-8)/2:]) + 5*word(text[len(text)-8:])
}
