package naming

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Loose returns the form that names share if they differ only in letter case, underscores and spaces, as InvoiceLine
// and invoice_line do. Underscores at either end are kept, since _orders is usually another table than orders. Each
// part of a dotted name has its own ends.
func Loose(name string) string {
	parts := strings.Split(strings.ToLower(name), ".")
	for i, part := range parts {
		part = strings.Join(strings.FieldsFunc(part, unicode.IsSpace), "")
		inner := strings.Trim(part, "_")
		parts[i] = strings.Replace(part, inner, strings.ReplaceAll(inner, "_", ""), 1)
	}
	return strings.Join(parts, ".")
}

// IsLoose reports whether two names that were paired differ by more than letter case.
func IsLoose(a, b string) bool { return !strings.EqualFold(a, b) }

// Pair maps each of names to its partner in others. Identical names are paired first, then those that differ in letter
// case, and then, if loose is set, those that share their [Loose] form. A name that several could pair with gets none.
func Pair(names, others []string, loose bool) map[string]string {
	forms := []func(string) string{strings.Clone, strings.ToLower}
	if loose {
		forms = append(forms, Loose)
	}
	partner := map[string]string{}
	for _, form := range forms {
		found := PairBy(names, others, form, form)
		maps.Copy(partner, found)
		names, others = Unpaired(names, others, found)
	}
	return partner
}

// PairBy maps each of names to the one of others that has the same form, if no other name on either side has it too.
// An empty form pairs with nothing.
func PairBy(names, others []string, form, otherForm func(string) string) map[string]string {
	partner, candidates := map[string]string{}, groupBy(others, otherForm)
	for shared, group := range groupBy(names, form) {
		if shared != "" && len(group) == 1 && len(candidates[shared]) == 1 {
			partner[group[0]] = candidates[shared][0]
		}
	}
	return partner
}

func groupBy(names []string, form func(string) string) map[string][]string {
	groups := map[string][]string{}
	for _, name := range names {
		shared := form(name)
		groups[shared] = append(groups[shared], name)
	}
	return groups
}

// Unpaired returns those of names and of others that partner does not pair, in their order.
func Unpaired(names, others []string, partner map[string]string) (leftNames, leftOthers []string) {
	taken := map[string]bool{}
	for _, name := range names {
		if other, paired := partner[name]; paired {
			taken[other] = true
		} else {
			leftNames = append(leftNames, name)
		}
	}
	return leftNames, slices.DeleteFunc(slices.Clone(others), func(other string) bool { return taken[other] })
}

// Similar maps each of names to the one of others that it probably stands for, as customer does for customers or for
// tbl_customer. It is for suggestions only.
func Similar(names, others []string) map[string]string {
	forms := make([]string, len(others))
	for i, other := range others {
		forms[i] = Loose(other)
	}
	partner, wanted := map[string]string{}, map[string]int{}
	for _, name := range names {
		var candidates []string
		own := Loose(name)
		for i, form := range forms {
			if resemble(own, form) {
				candidates = append(candidates, others[i])
			}
		}
		if len(candidates) == 1 {
			partner[name] = candidates[0]
			wanted[candidates[0]]++
		}
	}
	maps.DeleteFunc(partner, func(_, other string) bool { return wanted[other] > 1 })
	return partner
}

// resemble reports whether one name is the other with a prefix or a suffix, or with a letter in four changed. Names
// with other numbers in them, as sales2023 and sales2024, do not resemble each other.
func resemble(a, b string) bool {
	const shortest = 4
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) < shortest {
		return false
	}
	if strings.HasPrefix(b, a) || strings.HasSuffix(b, a) {
		return true
	}
	edits := (len(b) + shortest/2) / shortest
	return len(b)-len(a) <= edits && digits(a) == digits(b) && levenshtein.ComputeDistance(a, b) <= edits
}

func digits(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}
