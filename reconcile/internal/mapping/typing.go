package mapping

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
	stats   []infer.ColumnStats
	parsers []infer.Parser
	// settled is set once the readings are final. Until then only the key's are filled in, once guessed.
	guessed, resolved bool
}

// needsTyping reports whether the side holds a column as text that is yet to be typed.
func (s *Side) needsTyping(at int) bool {
	_, given := s.given[at]
	return given || at >= 0 && s.Schema.Columns[at].Type.Kind == value.Untyped
}

// prepareTyping finds the sides that have text to be typed. It comes after bind.
func (l *Mapping) prepareTyping() error {
	for n, s := range l.Sides {
		format, err := infer.ParseDateFormat(s.DateFormat)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(l.Columns, func(c Column) bool { return s.needsTyping(c.Positions[n]) }) {
			s.text = &fileText{parsers: make([]infer.Parser, len(l.Columns))}
			for i := range l.Columns {
				s.text.stats = append(
					s.text.stats,
					infer.NewColumnStats(
						l.textDomain(s, i, value.Untyped).Kind,
						infer.FileHints{DateFormat: format, DecimalComma: s.Schema.DecimalComma},
					),
				)
			}
		}
	}
	return nil
}

// guessKey reads a side's key as its first row suggests.
func (l *Mapping) guessKey(s *Side) {
	for i := range l.Columns {
		if l.joinsBy(i) {
			inferred := infer.Kind([]*infer.ColumnStats{&s.text.stats[i]}, infer.Role{Key: len(l.Key) > 0})
			s.text.parsers[i], _ = l.parser(s, i, inferred) // Later rows may settle the doubt.
		}
	}
}

// textDomain returns what a side's text in a column is read as: the type given
// for it, else that of the typed sides, else the inferred one.
func (l *Mapping) textDomain(s *Side, i int, inferred value.Kind) value.Domain {
	c := &l.Columns[i]
	switch given, ok := s.given[c.Positions[slices.Index(l.Sides, s)]]; {
	case ok:
		return value.Domain{Kind: given.kind}
	case s.Columns[i].Type.Kind != value.Untyped:
		return value.Domain{Kind: value.Mixed}
	case c.domain.Kind != value.Untyped:
		return c.domain
	case inferred == value.Mixed && l.joinsBy(i): // 101 and "101" are one key.
		return value.Domain{Kind: value.Text}
	}
	return value.Domain{Kind: inferred}
}

// joinsBy reports whether a column is part of what rows are joined by.
func (l *Mapping) joinsBy(i int) bool { return len(l.Key) == 0 || slices.Contains(l.Key, i) }

// parser returns a side's way to read a column, by the evidence so far.
func (l *Mapping) parser(s *Side, i int, inferred value.Kind) (infer.Parser, error) {
	mark := s.given[l.Columns[i].Positions[slices.Index(l.Sides, s)]].decimalMark
	return s.text.stats[i].Parser(l.textDomain(s, i, inferred), mark, s.text.stats)
}

// Identical reports whether rows of two sides are known to be equal without typing their text.
func (l *Mapping) Identical(a, b value.Cells) bool { return !l.FormatsDiffer && bytes.Equal(a, b) }

func parseAlike(a, b *Side) bool {
	if a.text == nil || b.text == nil {
		return a.text == b.text
	}
	return slices.EqualFunc(a.text.parsers, b.text.parsers, infer.Parser.Equivalent)
}

// TypedValue is typed for one cell, whose bytes it appends to *buffer if they change.
func (s *Side) TypedValue(buffer *value.Cells, i int, v value.Value) value.Value {
	if s.text == nil {
		return v
	}
	if kind, ok := s.text.parsers[i].KindIfCanonical(v); ok {
		return value.Value{Kind: kind, Bytes: v.Bytes}
	}
	start := len(*buffer)
	*buffer = s.text.parsers[i].Append(*buffer, v)
	v, _ = (*buffer)[start:].Next()
	return v
}

// Typed returns a side's row with its text typed, in *buffer if there is any. The types must be settled.
func (s *Side) Typed(buffer *value.Cells, cells value.Cells) value.Cells {
	if s.text == nil || cells == nil {
		return cells
	}
	row := (*buffer)[:0]
	for i, v := range cells.All() {
		row = s.text.parsers[i].Append(row, v)
	}
	*buffer = row
	return row
}

// Observe notes what an untyped row of a side shows. The first gives the guess at the key's type.
func (l *Mapping) Observe(s *Side, cells value.Cells) {
	if s.text == nil || s.text.resolved {
		return
	}
	infer.Observe(s.text.stats, cells)
	if !s.text.guessed {
		s.text.guessed = true
		l.guessKey(s)
	}
}

// HasText reports whether the side has text that must be given types.
func (s *Side) HasText() bool { return s.text != nil }

// Stats returns a copy of what is known so far of each column's text, or nil if the side has none.
func (s *Side) Stats() []infer.ColumnStats {
	if s.text == nil {
		return nil
	}
	return slices.Clone(s.text.stats)
}

// MergeStats adds what has been seen of the side's text elsewhere.
func (s *Side) MergeStats(stats []infer.ColumnStats) {
	for i, seen := range stats {
		s.text.stats[i].Merge(seen)
	}
}
