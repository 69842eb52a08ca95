package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/wording"
)

// Term is one line of the terms.
type Term struct{ Label, Text string }

// IsLongList reports whether the term is one of [countedNames] that would fill several lines.
func (t Term) IsLongList() bool {
	const long = 300
	return len(t.Text) > long && (t.Label == "compared" || t.Label == "left out")
}

// Parts returns the count and the names of such a list.
func (t Term) Parts() []string { return strings.SplitN(t.Text, ": ", 2) }

// Terms returns the terms of a report. Those of a single pair are whole. Where there are several, each is named with
// the pairs that it applies to, and the columns are left to [Pair.Details].
func (r Report) Terms() []Term {
	terms := r.RunTerms()
	if terms == nil {
		return nil
	}
	if len(r.Pairs) == 1 {
		return slices.Concat(terms, r.Pairs[0].addresses(false), r.Pairs[0].Details())
	}
	var shared []Term
	names := map[Term][]string{}
	for _, p := range r.Pairs {
		for _, t := range append(p.addresses(len(p.Section.Result.Pairs) > 1), p.options()...) {
			if names[t] == nil {
				shared = append(shared, t)
			}
			names[t] = append(names[t], p.Title)
		}
	}
	slices.SortStableFunc(shared, func(a, b Term) int {
		return cmp.Compare(slices.Index(termOrder, a.Label), slices.Index(termOrder, b.Label))
	})
	for i, t := range shared {
		// A table that one side lacks has no address there, which the single job's databases make plain.
		if isAddress := t.Label == "source" || t.Label == "target"; !isAddress || len(r.Sections) > 1 {
			shared[i].Text += wording.InPairs(names[t], len(r.Pairs))
		}
	}
	if slices.ContainsFunc(r.Pairs, func(p Pair) bool { return p.Member != "" }) {
		shared = shortenTerms(shared)
	}
	return append(terms, shared...)
}

// shortenTerms keeps the first few of each label, since every member may have an address and a filter of its own. The
// terms of one label adjoin.
func shortenTerms(terms []Term) (short []Term) {
	for len(terms) > 0 {
		n := 1
		for n < len(terms) && terms[n].Label == terms[0].Label {
			n++
		}
		short = append(short, terms[:min(n, wording.MaxListed)]...)
		if n > wording.MaxListed {
			short = append(short, Term{terms[0].Label, fmt.Sprintf("and %d more", n-wording.MaxListed)})
		}
		terms = terms[n:]
	}
	return short
}

// RunTerms says when the run was made, and by what.
func (r Report) RunTerms() []Term {
	if r.Started.IsZero() {
		return nil
	}
	took := wording.Elapsed(r.Finished.Sub(r.Started).Seconds())
	run := Term{"run", fmt.Sprintf("%s, for %s", wording.InUTC(r.Started), took)}
	if r.Version == "" {
		return []Term{run}
	}
	return []Term{run, {"version", "reconcile " + r.Version}}
}

var termOrder = []string{
	"source", "target", "time zone", "filter", "set", "computed", "renamed", "tolerance", "trimmed", "any case",
	"masked", "settle",
	"counts", "writes",
}

// Details returns the pair's terms, but for its addresses.
func (p Pair) Details() (terms []Term) {
	if compared := p.Terms.Columns; len(compared) > 0 && p.Compared() {
		terms = append(terms, Term{"compared", countedNames("column", compared)})
	}
	if left := p.LeftOut.Columns; len(left) > 0 {
		terms = append(terms, Term{"left out", countedNames("column", left)})
	}
	return slices.Concat(terms, p.looseTerms(), p.options())
}

func countedNames(noun string, names []string) string {
	return wording.Count(int64(len(names)), noun) + ": " + strings.Join(names, ", ")
}

// addresses returns the terms for the pair's datasets or, if asked, for the databases that hold them.
func (p Pair) addresses(ofDatabases bool) (terms []Term) {
	stated := p.Terms
	for _, t := range []Term{{"source", stated.Source}, {"target", stated.Target}} {
		if ofDatabases {
			t.Text, _, _ = strings.Cut(t.Text, "#")
		}
		if t.Text != "" {
			terms = append(terms, t)
		}
	}
	return terms
}

// options returns a term for each option that bears on the pair's result.
func (p Pair) options() (terms []Term) {
	stated := p.Terms
	add := func(label string, texts ...string) {
		if text := strings.Join(texts, ", "); text != "" {
			terms = append(terms, Term{label, text})
		}
	}
	add("time zone", stated.Zones...)
	for _, filter := range stated.Filters {
		add("filter", filter.On+": "+cmp.Or(filter.Condition, "withheld, as it may hold a masked value"))
	}
	for _, column := range stated.Added {
		label, text := "set", column.Column+"="+column.Value
		if column.Computed {
			label = "computed"
		}
		if column.Withheld {
			text = column.Column + ", withheld, as it may hold a masked value"
		}
		add(label, column.On+": "+text)
	}
	add("renamed", stated.Renamed...)
	var trimmed, folded, masked []string
	for _, rule := range stated.Rules {
		if rule.Tolerance != "" {
			add("tolerance", rule.Column+"="+rule.Tolerance)
		}
		trimmed = appendIf(trimmed, rule.Trim, rule.Column)
		folded = appendIf(folded, rule.IgnoreCase, rule.Column)
		masked = appendIf(masked, rule.Mask, rule.Column)
	}
	add("trimmed", trimmed...)
	add("any case", folded...)
	add("masked", masked...)
	add("settle", stated.Settle)
	if len(stated.FailOn) > 0 {
		add("counts", "only "+strings.Join(stated.FailOn, ", "))
	}
	add("writes", appendIf(slices.Clip(stated.Writes), p.Planned != nil && len(stated.Writes) > 0, "only planned")...)
	return terms
}

func appendIf(names []string, holds bool, name string) []string {
	if holds {
		return append(names, name)
	}
	return names
}

// LeftOut has a term for each kind of thing that whole databases hold and that was not compared, if there are more
// of them than [Report.Scope] names.
func (r Report) LeftOut() (terms []Term) {
	for _, section := range r.Sections {
		for kind, names := range wording.OmissionsByKind(section.Result.LeftOut) {
			if len(names) > wording.MaxListed {
				terms = append(terms, Term{"left out", countedNames(kind, names)})
			}
		}
	}
	return terms
}

// ComparedColumns counts the columns that were compared, and names the first.
func (p Pair) ComparedColumns() string {
	return wording.Count(int64(len(p.Terms.Columns)), "column") + ": " + wording.ShortNames(p.Terms.Columns)
}
