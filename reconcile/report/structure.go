package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/drift"
)

// This file words what was found of the tables' names and structure.

// StructureList is some findings on a pair's structure under one title.
type StructureList struct {
	Title string
	// Drift is set for the findings that count as such.
	Drift bool
	Lines []string
}

// Structure returns the lists that are not empty: the differences, the notes, and what could not be compared.
func Structure(schema reconcile.SchemaDiff) (lists []StructureList) {
	add := func(title string, isDrift bool, found []reconcile.StructureDiff) {
		list := StructureList{Title: title, Drift: isDrift}
		for _, d := range found {
			list.Lines = append(list.Lines, strings.TrimSuffix(describeStructure(d)+"; "+d.Reason, "; "))
		}
		if len(found) > 0 {
			lists = append(lists, list)
		}
	}
	add("Structure that differs", true, schema.Structure)
	add("Notes on the structure, which are not drift", false, schema.Notes)
	add("Structure that was not compared", false, schema.NotCompared)
	return lists
}

// SchemaNotes returns the lists on how the two sides differ in shape.
func (p pair) SchemaNotes() []list {
	types := list{Title: "Types that differ, which is not drift"}
	listed := slices.Concat(p.Schema.Notes, p.Schema.NotCompared)
	for _, t := range p.Schema.Types {
		isAbout := func(d reconcile.StructureDiff) bool { return d.Kind == drift.Type && d.Columns[0] == t.Column }
		if !slices.ContainsFunc(listed, isAbout) {
			types.Rows = append(types.Rows, []string{t.Column, t.Source + " → " + t.Target})
		}
	}
	return append(p.structureLists(), withRows(types)...)
}

func (p pair) structureLists() (lists []list) {
	for _, found := range Structure(p.Schema) {
		l := list{Title: found.Title, whole: found.Drift}
		for _, line := range found.Lines {
			l.Rows = append(l.Rows, []string{line})
		}
		lists = append(lists, l)
	}
	return lists
}

// looseTerms lists all the pair's loose names.
func (p pair) looseTerms() []term {
	var names []string
	for _, loose := range p.Schema.LooseNames {
		names = append(names, loose.Source+" ↔ "+loose.Target)
	}
	if names == nil || len(names) <= maxListed && len(p.section.Result.Pairs) == 1 { // Then [Scope] has them all.
		return nil
	}
	return []term{{"paired", "by a similar name: " + strings.Join(names, ", ")}}
}

func describeStructure(d reconcile.StructureDiff) string {
	switch {
	case d.Kind == drift.Sequence && d.Target != "":
		return "the target's sequence " + d.Target
	case d.Kind == drift.Sequence:
		return "the source's sequence " + d.Source
	case d.Target == "":
		return "only in the source: " + d.Source
	case d.Source == "":
		return "only in the target: " + d.Target
	}
	return d.Source + " → " + d.Target
}

// StructureKinds names the kinds of some findings, each once, as in "primary key, index".
func StructureKinds(found []reconcile.StructureDiff) (kinds []string) {
	for _, d := range found {
		kinds = append(kinds, strings.ReplaceAll(string(d.Kind), "_", " "))
	}
	return slices.Compact(kinds)
}

func structureScope(s reconcile.Summary) []string {
	if !s.Schema.StructureCompared {
		return nil
	}
	return []string{"compared the structure too"}
}

// looseNames has a line for the tables, and one for the columns, that were paired by their loose names.
func looseNames(pairs ...reconcile.Summary) (lines []string) {
	for _, kind := range []string{drift.LooseTable, drift.LooseColumn} {
		var names []string
		var count int64
		for _, s := range pairs {
			for _, loose := range s.Schema.LooseNames {
				if loose.Kind != kind {
					continue
				}
				count++
				name := loose.Source + " ↔ " + loose.Target
				if len(names) > maxListed || !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
		if count > 0 {
			lines = append(lines, "paired "+countOf(count, kind)+" by a similar name: "+shortNames(names))
		}
	}
	return lines
}

// noteTitles says what a note of each kind is about. One of any other kind is about an index.
var noteTitles = map[reconcile.StructureKind]string{
	drift.PrimaryKey: "the target lacks the primary key of",
	drift.Type:       "the target's type holds less in",
	drift.Sequence:   "a sequence is behind",
}

// structureOverview has a line for each kind of note on several pairs, and one for all that was not compared.
func structureOverview(pairs []reconcile.Summary) (lines []string) {
	var titles, notCompared []string
	places := map[string][]string{}
	for _, s := range pairs {
		for _, d := range s.Schema.Notes {
			title := cmp.Or(noteTitles[d.Kind], "the target has no index for a foreign key of")
			if places[title] == nil {
				titles = append(titles, title)
			}
			places[title] = append(places[title], notePlace(s.Name, d))
		}
		for _, d := range s.Schema.NotCompared {
			notCompared = append(notCompared, s.Name+": "+cmp.Or(d.Source, d.Target))
		}
	}
	for _, title := range titles {
		lines = append(lines, "not drift, but "+title+" "+shortNames(slices.Compact(places[title])))
	}
	if notCompared != nil {
		lines = append(lines, "not compared: "+shortNames(notCompared))
	}
	return lines
}

// notePlace names the table or the column that a note is about.
func notePlace(table string, d reconcile.StructureDiff) string {
	switch {
	case d.Kind == drift.Type:
		return table + "." + d.Source + " → " + d.Target
	case d.Kind == drift.Sequence && d.Target == "":
		return table + "." + d.Columns[0] + " in the source"
	case d.Kind == drift.Sequence:
		return table + "." + d.Columns[0]
	}
	return table
}
