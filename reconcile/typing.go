package reconcile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Text in a file gets its type in three steps. While a file is read, its cells
// go to the sorter as they are, and only add to each column's evidence. When all
// sides are read, settleTypes gives each column a kind and each file a reading.
// Cells are then typed as they are needed, which for equal rows is never.

// fileText is the state of a side that has text to be typed. Its slices follow the layout's columns.
type fileText struct {
	evidence []value.Evidence
	readings []value.Reading
	// settled is set once the readings are final. Until then only the key's are filled in, as a guess.
	settled bool
}

// needsTyping reports whether the side holds a column as text that is yet to be typed.
func (s *side) needsTyping(at int) bool {
	_, given := s.given[at]
	return given || at >= 0 && s.schema.Columns[at].Type.Kind == value.Untyped
}

// prepareTyping finds the sides that have text to be typed. It comes after bind.
func (l *layout) prepareTyping() error {
	for n, s := range l.sides {
		format, err := value.ParseDateFormat(s.DateFormat)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(l.columns, func(c column) bool { return s.needsTyping(c.at[n]) }) {
			s.text = &fileText{readings: make([]value.Reading, len(l.columns))}
			for i := range l.columns {
				s.text.evidence = append(s.text.evidence, value.NewEvidence(l.textDomain(s, i, value.Untyped).Kind, format, s.schema.DecimalComma))
			}
		}
	}
	return nil
}

// guessKey reads a side's key as its first row suggests.
func (l *layout) guessKey(s *side) {
	for i := range l.columns {
		if l.joinsBy(i) {
			inferred := value.Infer([]*value.Evidence{&s.text.evidence[i]}, len(l.key) > 0)
			s.text.readings[i], _ = l.reading(s, i, inferred) // Later rows may settle the doubt.
		}
	}
}

// textDomain returns what a side's text in a column is read as: the type given
// for it, else that of the typed sides, else the inferred one.
func (l *layout) textDomain(s *side, i int, inferred value.Kind) value.Domain {
	c := &l.columns[i]
	switch given, ok := s.given[c.at[slices.Index(l.sides, s)]]; {
	case ok:
		return value.Domain{Kind: given.kind}
	case s.columns[i].Type.Kind != value.Untyped:
		return value.Domain{Kind: value.Mixed}
	case c.domain.Kind != value.Untyped:
		return c.domain
	case inferred == value.Mixed && l.joinsBy(i): // 101 and "101" are one key.
		return value.Domain{Kind: value.Text}
	}
	return value.Domain{Kind: inferred}
}

// joinsBy reports whether a column is part of what rows are joined by.
func (l *layout) joinsBy(i int) bool { return len(l.key) == 0 || slices.Contains(l.key, i) }

// reading returns a side's way to read a column, by the evidence so far.
func (l *layout) reading(s *side, i int, inferred value.Kind) (value.Reading, error) {
	mark := s.given[l.columns[i].at[slices.Index(l.sides, s)]].mark
	return s.text.evidence[i].Reading(l.textDomain(s, i, inferred), mark, s.text.evidence)
}

// settleTypes ends the typing once every side is read. With exact set, the values
// are to be stored, so that a doubt about their meaning always matters. It returns,
// for each side, whether the guess for its key was wrong, so that it must be read again.
func (l *layout) settleTypes(exact bool) (misread []bool, err error) {
	misread = make([]bool, len(l.sides))
	for i := range l.columns {
		guesses := make([]value.Reading, len(l.sides))
		for n, s := range l.sides {
			if s.text != nil {
				guesses[n] = s.text.readings[i]
			}
		}
		if err := l.settleColumn(i, exact); err != nil {
			return nil, err
		}
		for n, s := range l.sides {
			misread[n] = misread[n] || s.text != nil && l.joinsBy(i) && !guesses[n].Agrees(s.text.readings[i])
		}
	}
	for _, s := range l.sides {
		if s.text != nil {
			s.text.settled = true
		}
		l.bytesMislead = l.bytesMislead || !readAlike(l.sides[0], s)
	}
	return misread, nil
}

func (l *layout) settleColumn(i int, exact bool) error {
	c := &l.columns[i]
	var files []*value.Evidence
	for n, s := range l.sides {
		if s.text != nil && s.needsTyping(c.at[n]) {
			files = append(files, &s.text.evidence[i])
		}
	}
	inferred, kind := c.domain.Kind == value.Untyped, c.domain.Kind
	if inferred {
		kind = value.Infer(files, slices.Contains(l.key, i))
	}
	err := l.setReadings(i, kind)
	if err != nil && inferred && !exact && !errors.Is(err, value.ErrDateFormat) &&
		(c.tolerance == nil || !c.tolerance.Suits(kind)) && value.SpeltAlike(files, kind) {
		kind = value.Text
		err = l.setReadings(i, kind)
	}
	if err != nil || len(files) == 0 {
		return err
	}
	for n, s := range l.sides {
		if s.text != nil && s.needsTyping(c.at[n]) {
			domain := l.textDomain(s, i, kind)
			s.columns[i].Type = value.Measure(files, domain.Kind)
			s.columns[i].Type.Elem = domain.Elem
		}
	}
	// Among cells of many kinds, the domain stays untyped: each is compared as its own kind, or else by its spelling.
	if inferred && kind != value.Mixed {
		c.domain.Kind = kind
	} else if inferred && l.joinsBy(i) {
		c.domain.Kind = value.Text
	}
	return nil
}

func (l *layout) setReadings(i int, inferred value.Kind) (err error) {
	for _, s := range l.sides {
		if s.text == nil {
			continue
		}
		if s.text.readings[i], err = l.reading(s, i, inferred); errors.Is(err, value.ErrDecimalMark) {
			return fmt.Errorf("column %q of %s: %w; give it the type decimal_point, decimal_comma or text, as in --type %[1]s=decimal_comma", l.columns[i].name, s.Dataset, err)
		} else if err != nil {
			return fmt.Errorf("column %q of %s: %w; set date_format, as in --date-format %s:DD/MM/YYYY or MM/DD/YYYY", l.columns[i].name, s.Dataset, err, s.label())
		}
	}
	return nil
}

// identical reports whether rows of two sides are known to be equal without typing their text.
func (l *layout) identical(a, b value.Cells) bool { return !l.bytesMislead && bytes.Equal(a, b) }

func readAlike(a, b *side) bool {
	if a.text == nil || b.text == nil {
		return a.text == b.text
	}
	return slices.EqualFunc(a.text.readings, b.text.readings, value.Reading.Agrees)
}

// typedValue is typed for one cell, whose bytes it appends to *buffer.
func (s *side) typedValue(buffer *value.Cells, i int, v value.Value) value.Value {
	if s.text == nil {
		return v
	}
	start := len(*buffer)
	*buffer = s.text.readings[i].Append(*buffer, v)
	v, _ = (*buffer)[start:].Next()
	return v
}

// typed returns a side's row with its text typed, in *buffer if there is any. The types must be settled.
func (s *side) typed(buffer *value.Cells, cells value.Cells) value.Cells {
	if s.text == nil || cells == nil {
		return cells
	}
	row := (*buffer)[:0]
	for i, v := range cells.All() {
		row = s.text.readings[i].Append(row, v)
	}
	*buffer = row
	return row
}
