package expr

import (
	"slices"
	"strings"
)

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

// Call applies a function, or an operator other than a comparison, AND, OR and NOT.
func Call(op string, args ...Term) Term {
	switch {
	case clocks[op] != "" && len(args) == 1 && args[0].op == opString && strings.EqualFold(args[0].text, "now"):
		op, args = clocks[op], nil
	case op == "now", op == "current_time":
		args = nil // The precision is a matter of the column's type.
	case op == "+", op == "*":
		slices.SortFunc(args, byForm)
	case op == "-" && len(args) == 1 && args[0].op == opNumber:
		return Number(strings.TrimPrefix("-"+args[0].text, "--"))
	case op == "/" && slices.ContainsFunc(args, func(arg Term) bool { return arg.widened }):
		op = "/ with decimals"
	}
	return Term{op: op, args: args, opaque: !isPortable(op, args)}
}

// isPortable also looks at the operands. Only PostgreSQL adds and subtracts times as such, and SQLite takes the
// remainder of whole numbers only.
func isPortable(op string, args []Term) bool {
	switch op {
	case "+", "-":
		return !slices.ContainsFunc(args, Term.isTime)
	case "%":
		return Term{op: op, args: args}.isWhole()
	}
	return slices.Contains(portable, op)
}

func (t Term) isTime() bool {
	return t.traits.Temporal || t.op == "now" || t.op == "current_date" || t.op == "current_time"
}

func (t Term) isWhole() bool {
	switch t.op {
	case "+", "-", "*", "%", "abs":
		return !slices.ContainsFunc(t.args, func(arg Term) bool { return !arg.isWhole() })
	}
	n, ok := t.number()
	return t.traits.Integer || t.op == "length" || ok && n.IsInt()
}

var (
	textTypes    = []string{"text", "character varying", "varchar", "bpchar", "citext"}
	decimalTypes = []string{"numeric", "double precision", "real"}
	integerTypes = []string{"smallint", "integer", "bigint"}
)

// cast drops the casts that PostgreSQL adds by itself: those of constants, and those that lose nothing.
func cast(t Term, typeName string) Term {
	base, _, _ := strings.Cut(typeName, "(")
	switch {
	case t.op == opString && (slices.Contains(decimalTypes, base) || slices.Contains(integerTypes, base)):
		return Number(t.text)
	case t.op == opString && t.text == "now" && typeName == "date": // Old servers print CURRENT_DATE so.
		return Call("current_date")
	case t.IsLiteral(), t.op == opNull, t.op == opArray, slices.Contains(textTypes, typeName):
		return t
	case slices.Contains(decimalTypes, typeName):
		t.widened = true
		return t
	case t.op == "now" && typeName == "date":
		return Call("current_date")
	case t.op == "now" && strings.HasPrefix(typeName, "timestamp"):
		return t
	}
	return Call("cast as "+typeName, t)
}
