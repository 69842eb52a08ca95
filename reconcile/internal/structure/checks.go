package structure

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/value"
)

// checkRules takes the conditions that AND joins one by one, so that two checks equal one that says both.
func (t *table) checkRules() (rules []rule) {
	for _, check := range t.Checks {
		parsed, columns := t.parse(check.Condition)
		r := rule{kind: drift.Check, columns: columns, subject: fmt.Sprint(columns), foreign: t.foreignness(parsed)}
		r.text = phrase("CHECK ("+t.show(check.Condition, columns...)+")", when(check.NotValid, "NOT VALID"))
		for _, part := range asCheck(condition(parsed)).split("and") {
			r.needs = append(r.needs, part.String()+when(check.NotValid, " not valid"))
		}
		rules = append(rules, r)
	}
	return rules
}

// notNullRules has the form of a check, which can stand in for NOT NULL.
func (t *table) notNullRules() (rules []rule) {
	for _, i := range t.pair.shared() {
		if c, _ := t.column(i); slices.Contains(t.NotNull, c.Name) {
			rules = append(rules, rule{
				kind: drift.NotNull, text: c.Name + " NOT NULL", columns: []int{i}, subject: fmt.Sprint(i),
				needs: []string{term{op: opIsNotNull, args: []term{t.columnTerm(i)}}.String()},
			})
		}
	}
	return rules
}

// typeRules returns the checks that follow from the columns' types, by which another engine may imitate those types.
func (t *table) typeRules() (rules []rule) {
	for _, i := range t.pair.shared() {
		for _, implied := range t.impliedChecks(i) {
			rules = append(rules, rule{gives: []string{implied.String()}})
		}
	}
	return rules
}

func (t *table) impliedChecks(i int) (checks []term) {
	c, capacity := t.column(i)
	column := t.columnTerm(i)
	switch {
	case capacity.Labels != nil && c.Type.Kind == value.Text:
		labels := make([]term, len(capacity.Labels))
		for k, label := range capacity.Labels {
			labels[k] = term{op: opString, text: label}
		}
		checks = append(checks, quantified("or", "=", column, labels))
	case capacity.Declared.Kind == value.Bool:
		checks = append(checks, quantified("or", "=", column, []term{number("0"), number("1")}))
	case c.Type.Kind == value.JSON:
		checks = append(checks, operation("json_valid", column))
	case c.Type.Kind == value.Text && c.Type.Length > 0:
		checks = append(checks, comparison("<=", operation("length", column), number(fmt.Sprint(c.Type.Length))))
	}
	if c.Type.Unsigned {
		checks = append(checks, comparison(">=", column, number("0")))
	}
	return checks
}

// checksLikeType reports whether the table has a check that keeps a column to what the other side's type holds.
func (t *table) checksLikeType(i int) bool {
	implied := t.other().impliedChecks(i)
	return len(implied) > 0 && slices.ContainsFunc(t.checkRules(), func(r rule) bool {
		return slices.Contains(r.needs, implied[0].String())
	})
}
