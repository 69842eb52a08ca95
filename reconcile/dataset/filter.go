package dataset

import "strings"

// joint stands between the conditions that [AllOf] joins. It starts with a line break, since a condition may end in a
// comment. Its tab tells it from an AND that a person has written.
const joint = "\n) AND\t("

// AllOf joins SQL conditions with AND, and leaves out the empty ones. [Conditions] takes them apart again.
func AllOf(conditions ...string) string {
	var all []string
	for _, condition := range conditions {
		if strings.TrimSpace(condition) != "" {
			all = append(all, Conditions(condition)...)
		}
	}
	if len(all) < 2 {
		return strings.Join(all, "")
	}
	return "(" + strings.Join(all, joint) + "\n)"
}

// Conditions returns those that [AllOf] has joined into a filter, or else the filter itself. A dataset must check each
// by itself: one with stray parentheses can make the whole a valid condition that selects rows outside the others.
func Conditions(filter string) []string {
	inner, opens := strings.CutPrefix(filter, "(")
	inner, closes := strings.CutSuffix(inner, "\n)")
	if !opens || !closes || !strings.Contains(inner, joint) {
		return []string{filter}
	}
	return strings.Split(inner, joint)
}

// Operand returns a filter in parentheses, to be part of a larger condition. [Conditions] no longer takes it apart.
func Operand(filter string) string {
	return "((" + strings.Join(Conditions(filter), "\n) AND (") + "\n))"
}
