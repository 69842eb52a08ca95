package view

import (
	"cmp"
	"context"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// Section is the result of one job.
type Section struct {
	// Job is empty for a job made from flags.
	Job    string
	Result *reconcile.Result
	// Unlimited lists all the rows that the result holds, not just as many as the format usually does.
	Unlimited bool
	// NoLeft and NoRight drop the source's or the target's CSV line of a changed row.
	NoLeft, NoRight bool
}

// Report is the pairs of all the sections.
type Report struct {
	Status reconcile.Status
	Pairs  []Pair

	Sections []Section
	// Started and Finished span all the sections. They are zero for a result from the history.
	Started, Finished time.Time
	Version           string
	// notCounted is the total of the pairs' [reconcile.Summary.NotCounted], and counts that of their counts.
	notCounted int64
	counts     reconcile.Counts
}

// New gathers the pairs of some sections. Each lists up to usualLimit rows, where 0 means all. With sampled set they
// are some of each kind, and otherwise the first.
func New(ctx context.Context, sections []Section, usualLimit int, sampled bool) Report {
	r := Report{Status: Status(sections...), Sections: sections}
	for _, section := range sections {
		limit := usualLimit
		if section.Unlimited {
			limit = 0
		}
		r.Started, r.Version = cmp.Or(r.Started, section.Result.Started), cmp.Or(r.Version, section.Result.Version)
		r.Finished = cmp.Or(section.Result.Finished, r.Finished)
		for _, result := range section.Result.Pairs {
			rows := result.Rows()
			if sampled {
				rows = result.Sample(limit)
			}
			p := Pair{PairResult: result, Section: section, Title: result.Name}
			p.Listed = p.firstRows(ctx, rows, limit)
			if len(sections) > 1 && section.Job != result.Name {
				p.Title = section.Job + "/" + result.Name
			}
			r.Pairs = append(r.Pairs, p)
			r.notCounted += p.NotCounted.Total()
			r.counts.Add(p.Counts)
		}
	}
	return r
}

// Status is the worst verdict in the sections.
func Status(sections ...Section) reconcile.Status {
	var all reconcile.Result
	for _, section := range sections {
		all.Pairs = append(all.Pairs, section.Result.Pairs...)
	}
	return all.Status()
}

// Count returns the number of pairs that have a status.
func (r Report) Count(status reconcile.Status) (n int) {
	for _, p := range r.Pairs {
		if p.Status == status {
			n++
		}
	}
	return n
}

// Label is the worst status, in words.
func (r Report) Label() string { return wording.Label(r.Status, r.notCounted, r.counts) }

// Tone returns the status whose colour the report is shown in.
func (r Report) Tone() reconcile.Status { return wording.Tone(r.Status, r.notCounted) }

// Tally counts the pairs by their verdicts.
func (r Report) Tally() string { return wording.Tally(r.summaries()) }

// SharedPatterns has a line for each pattern that several pairs have.
func (r Report) SharedPatterns() []string { return wording.SharedPatterns(r.summaries()) }

// Scope says what the verdicts of all the pairs do not cover, and what was not paired.
func (r Report) Scope() []string { return append(wording.SharedScope(r.summaries()), r.omissions()...) }

// summaries returns those of the pairs, each under its title.
func (r Report) summaries() []reconcile.Summary {
	summaries := make([]reconcile.Summary, len(r.Pairs))
	for i, p := range r.Pairs {
		summaries[i] = p.Summary
		summaries[i].Name = p.Title
	}
	return summaries
}

func (r Report) omissions() (lines []string) {
	for _, section := range r.Sections {
		for _, line := range wording.Omissions(section.Result.LeftOut) {
			if len(r.Sections) > 1 {
				line += " (in " + section.Job + ")"
			}
			lines = append(lines, line)
		}
	}
	return lines
}
