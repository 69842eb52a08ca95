package view

import (
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// SchemaNotes returns the lists on how the two sides differ in shape.
func (p Pair) SchemaNotes() []List {
	types := List{Title: "Types that differ, which is not drift"}
	listed := slices.Concat(p.Schema.Notes, p.Schema.NotCompared)
	for _, t := range p.Schema.Types {
		isAbout := func(d reconcile.StructureDiff) bool { return d.Kind == drift.Type && d.Columns[0] == t.Column }
		if !slices.ContainsFunc(listed, isAbout) {
			types.Rows = append(types.Rows, []string{t.Column, t.Source + " → " + t.Target})
		}
	}
	return append(p.StructureLists(), WithRows(types)...)
}

// StructureLists returns the findings on the structure, by their titles.
func (p Pair) StructureLists() (lists []List) {
	for _, found := range wording.Structure(p.Schema) {
		l := List{Title: found.Title, Whole: found.Drift}
		for _, line := range found.Lines {
			l.Rows = append(l.Rows, []string{line})
		}
		lists = append(lists, l)
	}
	return lists
}

// looseTerms lists all the pair's loose names.
func (p Pair) looseTerms() []Term {
	var names []string
	for _, loose := range p.Schema.LooseNames {
		names = append(names, loose.Source+" ↔ "+loose.Target)
	}
	if names == nil || len(names) <= wording.MaxListed && (len(p.Section.Result.Pairs) == 1 || p.isDetailed()) {
		return nil // The scope has them all.
	}
	return []Term{{"paired", "by a similar name: " + strings.Join(names, ", ")}}
}
