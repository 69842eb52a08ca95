package structure

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/expr"
	"github.com/reconcile/reconcile/reconcile/value"
)

func (t *table) checkRules() (rules []rule) {
	for _, check := range t.Checks {
		parsed, columns := t.parse(check.Condition)
		r := rule{kind: drift.Check, columns: columns, subject: fmt.Sprint(columns)}
		r.incomparable = t.whyIncomparable(parsed)
		r.text = phrase("CHECK ("+t.show(check.Condition, columns...)+")", when(check.NotValid, "NOT VALID"))
		for _, part := range expr.CheckParts(parsed) {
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
				needs: []string{expr.NotNull(t.columnTerm(i)).String()},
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

func (t *table) impliedChecks(i int) (checks []expr.Term) {
	c, capacity := t.column(i)
	column := t.columnTerm(i)
	switch {
	case capacity.Labels != nil && c.Type.Kind == value.Text:
		labels := make([]expr.Term, len(capacity.Labels))
		for k, label := range capacity.Labels {
			labels[k] = expr.Text(label)
		}
		checks = append(checks, expr.In(column, labels...))
	case capacity.Declared.Kind == value.Bool:
		checks = append(checks, expr.In(column, expr.Number("0"), expr.Number("1")))
	case c.Type.Kind == value.JSON:
		checks = append(checks, expr.Call("json_valid", column))
	case c.Type.Kind == value.Text && c.Type.Length > 0:
		checks = append(checks, expr.Compare("<=", expr.Call("length", column), expr.Number(fmt.Sprint(c.Type.Length))))
	}
	if c.Type.Unsigned {
		checks = append(checks, expr.Compare(">=", column, expr.Number("0")))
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
