package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/drift"
)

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
		seen := map[string]bool{}
		for _, s := range pairs {
			for _, loose := range s.Schema.LooseNames {
				if name := loose.Source + " ↔ " + loose.Target; loose.Kind == kind && !seen[name] {
					names, seen[name] = append(names, name), true
				}
			}
		}
		if names != nil {
			lines = append(lines, "paired "+Count(int64(len(names)), kind)+" by a similar name: "+ShortNames(names))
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
		lines = append(lines, "not drift, but "+title+" "+ShortNames(slices.Compact(places[title])))
	}
	if notCompared != nil {
		lines = append(lines, "not compared: "+ShortNames(notCompared))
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

// AbsentTable says which side lacks the table.
func AbsentTable(schema reconcile.SchemaDiff) string {
	return "the " + schema.Absent + " has no such table"
}

// UnpairedColumns has a line for each side that has columns which the other lacks.
func UnpairedColumns(schema reconcile.SchemaDiff) (lines []string) {
	for i, columns := range [][]string{schema.SourceOnly, schema.TargetOnly} {
		if len(columns) > 0 {
			lines = append(lines, fmt.Sprintf("%s only in the %s: %s",
				english.PluralWord(len(columns), "column", ""), [...]string{"source", "target"}[i],
				ShortNames(columns)))
		}
	}
	return lines
}
