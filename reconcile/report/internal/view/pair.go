package view

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// Pair is one pair's result in a report.
type Pair struct {
	*reconcile.PairResult
	Section Section
	// Title is the pair's name, prefixed with its job's if the report covers several jobs.
	Title string
	// Listed yields the rows to list.
	Listed iter.Seq2[reconcile.Finding, error]
}

// Verdict sums up a pair in a few words.
func (p Pair) Verdict() string { return wording.Verdict(p.Summary) }

// Tone returns the status whose colour the pair is shown in.
func (p Pair) Tone() reconcile.Status { return wording.Tone(p.Status, p.NotCounted.Total()) }

// Scope says what the pair's verdict does not cover.
func (p Pair) Scope() []string { return wording.Scope(p.Summary) }

// Word is the word for the rows of a kind.
func (p Pair) Word(kind reconcile.Drift) string { return wording.Kind(p.Summary, kind) }

// ShowsChanged is [wording.ShowsChanged] for the pair.
func (p Pair) ShowsChanged() bool { return wording.ShowsChanged(p.Coverage.Scope, p.Counts.Changed) }

// EqualWord is [Pair.Word] for the rows that agree.
func (p Pair) EqualWord() string { return p.Word(reconcile.Equal) }

// Compared reports whether rows were compared, so that the pair's counts are worth showing.
func (p Pair) Compared() bool {
	return p.Status != reconcile.StatusError && p.Comparison == nil && p.Schema.Absent == "" ||
		p.Counts != reconcile.Counts{}
}

// SourceAddress returns the source's address, or "(none)" for a table that only the target has. Several sources
// are only counted, since the terms have their addresses.
func (p Pair) SourceAddress() string {
	if len(p.Sources) > 1 {
		return wording.Count(int64(len(p.Sources)), "source")
	}
	return cmp.Or(p.Source, "(none)")
}

// Method says how the pair was compared.
func (p Pair) Method() string {
	return fmt.Sprintf("%s · %s · %s", wording.MatchedBy(p.Key), p.Strategy, wording.Elapsed(p.Seconds))
}

// AllWarnings returns the pair's warnings, preceded by lines on its trend, unpaired columns and duplicate keys.
func (p Pair) AllWarnings() []string {
	trend := wording.Trend(p.Summary)
	lines := append(appendIf(nil, trend != "", trend), wording.UnpairedColumns(p.Schema)...)
	n := p.Counts.DuplicateKeys
	if n > 0 && len(p.Key) > 0 {
		lines = append(lines, wording.Count(n, "key")+" found more than once")
	}
	return append(lines, p.Warnings...)
}

// PatternLines has a line for each of the pair's patterns. They may quote values.
func (p Pair) PatternLines() []string {
	s := p.Summary
	s.Patterns = p.PatternsWithValues()
	return wording.Patterns(s)
}

var marks = map[reconcile.Status]string{
	reconcile.StatusEqual: "✓", reconcile.StatusRepaired: "✓",
	reconcile.StatusDrift: "≠", reconcile.StatusError: "✗",
}

// Mark returns the sign that stands before a verdict of some tone.
func Mark(tone reconcile.Status) string { return marks[tone] }
