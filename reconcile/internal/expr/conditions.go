package expr

import (
	"math/big"
	"slices"
)

// junction joins conditions by "and" or "or".
func junction(op string, conditions ...Term) Term {
	var flat []Term
	for _, c := range conditions {
		flat = append(flat, Condition(c).split(op)...)
	}
	slices.SortFunc(flat, byForm)
	flat = slices.CompactFunc(flat, func(a, b Term) bool { return byForm(a, b) == 0 })
	if len(flat) == 1 {
		return flat[0]
	}
	return Term{op: op, args: flat}
}

// split returns the conditions that op joins.
func (t Term) split(op string) []Term {
	if t.op == op {
		return t.args
	}
	return []Term{t}
}

// Condition returns a term as a truth value, which a column is if it is not zero.
func Condition(t Term) Term {
	if t.op == opColumn {
		return Compare("<>", t, Number("0"))
	}
	return t
}

// Compare relates two terms. The result uses only <, <=, = and <>. It bounds an integer column by <=, since
// n > 0 is n >= 1.
func Compare(op string, a, b Term) Term {
	switch op {
	case ">":
		return Compare("<", b, a)
	case ">=":
		return Compare("<=", b, a)
	case "<":
		if next, ok := a.plus(1); ok && b.traits.Integer {
			return Compare("<=", next, b)
		}
		if previous, ok := b.plus(-1); ok && a.traits.Integer {
			return Compare("<=", a, previous)
		}
	case "=", "<>":
		if byForm(a, b) < 0 {
			a, b = b, a
		}
		if b.traits.Boolean && a.String() == "1" {
			return Compare(opposites[op], b, Number("0"))
		}
		if a.traits.Boolean && b.String() == "1" {
			return Compare(opposites[op], a, Number("0"))
		}
	}
	return Term{op: op, args: []Term{a, b}}
}

// plus adds to a whole number, and reports false for any other term.
func (t Term) plus(step int64) (Term, bool) {
	n, ok := t.number()
	if !ok || !n.IsInt() {
		return t, false
	}
	return Number(n.Add(n, big.NewRat(step, 1)).RatString()), true
}

var opposites = map[string]string{
	"=": "<>", "<>": "=", "<": ">=", "<=": ">", "and": "or", "or": "and", opIsNull: opIsNotNull, opIsNotNull: opIsNull,
}

// negation moves NOT inwards, by rules that also hold for NULL.
func negation(t Term) Term {
	switch t = Condition(t); t.op {
	case "and", "or":
		negated := make([]Term, len(t.args))
		for i, arg := range t.args {
			negated[i] = negation(arg)
		}
		return junction(opposites[t.op], negated...)
	case "=", "<>", "<", "<=":
		return Compare(opposites[t.op], t.args[0], t.args[1])
	case opIsNull, opIsNotNull:
		return Term{op: opposites[t.op], args: t.args}
	case "not":
		return t.args[0]
	}
	return Term{op: "not", args: []Term{t}}
}

// quantified compares a term with each of some values, and joins the results by "or" or "and".
func quantified(join, op string, t Term, values []Term) Term {
	conditions := make([]Term, len(values))
	for i, v := range values {
		conditions[i] = Compare(op, t, v)
	}
	return junction(join, conditions...)
}

// In returns the condition that a term equals one of some values.
func In(t Term, values ...Term) Term { return quantified("or", "=", t, values) }

// NotNull returns the condition that a term is not NULL.
func NotNull(t Term) Term { return Term{op: opIsNotNull, args: []Term{t}} }
