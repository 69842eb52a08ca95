package alert

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// Title is the event in one line.
func (e Event) Title() string {
	switch e.Kind {
	case Drift:
		return OneLine("reconcile: drift in " + e.Job)
	case Error:
		return OneLine("reconcile: " + e.Job + " failed")
	case Overdue:
		return OneLine("reconcile: " + e.Job + " is overdue")
	case State:
		return "reconcile: the state folder cannot be used"
	case Resolved:
		if e.Job == "" {
			return "reconcile: the state folder works again"
		}
		return OneLine("reconcile: " + e.Job + " is resolved")
	case Unproved:
		return OneLine(fmt.Sprintf("reconcile: rows of %s have been in flight for %d runs", e.Job, unprovedRuns))
	}
	return "reconcile: test alert"
}

// Text returns the event as a message for a person. It starts with the title.
func (e Event) Text() string { return e.TextWithin(math.MaxInt) }

// TextWithin is [Event.Text] for a service that limits a message's bytes. It shortens the findings, and keeps the
// lines that say what to do.
func (e Event) TextWithin(limit int) string {
	head, tail := e.Title()+"\n\n", ""
	if steps := e.nextSteps(); len(steps) > 0 {
		tail = "\n" + strings.Join(steps, "\n") + "\n"
	}
	return head + shorten(strings.Join(e.findings(), "\n"), max(limit-len(head)-len(tail)-1, 0)) + "\n" + tail
}

// Headline is the title and the first finding, on one line of up to so many bytes.
func (e Event) Headline(limit int) string {
	first, _, _ := strings.Cut(e.findings()[0], "\n")
	return shorten(e.Title()+": "+strings.TrimPrefix(first, "- "), limit)
}

// findings returns the lines that say what is wrong: failed pairs first, then those that drift.
func (e Event) findings() []string {
	if e.Message != "" {
		return []string{OneLine(e.Message)}
	}
	const maxPairs, maxPatterns = 10, 3
	var failed, drifted, others []string
	for _, pair := range e.Pairs {
		line := OneLine("- " + pair.Name + ": " + pair.summary())
		patterns := pair.patternLines
		for _, pattern := range patterns[:min(len(patterns), maxPatterns)] {
			line += "\n  - " + OneLine(pattern)
		}
		switch {
		case pair.Status == reconcile.StatusError:
			failed = append(failed, line)
		case pair.Status == reconcile.StatusDrift:
			drifted = append(drifted, line)
		case wording.Tone(pair.Status, 0) != reconcile.StatusEqual, pair.NotCounted.Total()+pair.Counts.Accepted > 0:
			others = append(others, line)
		}
	}
	lines := slices.Concat(failed, drifted, others)
	if more := len(lines) - maxPairs; more > 0 {
		lines = append(lines[:maxPairs], fmt.Sprintf("- and %d more", more))
	}
	if len(lines) == 0 {
		lines = []string{"The latest run found no drift."}
	}
	for _, line := range e.scope {
		lines = append(lines, OneLine("Note: "+line))
	}
	return lines
}

// nextSteps returns the lines that say where to look.
func (e Event) nextSteps() (lines []string) {
	if e.Run != 0 {
		lines = append(lines, fmt.Sprintf("Run %d started at %s.", e.Run, e.Time.Format("2006-01-02 15:04 MST")))
	}
	for _, step := range [][2]string{
		{"See the rows", e.Commands.Diff}, {"Repair them", e.Commands.Sync},
		{"Test the job", e.Commands.Check}, {"Details", e.Commands.History},
	} {
		// A command that has been cut or changed would do something else.
		if line := step[0] + ": " + step[1]; step[1] != "" && OneLine(line) == line {
			lines = append(lines, line)
		}
	}
	if e.URL != "" {
		lines = append(lines, e.URL)
	}
	return lines
}

func (p Pair) summary() string {
	if p.Status == reconcile.StatusError {
		return p.Error
	}
	var parts []string
	count := func(n int64, what string) {
		if n > 0 {
			parts = append(parts, humanize.Comma(n)+" "+what)
		}
	}
	list := func(what string, names []string) {
		if len(names) > 0 {
			parts = append(parts, what+" "+strings.Join(names, ", "))
		}
	}
	// The counts alone would mislead where they do not decide the status.
	if p.NotCounted.Total()+p.Counts.InFlight > 0 || p.CountsAfter != nil || p.Unfinished {
		parts = append(parts, p.Verdict)
	}
	if p.Schema.Absent != "" {
		parts = append(parts, "no such table in the "+p.Schema.Absent)
	}
	count(p.Counts.Missing, "missing from the target")
	count(p.Counts.Extra, "extra in the target")
	count(p.Counts.Changed, "changed")
	count(p.Counts.Accepted, "accepted")
	count(p.Writes.Inserted, "inserted")
	count(p.Writes.Updated, "updated")
	count(p.Writes.Deleted, "deleted")
	count(p.Writes.Rejected, "rejected")
	count(p.Writes.Gone, "gone from the source")
	count(p.Writes.Skipped, "skipped")
	list("differences in", p.Columns)
	list("only the source has", p.Schema.SourceOnly)
	list("only the target has", p.Schema.TargetOnly)
	list("the structure differs in", wording.StructureKinds(p.Schema.Structure))
	if trend := wording.Trend(reconcile.Summary{Trend: p.Trend}); trend != "" {
		parts = append(parts, trend)
	}
	return strings.Join(parts, "; ")
}

// OneLine removes control characters, so that a name or an error cannot start a new line or e-mail header. It also
// shortens the text to stay within the 998 bytes that a line of e-mail may have.
func OneLine(text string) string {
	const maxBytes = 600
	return shorten(strings.Join(strings.FieldsFunc(text, unicode.IsControl), " "), maxBytes)
}

// shorten cuts text to a number of bytes, and marks the cut.
func shorten(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(limit-len(mark), 0)], "") + mark
}
