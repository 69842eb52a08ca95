package expr

import (
	"encoding/hex"
	"math/big"
	"strings"

	"github.com/reconcile/reconcile/reconcile/sqltext"
)

// parser reads the expressions of checks, defaults and indexes, as any of the engines prints them.
type parser struct {
	rest sqltext.Tokens
	// column returns the term for a column of the table.
	column func(name string) (Term, bool)
	failed bool
}

// Parse returns an expression's term. What it cannot read becomes an opaque term that equals only the same tokens.
func Parse(tokens sqltext.Tokens, column func(name string) (Term, bool)) Term {
	p := &parser{column: column}
	if t := p.whole(tokens); !p.failed {
		return t
	}
	spelt := tokens.Bare().Map(func(t sqltext.Token) sqltext.Token {
		if c, found := column(t.Text); found && t.IsName() {
			t.Text = c.String()
		} else if t.Kind == sqltext.Word {
			t.Text = strings.ToLower(t.Text)
		}
		t.Spaced = true
		return t
	})
	return Term{op: "#unread", text: spelt.String(), opaque: true}
}

// whole reads some tokens as one expression.
func (p *parser) whole(tokens sqltext.Tokens) Term {
	outer := p.rest
	p.rest = tokens
	t := p.disjunction()
	p.failed = p.failed || len(p.rest) > 0
	p.rest = outer
	return t
}

func (p *parser) list(tokens sqltext.Tokens) (terms []Term) {
	for _, item := range tokens.List() {
		terms = append(terms, p.whole(item))
	}
	return terms
}

func (p *parser) next() sqltext.Token {
	t := p.rest.At(0)
	p.rest = p.rest[min(1, len(p.rest)):]
	return t
}

// accept takes the next token if it is one of some keywords or symbols.
func (p *parser) accept(texts ...string) bool {
	found := p.rest.At(0).Is(texts...)
	if found {
		p.next()
	}
	return found
}

func (p *parser) disjunction() Term { return p.joined("or", p.conjunction) }

func (p *parser) conjunction() Term { return p.joined("and", p.negated) }

func (p *parser) joined(op string, operand func() Term) Term {
	terms := []Term{operand()}
	for p.accept(op) {
		terms = append(terms, operand())
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return junction(op, terms...)
}

func (p *parser) negated() Term {
	if p.accept("not") {
		return negation(p.negated())
	}
	t := p.arithmetic(0)
	for {
		not := p.accept("not")
		tested, found := p.test(t)
		if !found {
			p.failed = p.failed || not
			return t
		}
		t = tested
		if not {
			t = negation(t)
		}
	}
}

// test reads a comparison or another test of t, if one follows.
func (p *parser) test(t Term) (Term, bool) {
	op := canonicalName(p.rest.At(0).Text)
	switch {
	case p.accept("=", "==", "<>", "!=", "<", "<=", ">", ">="):
		return p.compared(op, t), true
	case p.accept("in"):
		return In(t, p.list(p.next().Inner)...), true
	case p.accept("between"):
		low := p.arithmetic(0)
		p.failed = !p.accept("and") || p.failed
		return junction("and", Compare(">=", t, low), Compare("<=", t, p.arithmetic(0))), true
	case p.accept("is"):
		not := p.accept("not")
		p.failed = !p.accept("null") || p.failed
		if not {
			return NotNull(t), true
		}
		return Term{op: opIsNull, args: []Term{t}}, true
	case p.accept("like", "~~", "regexp", "rlike", "~"):
		return Call(op, t, p.arithmetic(0)), true
	case p.accept("!~~", "!~"):
		return negation(Call(canonicalName(op[1:]), t, p.arithmetic(0))), true
	}
	return t, false
}

// compared reads what t is compared with, which may be ANY or ALL of an array.
func (p *parser) compared(op string, t Term) Term {
	join := "or"
	if p.accept("all") {
		join = "and"
	} else if !p.accept("any") {
		return Compare(op, t, p.arithmetic(0))
	}
	values := p.primary()
	p.failed = p.failed || values.op != opArray
	return quantified(join, op, t, values.args)
}

// levels has the binary operators, from those that bind the least.
var levels = [][]string{{"||", "->", "->>", "~*", "~~*", "@>", "<@", "&&"}, {"+", "-"}, {"*", "/", "%", "mod"}}

func (p *parser) arithmetic(level int) Term {
	if level == len(levels) {
		return p.signed()
	}
	t := p.arithmetic(level + 1)
	for p.rest.At(0).Is(levels[level]...) {
		op := canonicalName(p.next().Text)
		t = Call(op, t, p.arithmetic(level+1))
	}
	return t
}

func (p *parser) signed() Term {
	switch {
	case p.accept("-"):
		return Call("-", p.signed())
	case p.accept("!"):
		return negation(p.signed())
	}
	p.accept("+")
	t := p.primary()
	for p.accept("::") {
		t = cast(t, p.typeName())
	}
	return t
}

func (p *parser) typeName() string {
	name := sqltext.Tokens{p.next()}
	p.failed = p.failed || !name[0].IsName()
	for {
		switch t := p.rest.At(0); {
		case t.Is("."):
			name = append(name, p.next(), p.next())
		case t.Kind == sqltext.Parentheses, t.Kind == sqltext.Brackets && t.Inner == nil,
			t.Is("varying", "precision", "with", "without", "time", "zone"):
			name = append(name, p.next())
		default:
			return strings.ToLower(name.String())
		}
	}
}

func (p *parser) primary() Term {
	t := p.next()
	for t.IsName() && p.accept(".") { // The schema of a function, or the table of a column.
		t = p.next()
	}
	switch {
	case t.Kind == sqltext.Parentheses:
		return p.whole(t.Inner)
	case t.Kind == sqltext.Number:
		return Number(t.Text)
	case t.Kind == sqltext.String:
		return Term{op: opString, text: t.Text}
	case !t.IsName():
		p.failed = true
		return Term{}
	case p.rest.At(0).Kind == sqltext.Parentheses:
		return p.call(canonicalName(t.Text), p.next().Inner)
	}
	if constant, found := p.constant(t); found {
		return constant
	}
	if c, found := p.column(t.Text); found {
		return c
	}
	// SQLite takes a name that is no column's for a string.
	return Term{op: opString, text: t.Text, opaque: t.Kind == sqltext.Word}
}

// constant reads a keyword that stands for a value, or that says how to read the next token.
func (p *parser) constant(t sqltext.Token) (Term, bool) {
	quoted := p.rest.At(0).Kind == sqltext.String
	switch {
	case t.Is("null"):
		return Term{op: opNull}, true
	case t.Is("true"):
		return Number("1"), true
	case t.Is("false"):
		return Number("0"), true
	case t.Is("current_timestamp", "localtimestamp", "current_date", "current_time"):
		return Call(canonicalName(t.Text)), true
	case t.Is("array") && p.rest.At(0).Kind == sqltext.Brackets:
		return Term{op: opArray, args: p.list(p.next().Inner)}, true
	case quoted && t.Is("date", "time", "timestamp"):
		return p.primary(), true
	case quoted && t.Is("b"):
		n, ok := new(big.Int).SetString(p.next().Text, 2)
		p.failed = p.failed || !ok
		return Number(n.String()), true
	case quoted && t.Is("x"):
		return p.hexadecimal(p.next().Text), true
	case t.Kind == sqltext.Word && strings.HasPrefix(t.Text, "0x"):
		return p.hexadecimal(t.Text[2:]), true
	}
	return Term{}, false
}

func (p *parser) hexadecimal(digits string) Term {
	bytes, err := hex.DecodeString(digits)
	p.failed = p.failed || err != nil
	return Term{op: opString, text: string(bytes)}
}

func (p *parser) call(name string, args sqltext.Tokens) Term {
	if operand, typeName, found := args.Cut("as"); found && name == "cast" {
		return cast(p.whole(operand), strings.ToLower(typeName.String()))
	}
	if before, operand, found := args.Cut("both", "from"); found && name == "trim" && len(before) == 0 {
		args = operand
	}
	return Call(name, p.list(args)...)
}
