package mapping

import (
	"bytes"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/infer"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Text in a file gets its type in three steps:
//
// While a file is read, its cells go to the sorter as they are, and [Mapping.Observe] adds them to each column's
// statistics. Only the key has to be parsed now, to be sorted by, so its type is guessed from the first row.
//
// When all sides are read, [Mapping.ResolveTypes] gives each column a kind, and each file a parser for it. A file
// whose key was guessed wrongly is read again.
//
// Cells are then parsed as they are needed, by [Side.Typed]. For rows with identical bytes, that is never.

// fileText is the state of a side that has text to be typed. Its slices follow the mapping's columns.
type fileText struct {
	stats   []infer.ColumnStats
	parsers []infer.Parser
	// guessed is set once the key's parsers have been guessed, and resolved once every column's parser is final.
	guessed, resolved bool
}

// needsTyping reports whether the column at a position in the side's schema, which may be -1, arrives as text that
// must be given a type.
func (s *Side) needsTyping(at int) bool {
	_, named := s.namedTypes[at]
	return named || at >= 0 && s.Schema.Columns[at].Type.Kind == value.Untyped
}

// prepareTyping finds the sides that have text to be typed. It comes after bind.
func (m *Mapping) prepareTyping() error {
	for n, s := range m.Sides {
		format, err := infer.ParseDateFormat(s.DateFormat)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(m.Columns, func(c Column) bool { return s.needsTyping(c.Positions[n]) }) {
			continue
		}
		hints := infer.FileHints{
			DateFormat: format, DecimalComma: s.Schema.DecimalComma, MixedSeparators: s.Schema.MixedSeparators,
		}
		s.text = &fileText{parsers: make([]infer.Parser, len(m.Columns))}
		for i, c := range m.Columns {
			kind := m.textDomain(s, i, value.Untyped).Kind
			hints.Unit = s.namedTypes[c.Positions[n]].unit
			s.text.stats = append(s.text.stats, infer.NewColumnStats(kind, hints))
		}
	}
	return nil
}

// guessKey chooses parsers for the columns that a side's rows are joined by, from its first row alone.
func (m *Mapping) guessKey(s *Side) {
	for i := range m.Columns {
		if m.joinsBy(i) {
			inferred := infer.Kind([]*infer.ColumnStats{&s.text.stats[i]}, infer.Role{Key: len(m.Key) > 0})
			s.text.parsers[i], _ = m.parser(s, i, inferred) // Later rows may resolve an ambiguous format.
		}
	}
}

// textDomain returns what a side's text in a column is read as: the type given
// for it, else that of the typed sides, else the inferred one.
func (m *Mapping) textDomain(s *Side, i int, inferred value.Kind) value.Domain {
	c := &m.Columns[i]
	named, ok := s.namedTypes[c.Positions[slices.Index(m.Sides, s)]]
	switch {
	case ok:
		return value.Domain{Kind: named.kind}
	case s.Columns[i].Type.Kind != value.Untyped:
		return value.Domain{Kind: value.Mixed}
	case c.domain.Kind != value.Untyped:
		return c.domain
	case inferred == value.Mixed && m.joinsBy(i): // 101 and "101" are one key.
		return value.Domain{Kind: value.Text}
	}
	return value.Domain{Kind: inferred}
}

// joinsBy reports whether a column is part of what rows are joined by.
func (m *Mapping) joinsBy(i int) bool { return len(m.Key) == 0 || slices.Contains(m.Key, i) }

// parser returns the parser for a side's column i, by the statistics so far. It fails if the format is ambiguous.
func (m *Mapping) parser(s *Side, i int, inferred value.Kind) (infer.Parser, error) {
	mark := s.namedTypes[m.Columns[i].Positions[slices.Index(m.Sides, s)]].decimalMark
	return s.text.stats[i].Parser(m.textDomain(s, i, inferred), mark, s.text.stats)
}

// Identical reports whether rows of two sides are known to be equal without typing their text.
func (m *Mapping) Identical(a, b value.Cells) bool { return !m.FormatsDiffer && bytes.Equal(a, b) }

// parseAlike reports whether the same text gives the same value on two sides, in every column.
func parseAlike(a, b *Side) bool {
	if a.text == nil || b.text == nil {
		return a.text == b.text
	}
	return slices.EqualFunc(a.text.parsers, b.text.parsers, infer.Parser.Equivalent)
}

// TypedValue is [Side.Typed] for one value of column i. If parsing changes its bytes, it appends them to *buffer.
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

// Typed returns a side's row with its text parsed into the columns' types. It builds the row in *buffer, or returns
// cells itself if the side has no such text. Before [Mapping.ResolveTypes], only the key has parsers, which are a
// guess.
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

// Observe adds an unparsed row to a side's column statistics, and from the first row guesses the key's type. It does
// nothing once the types are resolved. Calls for one side must not overlap.
func (m *Mapping) Observe(s *Side, cells value.Cells) {
	if s.text == nil || s.text.resolved {
		return
	}
	infer.Observe(s.text.stats, cells)
	if !s.text.guessed {
		s.text.guessed = true
		m.guessKey(s)
	}
}

// Unparsed reports whether a typed cell of a file failed to become the number, date or truth value that column i holds.
func (s *Side) Unparsed(i int, v value.Value) bool {
	return s.text != nil && s.text.parsers[i].Missed(v)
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

// MergeStats adds statistics that were collected in a copy from [Side.Stats].
func (s *Side) MergeStats(stats []infer.ColumnStats) {
	for i, seen := range stats {
		s.text.stats[i].Merge(seen)
	}
}
