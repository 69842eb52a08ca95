package reconcile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/infer"
	"github.com/reconcile/reconcile/reconcile/value"
)

// purpose is what typed text is for.
type purpose int

const (
	// forComparing needs no answer to a doubt that all the datasets share.
	forComparing purpose = iota
	// forData needs to know what every value means.
	forData
	// forCopying is forData for a table that later runs will compare with the file.
	forCopying
)

// settleTypes ends the typing once every side is read. It returns, for each side,
// whether the guess for its key was wrong, so that it must be read again.
func (l *layout) settleTypes(use purpose) (misread []bool, err error) {
	misread = make([]bool, len(l.sides))
	for i := range l.columns {
		guesses := make([]infer.Parser, len(l.sides))
		for n, s := range l.sides {
			if s.text != nil {
				guesses[n] = s.text.readings[i]
			}
		}
		if err := l.settleColumn(i, use); err != nil {
			return nil, err
		}
		for n, s := range l.sides {
			misread[n] = misread[n] || s.text != nil && l.joinsBy(i) && !guesses[n].Equivalent(s.text.readings[i])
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

func (l *layout) settleColumn(i int, use purpose) error {
	c := &l.columns[i]
	var files []*infer.ColumnStats
	for n, s := range l.sides {
		if s.text != nil && s.needsTyping(c.at[n]) {
			files = append(files, &s.text.evidence[i])
		}
	}
	inferred, kind := c.domain.Kind == value.Untyped, c.domain.Kind
	if inferred {
		kind = infer.Kind(files, infer.Role{Key: slices.Contains(l.key, i)})
		l.noteText(i, kind)
	}
	if inferred && use == forCopying && storedAsText(infer.Type(files, kind)) {
		kind = value.Text
	}
	err := l.setReadings(i, kind)
	if err != nil && inferred && use == forComparing && !errors.Is(err, infer.ErrDateFormat) &&
		(c.tolerance == nil || !c.tolerance.Suits(kind)) && infer.SameFormat(files, kind) {
		kind = value.Text
		err = l.setReadings(i, kind)
	}
	if err != nil || len(files) == 0 {
		return err
	}
	for n, s := range l.sides {
		if s.text != nil && s.needsTyping(c.at[n]) {
			domain := l.textDomain(s, i, kind)
			s.columns[i].Type = infer.Type(files, domain.Kind)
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

// storedAsText reports whether a new table gives a type a text column: times finer
// than any engine's, or values with empty text among them. Later runs will expect
// the file's own spellings there.
func storedAsText(t value.Type) bool {
	const microseconds = 6
	return t.Kind == value.Text || t.Kind != value.Number && t.Scale > microseconds
}

// noteText warns of a column that is text, although one of the files alone would give it another type.
func (l *layout) noteText(i int, inferred value.Kind) {
	if inferred != value.Text && inferred != value.Mixed {
		return
	}
	for _, s := range l.sides {
		if s.text == nil {
			continue
		}
		if alone := infer.Kind([]*infer.ColumnStats{&s.text.evidence[i]}, infer.Role{Key: slices.Contains(l.key, i)}); alone == value.Number || alone.Dated() {
			if alone == value.Instant {
				alone = value.Timestamp
			}
			l.warnings = append(l.warnings, fmt.Sprintf("column %q is a %s in %s but not in every dataset, so it is compared as text; --type %[1]s=%[2]s reads what it can as one", l.columns[i].name, alone, s.Dataset))
			return
		}
	}
}

func (l *layout) setReadings(i int, inferred value.Kind) (err error) {
	for _, s := range l.sides {
		if s.text == nil {
			continue
		}
		if s.text.readings[i], err = l.reading(s, i, inferred); errors.Is(err, infer.ErrDecimalMark) {
			return fmt.Errorf("column %q of %s: %w; give it the type decimal_point, decimal_comma or text, as in --type %[1]s=decimal_comma", l.columns[i].name, s.Dataset, err)
		} else if err != nil {
			return fmt.Errorf("column %q of %s: %w; set date_format, as in --date-format %s:DD/MM/YYYY or MM/DD/YYYY", l.columns[i].name, s.Dataset, err, s.label())
		}
	}
	return nil
}
