package alert

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// Kind is what an event announces.
type Kind string

// The kinds of event.
const (
	Drift    Kind = "drift"
	Error    Kind = "error"
	Resolved Kind = "resolved"
	// Unproved announces keys that have been in flight for several runs, so that drift could hide in them.
	// It is sent once, and is not resolved.
	Unproved Kind = "unproved"
	// Overdue is a run that has come due and not ended in time.
	Overdue Kind = "overdue"
	// State is a state folder that cannot be used. It and its Resolved belong to no job.
	State Kind = "state"
	// Test only shows that a destination can be reached.
	Test Kind = "test"
)

// Run describes a finished run of a job. Interrupted runs are not passed to this package.
type Run struct {
	Job string
	// ID grows from run to run. It is 0 for a run that could not be recorded.
	ID      int64
	Started time.Time
	Pairs   []reconcile.Summary
	LeftOut []reconcile.Omission
	// Keys has each pair's samples, by its name.
	Keys     map[string]reconcile.KeySamples
	Commands Commands
	// URL is the run's page on the dashboard, if there is one.
	URL string
}

// Commands are command lines for whoever gets an alert. Each is empty where it does not apply.
type Commands struct {
	// Diff lists the rows that differ, and Sync repairs them.
	Diff string `json:"diff,omitempty"`
	Sync string `json:"sync,omitempty"`
	// Check tests the connections of a job that failed, and History shows the run.
	Check   string `json:"check,omitempty"`
	History string `json:"history,omitempty"`
}

// Problem is trouble that no run reports.
type Problem struct {
	// Kind is [Overdue], [State], or [Resolved] for the end of a State. The next run resolves an Overdue.
	Kind Kind
	Job  string
	// Since is when the run came due, or when the state folder failed or recovered.
	Since   time.Time
	Message string
	URL     string
}

func (p Problem) event() Event {
	return Event{Kind: p.Kind, Job: p.Job, Time: p.Since.UTC(), URL: p.URL, Message: p.Message, Pairs: []Pair{}}
}

// Event is one alert. Its JSON is the body of a webhook's request.
type Event struct {
	Kind Kind      `json:"event"`
	Job  string    `json:"job"`
	Run  int64     `json:"run"`
	Time time.Time `json:"time"`
	URL  string    `json:"url,omitempty"`
	// Message describes an event that no run reports.
	Message  string   `json:"message,omitempty"`
	Pairs    []Pair   `json:"pairs"`
	Commands Commands `json:"commands,omitzero"`
	// LeftOut lists the views and tables of whole databases that were not compared.
	LeftOut []reconcile.Omission `json:"left_out,omitempty"`

	// scope says, for a person, what the run did not cover.
	scope []string
}

// Pair is the part of a [reconcile.Summary] that may leave the machine.
type Pair struct {
	Name      string               `json:"name"`
	Status    reconcile.Status     `json:"status"`
	Error     string               `json:"error,omitempty"`
	Counts    reconcile.Counts     `json:"counts"`
	Writes    reconcile.Writes     `json:"writes"`
	Remaining int64                `json:"remaining"`
	Schema    reconcile.SchemaDiff `json:"schema"`
	reconcile.Coverage
	// Columns names the columns that differ, the most often first.
	Columns []string `json:"columns"`
	// Patterns is what the differing rows have in common. It quotes no key or value.
	Patterns []reconcile.Pattern `json:"patterns,omitempty"`
	// Verdict is the pair's headline in a report.
	Verdict     string            `json:"verdict"`
	NotCounted  reconcile.Amounts `json:"not_counted,omitzero"`
	LeftOut     reconcile.LeftOut `json:"left_out,omitzero"`
	Since       *reconcile.Window `json:"since,omitempty"`
	CountsAfter *reconcile.Counts `json:"counts_after,omitempty"`
	reconcile.Trend

	patternLines []string
}

// TestEvent returns the event that is sent to test a destination.
func TestEvent() Event {
	return Problem{Kind: Test, Since: time.Now(), Message: "Alerts reach this destination. Nothing is wrong."}.event()
}

func newEvent(kind Kind, run Run) Event {
	event := Event{Kind: kind, Job: run.Job, Run: run.ID, Time: run.Started.UTC(), URL: run.URL, Pairs: []Pair{}}
	event.LeftOut, event.Commands = run.LeftOut, run.Commands
	if kind == Resolved {
		event.Commands = Commands{History: run.Commands.History}
	}
	event.scope = slices.Concat(
		wording.SharedScope(run.Pairs), wording.WithoutRows(run.Pairs), wording.Omissions(run.LeftOut))
	for _, s := range run.Pairs {
		pair := Pair{
			Name: s.Name, Status: s.Status, Error: s.Error, Counts: s.Counts, Writes: s.Writes,
			Remaining: s.Remaining, Schema: s.Schema, Columns: []string{}, Verdict: wording.Verdict(s),
			NotCounted: s.NotCounted, LeftOut: s.LeftOut, Since: s.Since, CountsAfter: s.CountsAfter, Trend: s.Trend,
			Coverage: s.Coverage, Patterns: s.Patterns, patternLines: wording.Patterns(s),
		}
		for _, changed := range s.ChangedColumns {
			pair.Columns = append(pair.Columns, changed.Column)
		}
		event.Pairs = append(event.Pairs, pair)
	}
	return event
}

// Title is the event in one line.
func (e Event) Title() string {
	switch e.Kind {
	case Drift:
		return oneLine("reconcile: drift in " + e.Job)
	case Error:
		return oneLine("reconcile: " + e.Job + " failed")
	case Overdue:
		return oneLine("reconcile: " + e.Job + " is overdue")
	case State:
		return "reconcile: the state folder cannot be used"
	case Resolved:
		if e.Job == "" {
			return "reconcile: the state folder works again"
		}
		return oneLine("reconcile: " + e.Job + " is resolved")
	case Unproved:
		return oneLine(fmt.Sprintf("reconcile: rows of %s have been in flight for %d runs", e.Job, unprovedRuns))
	}
	return "reconcile: test alert"
}

// Text returns the event as a message for a person. It starts with the title.
func (e Event) Text() string { return e.textWithin(math.MaxInt) }

// textWithin is [Event.Text] for a service that limits a message's bytes. It shortens the findings, and keeps the
// lines that say what to do.
func (e Event) textWithin(limit int) string {
	head, tail := e.Title()+"\n\n", ""
	if steps := e.nextSteps(); len(steps) > 0 {
		tail = "\n" + strings.Join(steps, "\n") + "\n"
	}
	return head + shorten(strings.Join(e.findings(), "\n"), max(limit-len(head)-len(tail)-1, 0)) + "\n" + tail
}

// findings returns the lines that say what is wrong: failed pairs first, then those that drift.
func (e Event) findings() []string {
	if e.Message != "" {
		return []string{oneLine(e.Message)}
	}
	const maxPairs, maxPatterns = 10, 3
	var failed, drifted, others []string
	for _, pair := range e.Pairs {
		line := oneLine("- " + pair.Name + ": " + pair.summary())
		patterns := pair.patternLines
		for _, pattern := range patterns[:min(len(patterns), maxPatterns)] {
			line += "\n  - " + oneLine(pattern)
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
		lines = append(lines, oneLine("Note: "+line))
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
		if line := step[0] + ": " + step[1]; step[1] != "" && oneLine(line) == line {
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

// oneLine removes control characters, so that a name or an error cannot start a new line or e-mail header. It also
// shortens the text to stay within the 998 bytes that a line of e-mail may have.
func oneLine(text string) string {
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
