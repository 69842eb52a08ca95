package report

import (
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
