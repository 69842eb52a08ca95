package expr

import "slices"

// CheckParts returns the conditions that a check joins by AND, so that two checks equal one that says both.
func CheckParts(check Term) []Term { return asCheck(Condition(check)).split("and") }

// asCheck drops each "OR x IS NULL" that a check has no need of, since it accepts a row for which it is NULL.
func asCheck(t Term) Term {
	if t.op != "and" && t.op != "or" {
		return t
	}
	args := make([]Term, len(t.args))
	for i, arg := range t.args {
		args[i] = asCheck(arg)
	}
	for i := len(args) - 1; i >= 0 && t.op == "or"; i-- {
		rest := slices.Delete(slices.Clone(args), i, i+1)
		if args[i].op == opIsNull && (Term{op: "or", args: rest}).acceptsNull(args[i].args[0]) {
			args = rest
		}
	}
	return junction(t.op, args...)
}

// acceptsNull reports whether a condition is sure not to be false where x is NULL.
func (t Term) acceptsNull(x Term) bool {
	switch t.op {
	case "or":
		return slices.ContainsFunc(t.args, func(arg Term) bool { return arg.acceptsNull(x) })
	case "and":
		return !slices.ContainsFunc(t.args, func(arg Term) bool { return !arg.acceptsNull(x) })
	case opIsNull:
		return t.args[0].isNullWith(x)
	}
	return t.isNullWith(x)
}

// strict has the operators and functions that are NULL if any operand is, on every engine.
var strict = []string{
	"=", "<>", "<", "<=", "not", "like", "regexp", "+", "-", "*", "/", "%",
	"abs", "round", "length", "octet_length", "lower", "upper", "trim", "substr",
}

// isNullWith reports whether a term is sure to be NULL where x is.
func (t Term) isNullWith(x Term) bool {
	return byForm(t, x) == 0 ||
		slices.Contains(strict, t.op) && slices.ContainsFunc(t.args, func(arg Term) bool { return arg.isNullWith(x) })
}
