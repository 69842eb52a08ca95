package structure

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// term is an expression in canonical form. The functions of this file build terms, so that the usual ways to write one
// condition give the same term.
type term struct {
	// op is an operator or a function in lower case, or one of the constants below.
	op   string
	args []term
	// text is a literal's value as it is spelt, or a column's position in the mapping.
	text string
	// opaque is set for an operation whose meaning is not known here, or depends on the engine.
	opaque bool
	// integer and boolean are set for a column that is such on both sides.
	integer, boolean bool
	// temporal is set for a column that holds dates or times on either side.
	temporal bool
	// widened is set where a cast to a type with decimals was dropped.
	widened bool
}

const (
	opColumn = "#column"
	opNumber = "#number"
	opString = "#string"
	opNull   = "#null"
	opArray  = "#array"

	opIsNull    = "is null"
	opIsNotNull = "is not null"
)

func (t term) isLiteral() bool { return t.op == opNumber || t.op == opString }

// midnight matches a date, which PostgreSQL prints with a time of day where it is compared with one.
var midnight = regexp.MustCompile(`^(\d{4}-\d\d-\d\d) 00:00:00(\+00)?$`)

// String returns the canonical form.
func (t term) String() string {
	switch t.op {
	case opNumber:
		if n, ok := t.number(); ok {
			return n.RatString()
		}
	case opString:
		return strconv.Quote(midnight.ReplaceAllString(t.text, "$1"))
	}
	parts := make([]string, len(t.args))
	for i, arg := range t.args {
		parts[i] = arg.String()
	}
	return t.op + t.text + "(" + strings.Join(parts, ",") + ")"
}

// hugeExponent matches a number that would take much memory to spell out.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

func (t term) number() (*big.Rat, bool) {
	if t.op != opNumber || hugeExponent.MatchString(t.text) {
		return nil, false
	}
	return new(big.Rat).SetString(t.text)
}

// understood reports whether the term means the same on every engine, so that another form has another meaning.
func (t term) understood() bool {
	return !t.opaque && !slices.ContainsFunc(t.args, func(arg term) bool { return !arg.understood() })
}

func number(text string) term { return term{op: opNumber, text: text} }

func byForm(a, b term) int { return strings.Compare(a.String(), b.String()) }

// junction joins conditions by "and" or "or".
func junction(op string, conditions ...term) term {
	var flat []term
	for _, c := range conditions {
		flat = append(flat, condition(c).split(op)...)
	}
	slices.SortFunc(flat, byForm)
	flat = slices.CompactFunc(flat, func(a, b term) bool { return byForm(a, b) == 0 })
	if len(flat) == 1 {
		return flat[0]
	}
	return term{op: op, args: flat}
}

// split returns the conditions that op joins.
func (t term) split(op string) []term {
	if t.op == op {
		return t.args
	}
	return []term{t}
}

// condition returns a term as a truth value, which a column is if it is not zero.
func condition(t term) term {
	if t.op == opColumn {
		return comparison("<>", t, number("0"))
	}
	return t
}

// comparison uses only <, <=, = and <>. It bounds an integer column by <=, since n > 0 is n >= 1.
func comparison(op string, a, b term) term {
	switch op {
	case ">":
		return comparison("<", b, a)
	case ">=":
		return comparison("<=", b, a)
	case "<":
		if next, ok := a.plus(1); ok && b.integer {
			return comparison("<=", next, b)
		}
		if previous, ok := b.plus(-1); ok && a.integer {
			return comparison("<=", a, previous)
		}
	case "=", "<>":
		if byForm(a, b) < 0 {
			a, b = b, a
		}
		if b.boolean && a.String() == "1" {
			return comparison(opposites[op], b, number("0"))
		}
		if a.boolean && b.String() == "1" {
			return comparison(opposites[op], a, number("0"))
		}
	}
	return term{op: op, args: []term{a, b}}
}

// plus adds to a whole number, and reports false for any other term.
func (t term) plus(step int64) (term, bool) {
	n, ok := t.number()
	if !ok || !n.IsInt() {
		return t, false
	}
	return number(n.Add(n, big.NewRat(step, 1)).RatString()), true
}

var opposites = map[string]string{
	"=": "<>", "<>": "=", "<": ">=", "<=": ">", "and": "or", "or": "and", opIsNull: opIsNotNull, opIsNotNull: opIsNull,
}

// negation moves NOT inwards, by rules that also hold for NULL.
func negation(t term) term {
	switch t = condition(t); t.op {
	case "and", "or":
		negated := make([]term, len(t.args))
		for i, arg := range t.args {
			negated[i] = negation(arg)
		}
		return junction(opposites[t.op], negated...)
	case "=", "<>", "<", "<=":
		return comparison(opposites[t.op], t.args[0], t.args[1])
	case opIsNull, opIsNotNull:
		return term{op: opposites[t.op], args: t.args}
	case "not":
		return t.args[0]
	}
	return term{op: "not", args: []term{t}}
}

// quantified compares a term with each of some values, and joins the results by "or" or "and".
func quantified(join, op string, t term, values []term) term {
	conditions := make([]term, len(values))
	for i, v := range values {
		conditions[i] = comparison(op, t, v)
	}
	return junction(join, conditions...)
}

// synonyms has the name that stands for several of the engines' operators and functions.
var synonyms = map[string]string{
	"!=": "<>", "==": "=", "~~": "like", "~": "regexp", "rlike": "regexp", "regexp_like": "regexp", "mod": "%",
	"lcase": "lower", "ucase": "upper", "ifnull": "coalesce", "btrim": "trim", "substring": "substr",
	"char_length": "length", "character_length": "length",
	"current_timestamp": "now", "localtimestamp": "now", "transaction_timestamp": "now",
	"curdate": "current_date", "curtime": "current_time",
	"gen_random_uuid": "uuid", "uuid_generate_v4": "uuid",
}

// portable has the operators and functions that mean the same on every engine, whatever their operands. Division is not
// among them, since some engines round it.
var portable = []string{
	"*", "abs", "coalesce", "length", "lower", "upper", "trim", "uuid",
	"now", "current_date", "current_time",
}

// clocks has the functions that give the current time in SQLite, given 'now'.
var clocks = map[string]string{"datetime": "now", "date": "current_date", "time": "current_time"}

func canonicalName(name string) string {
	name = strings.ToLower(name)
	if synonym, known := synonyms[name]; known {
		return synonym
	}
	return name
}

// operation applies any other operator or a function.
func operation(op string, args ...term) term {
	switch {
	case clocks[op] != "" && len(args) == 1 && args[0].op == opString && strings.EqualFold(args[0].text, "now"):
		op, args = clocks[op], nil
	case op == "now", op == "current_time":
		args = nil // The precision is a matter of the column's type.
	case op == "+", op == "*":
		slices.SortFunc(args, byForm)
	case op == "-" && len(args) == 1 && args[0].op == opNumber:
		return number(strings.TrimPrefix("-"+args[0].text, "--"))
	case op == "/" && slices.ContainsFunc(args, func(arg term) bool { return arg.widened }):
		op = "/ with decimals"
	}
	return term{op: op, args: args, opaque: !isPortable(op, args)}
}

// isPortable also looks at the operands. Only PostgreSQL adds and subtracts times as such, and SQLite takes the
// remainder of whole numbers only.
func isPortable(op string, args []term) bool {
	switch op {
	case "+", "-":
		return !slices.ContainsFunc(args, term.isTime)
	case "%":
		return term{op: op, args: args}.isWhole()
	}
	return slices.Contains(portable, op)
}

func (t term) isTime() bool {
	return t.temporal || t.op == "now" || t.op == "current_date" || t.op == "current_time"
}

func (t term) isWhole() bool {
	switch t.op {
	case "+", "-", "*", "%", "abs":
		return !slices.ContainsFunc(t.args, func(arg term) bool { return !arg.isWhole() })
	}
	n, ok := t.number()
	return t.integer || t.op == "length" || ok && n.IsInt()
}

var (
	textTypes    = []string{"text", "character varying", "varchar", "bpchar", "citext"}
	decimalTypes = []string{"numeric", "double precision", "real"}
	integerTypes = []string{"smallint", "integer", "bigint"}
)

// cast drops the casts that PostgreSQL adds by itself: those of constants, and those that lose nothing.
func cast(t term, typeName string) term {
	base, _, _ := strings.Cut(typeName, "(")
	switch {
	case t.op == opString && (slices.Contains(decimalTypes, base) || slices.Contains(integerTypes, base)):
		return number(t.text)
	case t.op == opString && t.text == "now" && typeName == "date": // Old servers print CURRENT_DATE so.
		return operation("current_date")
	case t.isLiteral(), t.op == opNull, t.op == opArray, slices.Contains(textTypes, typeName):
		return t
	case slices.Contains(decimalTypes, typeName):
		t.widened = true
		return t
	case t.op == "now" && typeName == "date":
		return operation("current_date")
	case t.op == "now" && strings.HasPrefix(typeName, "timestamp"):
		return t
	}
	return operation("cast as "+typeName, t)
}
