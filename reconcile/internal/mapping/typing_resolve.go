package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/internal/infer"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Purpose is what a file's values will be used for. It decides how strictly their types are resolved.
type Purpose int

const (
	// ForComparing accepts an ambiguous format, such as 01/02/2024, if every file uses it. The column is then
	// compared as text.
	ForComparing Purpose = iota
	// ForValues needs to know what every value means, so an ambiguous format is an error.
	ForValues
	// ForCopying is ForValues for a table that later runs will compare with the file.
	ForCopying
)

// ResolveTypes gives the files' columns their final types and parsers, once every side has been read. It returns,
// for each side, whether its key's type differs from the guess. Such a side was sorted by the wrong keys, and must
// be read again.
func (m *Mapping) ResolveTypes(purpose Purpose) (keyTypeChanged []bool, err error) {
	keyTypeChanged = make([]bool, len(m.Sides))
	for i := range m.Columns {
		guesses := make([]infer.Parser, len(m.Sides))
		for n, s := range m.Sides {
			if s.text != nil {
				guesses[n] = s.text.parsers[i]
			}
		}
		if err := m.resolveColumn(i, purpose); err != nil {
			return nil, err
		}
		for n, s := range m.Sides {
			if s.text != nil && m.joinsBy(i) && !guesses[n].Equivalent(s.text.parsers[i]) {
				keyTypeChanged[n] = true
			}
		}
	}
	for _, s := range m.Sides {
		if s.text != nil {
			s.text.resolved = true
		}
		m.FormatsDiffer = m.FormatsDiffer || !parseAlike(m.Sides[0], s)
	}
	return keyTypeChanged, nil
}

// resolveColumn chooses the kind of column i, unless the user or a typed side has given one, and sets every file's
// parser and type for it.
func (m *Mapping) resolveColumn(i int, purpose Purpose) error {
	c := &m.Columns[i]
	var files []*infer.ColumnStats
	for n, s := range m.Sides {
		if s.text != nil && s.needsTyping(c.Positions[n]) {
			files = append(files, &s.text.stats[i])
		}
	}
	infer.RuleOutMixedCurrencies(files)
	m.warnOfUnits(i)
	inferred, kind := c.domain.Kind == value.Untyped, c.domain.Kind
	if inferred {
		kind = infer.Kind(files, infer.Role{Key: slices.Contains(m.Key, i)})
		m.warnOfText(i, kind)
	}
	if inferred && purpose == ForCopying && storedAsText(infer.Type(files, kind)) {
		kind = value.Text
	}
	err := m.setParsers(i, kind)
	if err != nil && inferred && purpose == ForComparing && !errors.Is(err, infer.ErrDateFormat) &&
		(c.tolerance == nil || !c.tolerance.Suits(kind)) && infer.SameFormat(files, kind) {
		kind = value.Text
		err = m.setParsers(i, kind)
	}
	if err != nil || len(files) == 0 {
		return err
	}
	for n, s := range m.Sides {
		if s.text != nil && s.needsTyping(c.Positions[n]) {
			domain := m.textDomain(s, i, kind)
			s.Columns[i].Type = infer.Type(files, domain.Kind)
			s.Columns[i].Type.Elem = domain.Elem
		}
	}
	if inferred {
		m.setInferredKind(i, kind)
	}
	return nil
}

// storedAsText reports whether a new table would store values of a type in a text column: times finer than any
// engine's, or values with empty text among them. Later runs will expect the file's own text there.
func storedAsText(t value.Type) bool {
	const microseconds = 6
	return t.Kind == value.Text || t.Kind != value.Number && t.Scale > microseconds
}

// warnOfText warns of a column that is text, although one of the files alone would give it another type.
func (m *Mapping) warnOfText(i int, inferred value.Kind) {
	if inferred != value.Text && inferred != value.Mixed {
		return
	}
	for _, s := range m.Sides {
		if s.text == nil {
			continue
		}
		alone := infer.Kind([]*infer.ColumnStats{&s.text.stats[i]}, infer.Role{Key: slices.Contains(m.Key, i)})
		if alone != value.Number && !alone.Dated() {
			continue
		}
		if alone == value.Instant {
			alone = value.Timestamp
		}
		format := m.spelling.Text("column %q is a %s in %s but not in every dataset, so it is compared as text; " +
			"--type %[1]s=%[2]s reads what it can as one")
		m.Warnings = append(m.Warnings, fmt.Sprintf(format, m.Columns[i].Name, alone, s.Dataset))
		return
	}
}

// warnOfUnits warns of percentages among numbers, and of numbers among dates, which only a type can make sense of.
func (m *Mapping) warnOfUnits(i int) {
	for _, s := range m.Sides {
		if s.text == nil {
			continue
		}
		if types := s.text.stats[i].UnreadUnits(); types != nil {
			format := m.spelling.Text("column %q of %s has values that need a type: --type %[1]s=%[3]s")
			m.Warnings = append(m.Warnings,
				fmt.Sprintf(format, m.Columns[i].Name, s.Dataset, strings.Join(types, ", or ")))
		}
	}
}

// setParsers gives every file its parser for column i. For an ambiguous format, its error names the option to set.
func (m *Mapping) setParsers(i int, inferred value.Kind) (err error) {
	for _, s := range m.Sides {
		if s.text == nil {
			continue
		}
		s.text.parsers[i], err = m.parser(s, i, inferred)
		if errors.Is(err, infer.ErrDecimalMark) {
			return m.spelling.Errorf(
				"column %q of %s: %w; give it the type decimal_point, decimal_comma or text, "+
					"as in --type %[1]s=decimal_comma",
				m.Columns[i].Name, s.Dataset, err,
			)
		}
		if err != nil {
			return m.spelling.Errorf(
				"column %q of %s: %w; set date_format, as in --date-format %s:%s",
				m.Columns[i].Name, s.Dataset, err, s.Label(), strings.Join(s.text.stats[i].DateFormats(), " or "),
			)
		}
	}
	return nil
}
