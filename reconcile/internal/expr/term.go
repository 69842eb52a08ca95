package expr

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Term is an expression in canonical form.
type Term struct {
	// op is an operator or a function in lower case, or one of the constants below.
	op   string
	args []Term
	// text is a literal's value as it is spelt, or a column's id.
	text string
	// opaque is set for an operation whose meaning is not known here, or depends on the engine.
	opaque bool
	// traits is set for a column.
	traits Traits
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

// Traits is what a term needs to know of a column that two tables share.
type Traits struct {
	// Integer is set if it holds integers on both sides.
	Integer bool
	// Boolean and Temporal are set if it holds truth values, or dates or times, on either side.
	Boolean, Temporal bool
}

// Column returns the term for a column. id tells it from the others, and is the same for both tables.
func Column(id string, traits Traits) Term { return Term{op: opColumn, text: id, traits: traits} }

// Null returns the term for NULL.
func Null() Term { return Term{op: opNull} }

// Text returns the term for a string constant.
func Text(text string) Term { return Term{op: opString, text: text} }

// Marker returns a term for something that is no SQL expression, such as automatic numbering. It equals only a marker
// of the same name and arguments.
func Marker(name string, args ...Term) Term { return Term{op: "#" + name, args: args} }

// IsColumn reports whether the term is a bare column.
func (t Term) IsColumn() bool { return t.op == opColumn }

// IsNull reports whether the term is the constant NULL.
func (t Term) IsNull() bool { return t.op == opNull }

// IsLiteral reports whether the term is a number or a string.
func (t Term) IsLiteral() bool { return t.op == opNumber || t.op == opString }

// Literal returns the value of a number or a string as it is spelt, and which of the two it is.
func (t Term) Literal() (text string, isNumber bool) { return t.text, t.op == opNumber }

// midnight matches a date, which PostgreSQL prints with a time of day where it is compared with one.
var midnight = regexp.MustCompile(`^(\d{4}-\d\d-\d\d) 00:00:00(\+00)?$`)

// String returns the canonical form.
func (t Term) String() string {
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

func (t Term) number() (*big.Rat, bool) {
	if t.op != opNumber || hugeExponent.MatchString(t.text) {
		return nil, false
	}
	return new(big.Rat).SetString(t.text)
}

// Understood reports whether the term means the same on every engine, so that another form has another meaning.
func (t Term) Understood() bool {
	return !t.opaque && !slices.ContainsFunc(t.args, func(arg Term) bool { return !arg.Understood() })
}

// Number returns the term for a numeric constant.
func Number(text string) Term { return Term{op: opNumber, text: text} }

func byForm(a, b Term) int { return strings.Compare(a.String(), b.String()) }
