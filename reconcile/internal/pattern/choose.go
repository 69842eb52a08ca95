package pattern

import (
	"cmp"
	"slices"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Found is a pattern, whose own Detail quotes no key or value.
type Found struct {
	drift.Pattern
	// DetailWithValues is the same, but may quote those that are not masked.
	DetailWithValues string
}

// chance is how easily unrelated edits could fit a pattern. It decides how many rows must do so, and which of two
// patterns is named when both fit the same rows.
type chance int

const (
	// never is for such things as a difference only in letter case.
	never chance = iota
	// rarely is for the offset of a time zone, and for a power of ten.
	rarely
	// sometimes is for lost digits and cut text.
	sometimes
	// often is for a constant, since a column may have few values, and for any other offset or factor.
	often
)

// minRows is the number of rows that make a pattern, unless two are all that differ.
const minRows = 3

// convinces reports whether enough rows fit, of a column's changed rows and of those that are still unexplained.
func (c chance) convinces(rows, changed, unexplained int64) bool {
	switch {
	case rows == 0 || rows > unexplained:
		return false
	case c == never:
		return true
	case rows < minRows:
		return rows == 2 && changed == 2 && c != often
	case c == rarely:
		return 20*rows >= changed
	case c == sometimes:
		return 3*rows >= unexplained && 20*rows >= changed
	}
	return 3*rows >= 2*unexplained && 20*rows >= changed
}

// candidate is a pattern that some rows of a column fit.
type candidate struct {
	kind   drift.PatternKind
	rows   int64
	chance chance
	// fact says what the rows share. maskedFact stands in for it where that would tell of a masked value, and
	// factWithValue where values may be shown.
	fact, maskedFact, factWithValue string
	cause                           string
	// flags are the options that would allow it, and tolerance the argument of that option.
	flags     []string
	tolerance string
}

// Totals is the sum of several goroutines' [Values]. The zero value is empty.
type Totals struct {
	// columns is nil for a column that has not differed.
	columns []*columnTotals
}

// Add takes in one goroutine's counts.
func (t *Totals) Add(v *Values) {
	for position, counts := range v.columns {
		if counts == nil {
			continue
		}
		if t.columns == nil {
			t.columns = make([]*columnTotals, len(v.columns))
		}
		if t.columns[position] == nil {
			t.columns[position] = newColumnTotals(v.mapping, position)
		}
		t.columns[position].add(counts)
	}
}

// Patterns returns the patterns of each column in turn. matched is the number of rows that both sides have.
func (t *Totals) Patterns(matched int64, spelling option.Spelling) (found []Found) {
	for _, sum := range t.columns {
		if sum == nil {
			continue
		}
		chosen := slices.DeleteFunc(choose(sum.candidates(), sum.rows), func(c candidate) bool {
			return sum.column.Masked && c.kind == drift.NullEmpty
		})
		var explained int64
		for _, c := range chosen {
			found, explained = append(found, c.word(sum.column, spelling)), explained+c.rows
		}
		if sum.rows == matched && matched >= minRows && 2*explained <= matched {
			found = append(found, everyRow(matched).word(sum.column, spelling))
		}
	}
	return found
}

// choose returns the candidates that convince, the largest first. Their rows never add up to more than have changed,
// so that of two that describe the same rows only the better is named.
func choose(candidates []candidate, changed int64) (chosen []candidate) {
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(min(a.chance, rarely), min(b.chance, rarely)), cmp.Compare(b.rows, a.rows),
			cmp.Compare(a.chance, b.chance))
	})
	unexplained := changed
	for _, c := range candidates {
		// Once a pattern that may hold by chance is chosen, the rows of a weaker one may well be among its own.
		overlaps := c.chance == often &&
			slices.ContainsFunc(chosen, func(o candidate) bool { return o.chance == often })
		if !overlaps && c.chance.convinces(c.rows, changed, unexplained) {
			chosen, unexplained = append(chosen, c), unexplained-c.rows
		}
	}
	return chosen
}

// word completes a candidate's line.
func (c candidate) word(column *mapping.Column, spelling option.Spelling) Found {
	if column.Masked && c.maskedFact != "" {
		c.fact, c.tolerance = c.maskedFact, ""
	}
	if column.Masked || c.factWithValue == "" {
		c.factWithValue = c.fact
	}
	rest := "; " + c.allowedBy(column, spelling) + " would allow it"
	if c.cause != "" {
		rest = ", likely " + c.cause + rest
	}
	return Found{
		Pattern:          drift.Pattern{Kind: c.kind, Column: column.Name, Rows: c.rows, Detail: c.fact + rest},
		DetailWithValues: c.factWithValue + rest,
	}
}

// allowedBy returns the narrowest options under which the candidate's rows are equal in the column.
func (c candidate) allowedBy(column *mapping.Column, spelling option.Spelling) string {
	kind := column.Domain().Kind
	if tolerance, err := value.ParseTolerance(c.tolerance); err == nil && kind != value.Mixed && tolerance.Suits(kind) {
		return spelling.ForColumn("tolerance", column.Name, c.tolerance)
	}
	if len(c.flags) == 0 || kind == value.Binary || kind == value.JSON {
		return spelling.ForColumn("ignore", column.Name, "")
	}
	options := spelling.ForColumn(c.flags[0], column.Name, "")
	for _, flag := range c.flags[1:] {
		options += " with " + spelling.ForColumn(flag, column.Name, "")
	}
	return options
}
