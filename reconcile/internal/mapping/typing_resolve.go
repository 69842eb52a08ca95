package mapping

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/infer"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Purpose is what typed text is for.
type Purpose int

const (
	// ForComparing needs no answer to a doubt that all the datasets share.
	ForComparing Purpose = iota
	// ForValues needs to know what every value means.
	ForValues
	// ForCopying is ForValues for a table that later runs will compare with the file.
	ForCopying
)

// ResolveTypes ends the typing once every side is read. It returns, for each side,
// whether the guess for its key was wrong, so that it must be read again.
func (l *Mapping) ResolveTypes(use Purpose) (misread []bool, err error) {
	misread = make([]bool, len(l.Sides))
	for i := range l.Columns {
		guesses := make([]infer.Parser, len(l.Sides))
		for n, s := range l.Sides {
			if s.text != nil {
				guesses[n] = s.text.parsers[i]
			}
		}
		if err := l.resolveColumn(i, use); err != nil {
			return nil, err
		}
		for n, s := range l.Sides {
			misread[n] = misread[n] || s.text != nil && l.joinsBy(i) && !guesses[n].Equivalent(s.text.parsers[i])
		}
	}
	for _, s := range l.Sides {
		if s.text != nil {
			s.text.resolved = true
		}
		l.FormatsDiffer = l.FormatsDiffer || !parseAlike(l.Sides[0], s)
	}
	return misread, nil
}

func (l *Mapping) resolveColumn(i int, use Purpose) error {
	c := &l.Columns[i]
	var files []*infer.ColumnStats
	for n, s := range l.Sides {
		if s.text != nil && s.needsTyping(c.Positions[n]) {
			files = append(files, &s.text.stats[i])
		}
	}
	inferred, kind := c.domain.Kind == value.Untyped, c.domain.Kind
	if inferred {
		kind = infer.Kind(files, infer.Role{Key: slices.Contains(l.Key, i)})
		l.warnOfText(i, kind)
	}
	if inferred && use == ForCopying && storedAsText(infer.Type(files, kind)) {
		kind = value.Text
	}
	err := l.setParsers(i, kind)
	if err != nil && inferred && use == ForComparing && !errors.Is(err, infer.ErrDateFormat) &&
		(c.tolerance == nil || !c.tolerance.Suits(kind)) && infer.SameFormat(files, kind) {
		kind = value.Text
		err = l.setParsers(i, kind)
	}
	if err != nil || len(files) == 0 {
		return err
	}
	for n, s := range l.Sides {
		if s.text != nil && s.needsTyping(c.Positions[n]) {
			domain := l.textDomain(s, i, kind)
			s.Columns[i].Type = infer.Type(files, domain.Kind)
			s.Columns[i].Type.Elem = domain.Elem
		}
	}
	if inferred {
		l.setInferredKind(i, kind)
	}
	return nil
}

// storedAsText reports whether a new table gives a type a text column: times finer
// than any engine's, or values with empty text among them. Later runs will expect
// the file's own spellings there.
func storedAsText(t value.Type) bool {
	const microseconds = 6
	return t.Kind == value.Text || t.Kind != value.Number && t.Scale > microseconds
}

// warnOfText warns of a column that is text, although one of the files alone would give it another type.
func (l *Mapping) warnOfText(i int, inferred value.Kind) {
	if inferred != value.Text && inferred != value.Mixed {
		return
	}
	for _, s := range l.Sides {
		if s.text == nil {
			continue
		}
		if alone := infer.Kind(
			[]*infer.ColumnStats{&s.text.stats[i]},
			infer.Role{Key: slices.Contains(l.Key, i)},
		); alone == value.Number ||
			alone.Dated() {
			if alone == value.Instant {
				alone = value.Timestamp
			}
			l.Warnings = append(
				l.Warnings,
				fmt.Sprintf(
					l.spelling.Text(
						"column %q is a %s in %s but not in every dataset, so it is compared as text; --type %[1]s=%[2]s reads what it can as one",
					),
					l.Columns[i].Name,
					alone,
					s.Dataset,
				),
			)
			return
		}
	}
}

func (l *Mapping) setParsers(i int, inferred value.Kind) (err error) {
	for _, s := range l.Sides {
		if s.text == nil {
			continue
		}
		s.text.parsers[i], err = l.parser(s, i, inferred)
		if errors.Is(err, infer.ErrDecimalMark) {
			return l.spelling.Errorf(
				"column %q of %s: %w; give it the type decimal_point, decimal_comma or text, as in --type %[1]s=decimal_comma",
				l.Columns[i].Name,
				s.Dataset,
				err,
			)
		} else if err != nil {
			return l.spelling.Errorf(
				"column %q of %s: %w; set date_format, as in --date-format %s:DD/MM/YYYY or MM/DD/YYYY",
				l.Columns[i].Name,
				s.Dataset,
				err,
				s.Label(),
			)
		}
	}
	return nil
}
