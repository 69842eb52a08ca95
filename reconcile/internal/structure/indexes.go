package structure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/expr"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/sqltext"
)

func (t *table) indexRules() (rules []rule) {
	for _, index := range t.Indexes {
		rules = append(rules, t.indexRule(index))
	}
	return rules
}

func plainIndex(index dataset.Index) dataset.IndexDefinition {
	definition := dataset.IndexDefinition{Primary: index.Primary, Unique: index.Unique}
	for _, name := range index.Columns {
		definition.Parts = append(definition.Parts, dataset.IndexPart{Expression: nameTokens(name)})
	}
	return definition
}

// indexRule takes a key or a unique constraint to be about a set of columns, and an index about their order.
func (t *table) indexRule(index dataset.IndexDefinition) rule {
	r := rule{kind: drift.Index, implied: index.Implied}
	var terms []expr.Term
	var ordered, set []string
	for _, part := range index.Parts {
		parsed, columns := t.parse(part.Expression)
		terms, r.columns = append(terms, parsed), append(r.columns, columns...)
		set = append(set, parsed.String()+part.Prefix)
		// An index can be read backwards. Only MySQL needs a prefix to index long text.
		form := fmt.Sprint(parsed, part.Descending != index.Parts[0].Descending)
		if t.sameEngine() {
			form += part.Prefix
		}
		ordered = append(ordered, form)
	}
	r.subject = fmt.Sprint(sortedSet(r.columns))
	hasExpression := slices.ContainsFunc(terms, func(part expr.Term) bool { return !part.IsColumn() })
	scope := fmt.Sprint(index.Invalid)
	if index.Where != nil {
		where, columns := t.parse(index.Where)
		terms, r.columns = append(terms, where), append(r.columns, columns...)
		scope += expr.Condition(where).String()
	}
	r.text, r.incomparable = t.showIndex(index, r.columns), t.whyIncomparable(terms...)
	if features := t.other().Features; index.Where != nil && !features.PartialIndexes ||
		hasExpression && !features.ExpressionIndexes || index.Method != "" && !t.sameEngine() {
		r.incomparable = noEquivalent
	}

	options := t.optionsForm(index.Options)
	asIndex := fmt.Sprint("index", ordered, scope, index.Method, options)
	asUnique := fmt.Sprint("unique", sortedSet(set), scope, index.NullsNotDistinct, options)
	switch {
	case index.Primary:
		r.kind, r.subject = drift.PrimaryKey, ""
		r.needs, r.gives = []string{"primary " + asUnique}, []string{asUnique, asIndex}
	case index.Unique:
		r.kind, r.needs, r.gives = drift.Unique, []string{asUnique}, []string{asIndex}
	default:
		r.needs = []string{asIndex}
	}
	return r
}

// optionsForm returns the canonical form of an engine's own options. They do not count against another engine.
func (t *table) optionsForm(options sqltext.Tokens) string {
	if len(options) == 0 || !t.sameEngine() {
		return ""
	}
	return options.Map(func(token sqltext.Token) sqltext.Token {
		if i := t.position(token.Text); i >= 0 && token.IsName() {
			token.Text = t.columnTerm(i).String()
		}
		return token
	}).String()
}

func (t *table) showIndex(index dataset.IndexDefinition, columns []int) string {
	parts := make([]string, len(index.Parts))
	for i, part := range index.Parts {
		parts[i] = t.show(part.Expression, columns...)
		if part.Prefix != "" {
			parts[i] += "(" + part.Prefix + ")"
		}
		parts[i] = phrase(parts[i], when(part.Descending, "DESC"))
	}
	kind := "INDEX"
	if index.Primary {
		kind = "PRIMARY KEY"
	} else if index.Unique {
		kind = "UNIQUE"
	}
	return phrase(index.Method, kind, "("+strings.Join(parts, ", ")+")",
		when(index.NullsNotDistinct, "NULLS NOT DISTINCT"),
		index.Options.String(), when(index.Where != nil, "WHERE "+t.show(index.Where, columns...)),
		when(index.Invalid, "INVALID"))
}

// phrase joins the parts that are not empty.
func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// when returns text if a condition holds, and else "".
func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// noteLostKey notes a primary key that the target lacks, from the schemas alone.
func (p *Pair) noteLostKey() {
	var keys [2]rule
	for n, t := range p.tables {
		indexes := t.side.Schema.Indexes
		if len(indexes) > 0 && indexes[0].Primary {
			keys[n] = t.indexRule(plainIndex(indexes[0]))
		}
	}
	source, target := keys[mapping.Source], keys[mapping.Target]
	if source.kind != "" && !p.ignores(source.columns...) && !slices.Equal(source.needs, target.needs) {
		p.note(p.describe(source, target))
	}
}
