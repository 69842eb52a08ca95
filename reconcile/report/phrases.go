package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/reconcile/reconcile/reconcile"
)

// This file holds the phrases that the text, HTML and Markdown formats share.

// Verdict sums up a pair in a few words.
func (p pair) Verdict() string { return Verdict(p.Summary) }

// Tone returns the status whose colour the pair is shown in.
func (p pair) Tone() reconcile.Status { return Tone(p.Status, p.NotCounted.Total()) }

// Scope says what the pair's verdict does not cover.
func (p pair) Scope() []string { return Scope(p.Summary) }

func describeAbsentTable(schema reconcile.SchemaDiff) string {
	return "the " + schema.Absent + " has no such table"
}

func (p pair) differing() int64 { return differing(p.Counts) }

// Word is the word for the rows of a kind. Rows whose keys alone were compared are not called equal.
func (p pair) Word(kind reconcile.Drift) string {
	if kind == reconcile.Equal && p.Coverage.Scope == reconcile.ScopeKeys {
		return "on both sides"
	}
	return strings.ReplaceAll(kind.String(), "_", " ")
}

// EqualWord is [pair.Word] for the rows that agree.
func (p pair) EqualWord() string { return p.Word(reconcile.Equal) }

func (p pair) wrote() bool { return p.Writes.Written() > 0 }

// Compared reports whether rows were compared, so that the pair's counts are worth showing.
func (p pair) Compared() bool {
	return p.Status != reconcile.StatusError && p.Comparison == nil && p.Schema.Absent == "" ||
		p.Counts != reconcile.Counts{}
}

// SourceAddress returns the source's address, or "(none)" for a table that only the target has. Several sources
// are only counted, since the terms have their addresses.
func (p pair) SourceAddress() string {
	if len(p.Sources) > 1 {
		return countOf(int64(len(p.Sources)), "source")
	}
	return cmp.Or(p.Source, "(none)")
}

// Method says how the pair was compared.
func (p pair) Method() string {
	return fmt.Sprintf("%s · %s · %s", matchedBy(p.Key), p.Strategy, elapsed(p.Seconds))
}

func matchedBy(key []string) string {
	if len(key) == 0 {
		return "no key, whole rows matched"
	}
	return "key " + strings.Join(key, ", ")
}

func elapsed(seconds float64) time.Duration {
	span := time.Duration(seconds * float64(time.Second))
	if span < time.Second {
		return max(span.Round(time.Millisecond), time.Millisecond)
	}
	return span.Round(100 * time.Millisecond)
}

// Written says what was written and what was only planned. It is empty for an audit.
func (p pair) Written() []string {
	var lines []string
	if p.CreateTable != "" && p.Planned == nil && (p.Status != reconcile.StatusError || p.wrote()) {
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
		lines = append(lines, "Compared again after the writes: "+cmp.Or(listDrift(rowDrift(*c)), "no row differs"))
	} else if left := listDrift(p.remaining()); left != "" && p.Planned != nil {
		lines = append(lines, "Would remain: "+left)
	} else if left != "" && (done != "" || len(p.Terms.Writes) > 0) {
		lines = append(lines, "Remaining: "+left)
	}
	if p.Undo != "" {
		lines = append(lines, "Undo script: "+p.Undo)
	}
	return lines
}

// The words for the first of [writeCounts].
var (
	writeWords   = []string{"inserted", "updated", "deleted", "rejected"}
	plannedWords = []string{"to insert", "to update", "to delete", "to reject"}
)

func writeCounts(w reconcile.Writes) []int64 {
	return []int64{w.Inserted, w.Updated, w.Deleted, w.Rejected, w.Gone, w.Skipped}
}

func (p pair) planned() reconcile.Writes { return *cmp.Or(p.Planned, &reconcile.Writes{}) }

// remaining returns the rows that still differ after the writes, or would after those that are planned.
func (p pair) remaining() reconcile.Amounts {
	s := p.Summary
	s.Writes.Add(p.planned())
	return RowsLeft(s)
}

func listWrites(w reconcile.Writes, words []string) string {
	var parts []string
	verbs := append(slices.Clip(words), "gone from the source", "skipped as already in agreement")
	for i, rows := range writeCounts(w) {
		if rows > 0 {
			parts = append(parts, countOf(rows, "row")+" "+verbs[i])
		}
	}
	return strings.Join(parts, ", ")
}

// AllWarnings returns the pair's warnings, preceded by lines on its trend, unpaired columns and duplicate keys.
func (p pair) AllWarnings() []string {
	trend := Trend(p.Summary)
	lines := append(appendIf(nil, trend != "", trend), schemaDrift(p.Schema)...)
	n := p.Counts.DuplicateKeys
	if n > 0 && len(p.Key) > 0 {
		lines = append(lines, countOf(n, "key")+" found more than once")
	}
	return append(lines, p.Warnings...)
}

func schemaDrift(schema reconcile.SchemaDiff) (lines []string) {
	for i, columns := range [][]string{schema.SourceOnly, schema.TargetOnly} {
		if len(columns) > 0 {
			lines = append(lines, fmt.Sprintf("%s only in the %s: %s",
				english.PluralWord(len(columns), "column", ""), [...]string{"source", "target"}[i],
				shortNames(columns)))
		}
	}
	return lines
}

// Tally counts the pairs by their verdicts.
func (r report) Tally() string {
	groups := map[string]int{}
	for _, p := range r.Pairs {
		groups[tallyGroup(p.Summary)]++
	}
	var parts []string
	for _, group := range tallyGroups {
		n := groups[group]
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", group))
		}
	}
	return countOf(int64(len(r.Pairs)), "pair") + ": " + strings.Join(parts, ", ")
}

// Label is the worst status, in words.
func (r report) Label() string { return Label(r.Status, r.notCounted, r.counts) }

// Tone returns the status whose colour the report is shown in.
func (r report) Tone() reconcile.Status { return Tone(r.Status, r.notCounted) }

// Scope says what the verdicts of all the pairs do not cover, and what was not paired.
func (r report) Scope() []string {
	summaries := make([]reconcile.Summary, len(r.Pairs))
	for i, p := range r.Pairs {
		summaries[i] = p.Summary
		summaries[i].Name = p.Title
	}
	return append(SharedScope(summaries), r.omissions()...)
}

func (r report) omissions() (lines []string) {
	for _, section := range r.sections {
		for _, line := range Omissions(section.Result.LeftOut) {
			if len(r.sections) > 1 {
				line += " (in " + section.Job + ")"
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// countOf returns a number and a noun, as in "1 row" or "1,200 rows".
func countOf(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
