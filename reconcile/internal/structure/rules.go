package structure

import (
	"cmp"
	"slices"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/expr"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// rule is one declaration of a table. The zero rule stands for its absence.
type rule struct {
	kind drift.StructureKind
	// text is the declaration for a person.
	text    string
	columns []int
	// needs has the canonical forms that the other table must have for the rule to hold there too. gives has those that
	// follow from this rule as well, as an index does from a unique constraint.
	needs, gives []string
	// subject is the same for rules that are each other's counterparts, and are listed together if they differ.
	subject string
	// incomparable says why the rule cannot be compared with the other engine's, if so.
	incomparable string
	// implied is set for an index that the server has added by itself.
	implied bool
}

// The reasons for which a rule is not compared.
const (
	unknownExpression = "the engines may write this expression in different ways"
	unknownMeaning    = "the engines may give this expression different meanings"
	noEquivalent      = "the other engine has no such declaration"
)

// compareRules compares all but the types and the sequences.
func (p *Pair) compareRules(parents parents) {
	var rules [2][]rule
	var given [2]map[string]bool
	for n, t := range p.tables {
		rules[n] = slices.Concat(t.indexRules(), t.foreignKeyRules(parents), t.checkRules(), t.notNullRules(),
			t.onUpdateRules())
		given[n] = map[string]bool{}
		for _, r := range append(t.typeRules(), rules[n]...) {
			for _, form := range slices.Concat(r.needs, r.gives) {
				given[n][form] = true
			}
		}
	}
	declared := slices.Clone(rules[mapping.Target])
	for n := range rules {
		seen := map[string]bool{}
		rules[n] = slices.DeleteFunc(rules[n], func(r rule) bool {
			// A rule that repeats another is listed once.
			unmet := slices.ContainsFunc(r.needs, func(form string) bool { return !given[1-n][form] && !seen[form] })
			for _, form := range r.needs {
				seen[form] = true
			}
			if !unmet && n == mapping.Source && !p.ignores(r.columns...) {
				p.skipIfAmbiguous(r, r.spelledAlike(declared))
			}
			return !unmet || p.ignores(r.columns...)
		})
	}
	for _, both := range counterparts(rules[mapping.Source], rules[mapping.Target]) {
		p.recordMismatch(both[mapping.Source], both[mapping.Target])
	}
	p.compareDefaults()
}

// spelledAlike returns the first of some rules that gives a form which r needs, and is as comparable as r. It returns
// the zero rule if there is none.
func (r rule) spelledAlike(others []rule) rule {
	needed := func(form string) bool { return slices.Contains(r.needs, form) }
	for _, other := range others {
		forms := slices.Concat(other.needs, other.gives)
		if other.incomparable == r.incomparable && slices.ContainsFunc(forms, needed) {
			return other
		}
	}
	return rule{}
}

// skipIfAmbiguous records two rules of one form as not compared, if each engine may read it in its own way.
func (p *Pair) skipIfAmbiguous(source, target rule) {
	if source.incomparable == unknownExpression && target.incomparable == unknownExpression &&
		!p.tables[mapping.Source].sameEngine() {
		p.skip(p.describe(source, target), unknownMeaning)
	}
}

// resemblances has the ways in which two rules of a kind can be counterparts, the closest first.
var resemblances = []func(a, b rule) bool{
	func(a, b rule) bool { return a.subject == b.subject && a.incomparable == b.incomparable },
	func(a, b rule) bool { return a.subject == b.subject },
	func(a, b rule) bool {
		overlap := slices.ContainsFunc(a.columns, func(i int) bool { return slices.Contains(b.columns, i) })
		return a.kind == drift.Check && overlap && a.incomparable+b.incomparable != ""
	},
}

// counterparts pairs the source's rules with the target's. One that has no counterpart gets the zero rule.
func counterparts(source, target []rule) [][2]rule {
	pairs := make([][2]rule, len(source))
	for _, resemble := range resemblances {
		for i, r := range source {
			pairs[i][mapping.Source] = r
			at := slices.IndexFunc(target, func(other rule) bool { return other.kind == r.kind && resemble(r, other) })
			if at >= 0 && pairs[i][mapping.Target].kind == "" {
				pairs[i][mapping.Target] = target[at]
				target = slices.Delete(target, at, at+1)
			}
		}
	}
	for _, r := range target {
		pairs = append(pairs, [2]rule{mapping.Target: r})
	}
	return pairs
}

// recordMismatch records two counterparts that are not the same rule.
func (p *Pair) recordMismatch(source, target rule) {
	d, alone := p.describe(source, target), source.kind == "" || target.kind == ""
	switch reason := cmp.Or(source.incomparable, target.incomparable); {
	case alone && target.implied:
	case alone && source.implied:
		d.Reason = "the source's server made this index for a foreign key, and the target's does not"
		p.note(d)
	case reason != "" && (!alone || d.Kind != drift.Check): // Whatever a check says, having none is not the same.
		p.skip(d, reason)
	default:
		p.differ(d)
	}
}

func (p *Pair) describe(source, target rule) drift.StructureDiff {
	return drift.StructureDiff{
		Kind: cmp.Or(source.kind, target.kind), Source: source.text, Target: target.text,
		Columns: p.names(sortedSet(slices.Concat(source.columns, target.columns))),
	}
}

// whyIncomparable returns [rule.incomparable] for a rule that holds some expressions.
func (t *table) whyIncomparable(terms ...expr.Term) string {
	unknown := func(one expr.Term) bool { return !one.Understood() }
	if t.Product != t.other().Product && slices.ContainsFunc(terms, unknown) {
		return unknownExpression
	}
	return ""
}

func (t *table) sameEngine() bool { return t.Engine == t.other().Engine }
