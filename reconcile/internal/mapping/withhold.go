package mapping

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/option"
)

// Masks is the names and globs of masked columns, by which a filter's text is judged.
type Masks []string

// MasksOf returns the masks among some rules, and the other names that the inputs' renames give their columns.
func MasksOf(rules []option.Rule, inputs ...option.Input) (masks Masks) {
	for _, rule := range rules {
		if !rule.Mask {
			continue
		}
		masks = append(masks, rule.Column)
		for _, in := range inputs {
			for from, to := range in.Rename {
				if own := (Masks{rule.Column}); own.namedIn(from) || own.namedIn(to) {
					masks = append(masks, from, to)
				}
			}
		}
	}
	return masks
}

var (
	wildcard = regexp.MustCompile(`\[.*?\]|[*?]`)
	// beyondColumns matches what lets a condition test a column without naming it: a subquery, a whole row as a value,
	// or a name spelt with escapes.
	beyondColumns = regexp.MustCompile(`(?i)\bselect\b|\.\s*\*|\brow_to_json\b|\bto_jsonb?\b|::\s*(text|varchar)|\bu&`)
	credential    = regexp.MustCompile(`(?i)(password|pwd)\s*=\s*[^\s'"]|://[^/\s]*:[^/\s]*@`)
)

// AppendFilter adds a condition, unless it is empty. It withholds the text of one that may test a masked column.
func (m Masks) AppendFilter(filters []drift.Filter, on, condition string) []drift.Filter {
	condition = strings.TrimSpace(condition)
	switch {
	case condition == "":
		return filters
	case m.namedIn(condition), len(m) > 0 && beyondColumns.MatchString(condition), credential.MatchString(condition):
		condition = ""
	}
	return append(filters, drift.Filter{On: on, Condition: condition})
}

// AppendAdded adds a constant or a computed column. It withholds the value of one that is masked, and an expression
// that may quote a masked value.
func (m Masks) AppendAdded(added []drift.AddedColumn, column drift.AddedColumn) []drift.AddedColumn {
	shown := m.AppendFilter(nil, column.On, column.Value)
	if m.namedIn(column.Column) || column.Computed && len(shown) > 0 && shown[0].Condition == "" {
		column.Value, column.Withheld = "", true
	}
	return append(added, column)
}

// namedIn reports whether a text may hold the name of a masked column, however that is quoted or spelt.
func (m Masks) namedIn(text string) bool {
	text = lettersOf(text)
	return slices.ContainsFunc(m, func(mask string) bool {
		absent := func(part string) bool { return !strings.Contains(text, lettersOf(part)) }
		return !slices.ContainsFunc(wildcard.Split(mask, -1), absent)
	})
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
