package view

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
)

// sourceList has a line for each of a pair's several sources. It leaves out the rarer counts where no source has any.
func (p Pair) sourceList() List {
	type counts = reconcile.SourceCounts
	sources := p.Sources
	l := List{Title: "By source", Header: []string{"source"}}
	for _, s := range sources {
		l.Rows = append(l.Rows, []string{s.Name})
	}
	add := func(title string, shown bool, of func(counts) int64) {
		shown = shown || slices.ContainsFunc(sources, func(s counts) bool { return of(s) > 0 })
		if !shown {
			return
		}
		l.Header = append(l.Header, title)
		for i, s := range sources {
			l.Rows[i] = append(l.Rows[i], humanize.Comma(of(s)))
		}
	}
	if len(sources) > 0 && sources[0].Rows != nil {
		add("rows", true, func(s counts) int64 { return *s.Rows })
	}
	add("changed", p.ShowsChanged(), func(s counts) int64 { return s.Changed })
	add("missing", true, func(s counts) int64 { return s.Missing })
	add("extra", false, func(s counts) int64 { return s.Extra })
	add("repeated keys", false, func(s counts) int64 { return s.DuplicateKeys })
	return l
}
