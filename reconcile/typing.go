package reconcile

import (
	"bytes"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/infer"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Text in a file gets its type in three steps. While a file is read, its cells
// go to the sorter as they are, and only add to each column's evidence. When all
// sides are read, settleTypes gives each column a kind and each file a reading.
// Cells are then typed as they are needed, which for equal rows is never.

// fileText is the state of a side that has text to be typed. Its slices follow the layout's columns.
type fileText struct {
	evidence []infer.ColumnStats
	readings []infer.Parser
	// settled is set once the readings are final. Until then only the key's are filled in, once guessed.
	guessed, settled bool
}

// needsTyping reports whether the side holds a column as text that is yet to be typed.
func (s *side) needsTyping(at int) bool {
	_, given := s.given[at]
	return given || at >= 0 && s.schema.Columns[at].Type.Kind == value.Untyped
}

// prepareTyping finds the sides that have text to be typed. It comes after bind.
func (l *layout) prepareTyping() error {
	for n, s := range l.sides {
		format, err := infer.ParseDateFormat(s.DateFormat)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(l.columns, func(c column) bool { return s.needsTyping(c.at[n]) }) {
			s.text = &fileText{readings: make([]infer.Parser, len(l.columns))}
			for i := range l.columns {
				s.text.evidence = append(s.text.evidence, infer.NewColumnStats(l.textDomain(s, i, value.Untyped).Kind, infer.FileHints{DateFormat: format, DecimalComma: s.schema.DecimalComma}))
			}
		}
	}
	return nil
}

// guessKey reads a side's key as its first row suggests.
func (l *layout) guessKey(s *side) {
	for i := range l.columns {
		if l.joinsBy(i) {
			inferred := infer.Kind([]*infer.ColumnStats{&s.text.evidence[i]}, infer.Role{Key: len(l.key) > 0})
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
func (l *layout) reading(s *side, i int, inferred value.Kind) (infer.Parser, error) {
	mark := s.given[l.columns[i].at[slices.Index(l.sides, s)]].mark
	return s.text.evidence[i].Parser(l.textDomain(s, i, inferred), mark, s.text.evidence)
}

// identical reports whether rows of two sides are known to be equal without typing their text.
func (l *layout) identical(a, b value.Cells) bool { return !l.bytesMislead && bytes.Equal(a, b) }

func readAlike(a, b *side) bool {
	if a.text == nil || b.text == nil {
		return a.text == b.text
	}
	return slices.EqualFunc(a.text.readings, b.text.readings, infer.Parser.Equivalent)
}

// typedValue is typed for one cell, whose bytes it appends to *buffer if they change.
func (s *side) typedValue(buffer *value.Cells, i int, v value.Value) value.Value {
	if s.text == nil {
		return v
	}
	if kind, ok := s.text.readings[i].KindIfCanonical(v); ok {
		return value.Value{Kind: kind, Bytes: v.Bytes}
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
