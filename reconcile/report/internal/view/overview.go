package view

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// NeedsAttention reports whether there is more to say of a pair than that it is equal.
func (p Pair) NeedsAttention() bool {
	return p.Tone() != reconcile.StatusEqual || len(p.AllWarnings()) > 0 || p.Counts.Accepted > 0
}

func (p Pair) isDetailed() bool { return p.NeedsAttention() || p.Comparison != nil || p.ListsRows() }

// Detailed returns the pairs that are shown in full: the failed ones, then those with drift, then the others.
func (r Report) Detailed() []Pair {
	detailed := slices.DeleteFunc(slices.Clone(r.Pairs), func(p Pair) bool { return !p.isDetailed() })
	slices.SortStableFunc(detailed, func(a, b Pair) int {
		return cmp.Compare(slices.Index(reconcile.Statuses, b.Tone()), slices.Index(reconcile.Statuses, a.Tone()))
	})
	return detailed
}

// Agreeing returns the pairs for which one line is enough.
func (r Report) Agreeing() []Pair { return slices.DeleteFunc(slices.Clone(r.Pairs), Pair.isDetailed) }

// Figure is a column of the overview.
type Figure struct {
	Title string
	// Total is the sum over all the pairs.
	Total int64
	// Kind is set for a count of differing rows.
	Kind reconcile.Drift
	of   func(Pair) int64
}

// Of returns the figure for one pair.
func (f Figure) Of(p Pair) int64 { return f.of(p) }

// Covers reports whether the figure is known for a pair.
func (f Figure) Covers(p Pair) bool {
	return p.Compared() && (f.Kind != reconcile.Changed || p.ShowsChanged())
}

// Overview returns the figures of a table of the pairs. It has those of writes only where there are any.
func (r Report) Overview() (figures []Figure) {
	add := func(always bool, title string, kind reconcile.Drift, of func(Pair) int64) {
		f := Figure{Title: title, Kind: kind, of: of}
		for _, p := range r.Pairs {
			f.Total += of(p)
		}
		if always || f.Total > 0 {
			figures = append(figures, f)
		}
	}
	add(true, "source", 0, func(p Pair) int64 { return p.Counts.Source })
	add(true, "target", 0, func(p Pair) int64 { return p.Counts.Target })
	add(slices.ContainsFunc(r.Pairs, Pair.ShowsChanged), "changed", reconcile.Changed,
		func(p Pair) int64 { return p.Counts.Changed })
	add(true, "missing", reconcile.Missing, func(p Pair) int64 { return p.Counts.Missing })
	add(true, "extra", reconcile.Extra, func(p Pair) int64 { return p.Counts.Extra })
	add(false, "in flight", 0, func(p Pair) int64 { return p.Counts.InFlight })
	add(false, "accepted", 0, func(p Pair) int64 { return p.Counts.Accepted })
	audited := len(figures)
	for i := range writeWords {
		add(false, writeWords[i], 0, func(p Pair) int64 { return wording.WriteCounts(p.Writes)[i].Rows })
	}
	for i := range plannedWords {
		add(false, plannedWords[i], 0, func(p Pair) int64 { return wording.WriteCounts(p.planned())[i].Rows })
	}
	if len(figures) > audited {
		add(true, "remain", 0, func(p Pair) int64 { return p.remaining().Total() })
	}
	return figures
}

// AgreeingTitle heads the list of [Report.Agreeing].
func (r Report) AgreeingTitle() string {
	return wording.Count(int64(len(r.Agreeing())), "pair") + " with no difference"
}

// AgreeingList gives a line to each pair of [Report.Agreeing].
func AgreeingList(pairs []Pair) List {
	l := List{Header: []string{"pair", "rows", "compared", "verdict"}}
	for _, p := range pairs {
		compared := wording.MatchedBy(p.Key) + "; " + p.ComparedColumns()
		l.Rows = append(l.Rows, []string{
			Mark(p.Tone()) + " " + p.Title, humanize.Comma(p.Counts.Source), compared, p.Verdict(),
		})
	}
	return l
}
