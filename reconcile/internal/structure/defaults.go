package structure

import (
	"bytes"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/expr"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// columnDefault is how a table fills in one column.
type columnDefault struct {
	dataset.Default
	rule
	// value is NULL where there is no default.
	value expr.Term
}

func (t *table) columnDefault(i int) columnDefault {
	c, _ := t.column(i)
	d := columnDefault{Default: t.Defaults[c.Name], value: expr.Null()}
	d.rule = rule{kind: drift.Default, columns: []int{i}}
	var named []int
	if d.Expression != nil {
		d.value, named = t.parse(d.Expression)
	}
	shown := t.show(d.Expression, append(named, i)...)
	switch {
	case d.Numbered:
		d.value, d.text = expr.Marker("numbered"), c.Name+" numbered automatically"
		d.text = phrase(d.text, when(!t.pair.masks(i), t.numbering(i).String()))
	case d.Generated:
		d.value, d.text = expr.Marker("generated", d.value), c.Name+" GENERATED AS ("+shown+")"
	case !d.value.IsNull():
		d.text = c.Name + " DEFAULT " + shown
	}
	d.incomparable = t.whyIncomparable(d.value)
	return d
}

func (p *Pair) compareDefaults() {
	for _, i := range p.shared() {
		source, target := p.tables[mapping.Source].columnDefault(i), p.tables[mapping.Target].columnDefault(i)
		if source.text == "" || target.text == "" {
			source.incomparable, target.incomparable = "", "" // Whatever a default is, having none is not the same.
		}
		switch {
		case source.Implied && target.text == "", target.Implied && source.text == "":
		case !p.sameValue(i, source.value, target.value):
			p.recordMismatch(source.rule, target.rule)
		case source.Numbered && p.tables[mapping.Source].numbering(i).differs(p.tables[mapping.Target].numbering(i)):
			p.differ(p.describe(source.rule, target.rule))
		case !source.value.IsLiteral():
			p.skipIfAmbiguous(source.rule, target.rule)
		}
	}
}

// sameValue compares constants as the column's values, so that 0 is false in a boolean and '1.0' is 1 in a number.
func (p *Pair) sameValue(i int, a, b expr.Term) bool {
	if !a.IsLiteral() || !b.IsLiteral() {
		return a.String() == b.String()
	}
	domain := p.column(i).Domain()
	domain.Trim, domain.Fold = false, false
	var scratch []byte
	return domain.Equal(p.tables[mapping.Source].constant(i, a), p.tables[mapping.Target].constant(i, b), &scratch)
}

// constant returns a literal as a column would hold it.
func (t *table) constant(i int, literal expr.Term) value.Value {
	c, _ := t.column(i)
	text, isNumber := literal.Literal()
	given := value.Of(value.Untyped, text)
	if isNumber && c.Type.Kind != value.Text {
		given.Kind = value.Number
	}
	if c.Type.Kind == value.Instant {
		given.Bytes = bytes.TrimSuffix(given.Bytes, []byte("+00"))
	}
	if held, ok := c.Type.Domain().Convert(given); ok && held.Kind != value.Untyped {
		return held
	}
	return value.Of(value.Text, text)
}

// onUpdateRules has the columns that an update sets by itself. Other engines need a trigger for that.
func (t *table) onUpdateRules() (rules []rule) {
	for _, i := range t.pair.shared() {
		c, _ := t.column(i)
		if expression := t.Defaults[c.Name].OnUpdate; expression != nil {
			parsed, _ := t.parse(expression)
			rules = append(rules, rule{
				kind: drift.Default, text: c.Name + " ON UPDATE " + t.show(expression, i), columns: []int{i},
				needs: []string{fmt.Sprint("on update ", i, parsed)}, subject: fmt.Sprint(i),
				incomparable: when(!t.other().Features.OnUpdate, "the other engine needs a trigger for this"),
			})
		}
	}
	return rules
}
