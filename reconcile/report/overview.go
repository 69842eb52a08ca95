package report

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
)

// This file holds what a report on many pairs opens with.

// needsAttention reports whether there is more to say of a pair than that it is equal.
func (p pair) needsAttention() bool {
	return p.Tone() != reconcile.StatusEqual || len(p.AllWarnings()) > 0 || p.Counts.Accepted > 0
}

func (p pair) isDetailed() bool { return p.needsAttention() || p.Comparison != nil || p.ListsRows() }

// Detailed returns the pairs that are shown in full: the failed ones, then those with drift, then the others.
func (r report) Detailed() []pair {
	detailed := slices.DeleteFunc(slices.Clone(r.Pairs), func(p pair) bool { return !p.isDetailed() })
	slices.SortStableFunc(detailed, func(a, b pair) int {
		return cmp.Compare(slices.Index(reconcile.Statuses, b.Tone()), slices.Index(reconcile.Statuses, a.Tone()))
	})
	return detailed
}

// Agreeing returns the pairs for which one line is enough.
func (r report) Agreeing() []pair { return slices.DeleteFunc(slices.Clone(r.Pairs), pair.isDetailed) }

// figure is a column of the overview.
type figure struct {
	Title string
	// Total is the sum over all the pairs.
	Total int64
	// Kind is set for a count of differing rows.
	Kind reconcile.Drift
	of   func(pair) int64
}

// Of returns the figure for one pair.
func (f figure) Of(p pair) int64 { return f.of(p) }

// Overview returns the figures of a table of the pairs. It has those of writes only where there are any.
func (r report) Overview() (figures []figure) {
	add := func(always bool, title string, kind reconcile.Drift, of func(pair) int64) {
		f := figure{Title: title, Kind: kind, of: of}
		for _, p := range r.Pairs {
			f.Total += of(p)
		}
		if always || f.Total > 0 {
			figures = append(figures, f)
		}
	}
	add(true, "source", 0, func(p pair) int64 { return p.Counts.Source })
	add(true, "target", 0, func(p pair) int64 { return p.Counts.Target })
	add(true, "changed", reconcile.Changed, func(p pair) int64 { return p.Counts.Changed })
	add(true, "missing", reconcile.Missing, func(p pair) int64 { return p.Counts.Missing })
	add(true, "extra", reconcile.Extra, func(p pair) int64 { return p.Counts.Extra })
	add(false, "in flight", 0, func(p pair) int64 { return p.Counts.InFlight })
	add(false, "accepted", 0, func(p pair) int64 { return p.Counts.Accepted })
	audited := len(figures)
	for i := range writeWords {
		add(false, writeWords[i], 0, func(p pair) int64 { return writeCounts(p.Writes)[i] })
	}
	for i := range plannedWords {
		add(false, plannedWords[i], 0, func(p pair) int64 { return writeCounts(p.planned())[i] })
	}
	if len(figures) > audited {
		add(true, "remain", 0, func(p pair) int64 { return p.remaining().Total() })
	}
	return figures
}

// AgreeingTitle heads the list of [report.Agreeing].
func (r report) AgreeingTitle() string {
	return countOf(int64(len(r.Agreeing())), "pair") + " with no difference"
}

func agreeingList(pairs []pair) list {
	l := list{Header: []string{"pair", "rows", "compared", "verdict"}}
	for _, p := range pairs {
		compared := matchedBy(p.Key) + "; " + p.comparedColumns()
		l.Rows = append(l.Rows, []string{
			statusMarks[p.Tone()].text + " " + p.Title, humanize.Comma(p.Counts.Source), compared, p.Verdict(),
		})
	}
	return l
}
