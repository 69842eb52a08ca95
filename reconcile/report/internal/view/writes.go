package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// Written says what was written and what was only planned. It is empty for an audit.
func (p Pair) Written() []string {
	var lines []string
	if p.CreateTable != "" && p.Planned == nil && (p.Status != reconcile.StatusError || p.Wrote()) {
		lines = append(lines, "Created the table")
	}
	done := listWrites(p.Writes, writeWords)
	if done != "" {
		lines = append(lines, done)
	}
	if p.Planned != nil {
		planned := listWrites(*p.Planned, plannedWords)
		if planned != "" {
			lines = append(lines, "Planned, not written: "+planned)
		}
		if p.CreateTable != "" {
			lines = append(lines, "Would create the table:\n"+p.CreateTable)
		}
	}
	c := p.CountsAfter
	if c != nil {
		left := cmp.Or(wording.Amounts(c.Differing()), "no row differs")
		lines = append(lines, "Compared again after the writes: "+left)
	} else if left := wording.Amounts(p.remaining()); left != "" && p.Planned != nil {
		lines = append(lines, "Would remain: "+left)
	} else if left != "" && (done != "" || len(p.Terms.Writes) > 0) {
		lines = append(lines, "Remaining: "+left)
	}
	if p.Undo != "" {
		lines = append(lines, "Undo script: "+p.Undo)
	}
	return lines
}

// The words for the first of [wording.WriteCounts].
var (
	writeWords   = []string{"inserted", "updated", "deleted", "rejected"}
	plannedWords = []string{"to insert", "to update", "to delete", "to reject"}
)

// Wrote reports whether any row was written.
func (p Pair) Wrote() bool { return p.Writes.Written() > 0 }

func (p Pair) planned() reconcile.Writes { return *cmp.Or(p.Planned, &reconcile.Writes{}) }

// remaining returns the rows that still differ after the writes, or would after those that are planned.
func (p Pair) remaining() reconcile.Amounts {
	s := p.Summary
	s.Writes.Add(p.planned())
	return s.RowsLeft()
}

func listWrites(w reconcile.Writes, words []string) string {
	var parts []string
	verbs := append(slices.Clip(words), "gone from the source", "skipped as already in agreement")
	for i, c := range wording.WriteCounts(w) {
		if c.Rows > 0 {
			parts = append(parts, wording.Count(c.Rows, "row")+" "+verbs[i])
		}
	}
	return strings.Join(parts, ", ")
}
