package alert

import (
	"slices"
	"time"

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
