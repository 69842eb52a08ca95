package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/value"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// List is a small table of text under a title, which text, HTML and Markdown each print in their own way.
type List struct {
	Title string
	// Header may be empty.
	Header []string
	Rows   [][]string
	// Whole is set for a list of one column that text does not cut short.
	Whole bool
}

// WithRows returns those of some lists that are not empty.
func WithRows(lists ...List) []List {
	return slices.DeleteFunc(lists, func(l List) bool { return len(l.Rows) == 0 })
}

// IsNumber reports whether a cell of a list is aligned as a number.
func IsNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789,") == "" }

// Rejected returns a list of the reasons for which rows were rejected, with the keys of some of the rows.
func (p Pair) Rejected() []List {
	const few = 3
	rejected := List{Title: "Rejected rows"}
	if p.Planned != nil {
		rejected.Title = "Rows to reject"
	}
	for _, group := range p.RejectionGroups {
		var keys []string
		for _, rejection := range group.First {
			keys = append(keys, spellKey(p.NamesAt(p.IdentifyingColumns()), rejection.Key))
			if group.Rows <= few {
				rejected.Rows = append(rejected.Rows, []string{keys[len(keys)-1] + ": " + rejection.Reason})
			}
		}
		if group.Rows > few {
			examples := strings.Join(keys, ", ")
			if more := group.Rows - int64(len(keys)); more > 0 {
				examples += " and " + humanize.Comma(more) + " more"
			}
			line := wording.Count(group.Rows, "row") + ": " + group.Reason + "\n  " + examples
			rejected.Rows = append(rejected.Rows, []string{line})
		}
	}
	return WithRows(rejected)
}

func spellKey(names []string, key value.Cells) string {
	var parts []string
	for i, v := range key.All() {
		parts = append(parts, names[i]+"="+display.Key(v, CellWidth))
	}
	return strings.Join(parts, " ")
}

// Figures returns the lists on the result of a compare job, or else on several sources.
func (p Pair) Figures() []List {
	if p.Comparison == nil {
		return WithRows(p.sourceList())
	}
	conflicts := List{Title: "Conflicts", Header: []string{"key", "field", "selected", "passed over"}}
	for _, c := range p.Conflicts {
		var offers []string
		for _, offer := range c.Offers {
			offers = append(offers, offer.Dataset+": "+display.Value(offer.Value, CellWidth))
		}
		conflicts.Rows = append(conflicts.Rows,
			[]string{spellKey(p.Comparison.Key, c.Key), c.Field, offers[0], strings.Join(offers[1:], ", ")})
	}
	var all int64
	for _, n := range p.Comparison.Stats.ConflictsByField {
		all += n
	}
	if listed := int64(len(p.Conflicts)); listed < all {
		conflicts.Title = fmt.Sprintf("%s of %s", humanize.Comma(listed), wording.Count(all, "conflict"))
	}
	return append(ComparisonLists(*p.Comparison), WithRows(conflicts)...)
}

// ComparisonLists returns the figures of a compare job. The first list, of the datasets, has no title.
func ComparisonLists(c reconcile.Comparison) []List {
	s := c.Stats
	var datasets List
	for _, name := range c.Datasets {
		var notes []string
		if n, ranked := s.SelectedBySource[name]; ranked {
			notes = append(notes, humanize.Comma(n)+" ranked highest")
		}
		if n := s.SkippedBySource[name]; n > 0 {
			notes = append(notes, humanize.Comma(n)+" more had no key")
		}
		datasets.Rows = append(datasets.Rows,
			[]string{name, wording.Count(s.RecordsBySource[name], "record"), strings.Join(notes, ", ")})
	}
	keys := map[string]int64{"matching": s.Matching}
	maps.Copy(keys, s.KeysByStatus)
	if s.KeysByStatus == nil {
		keys = map[string]int64{"in every dataset": s.Matching, "in some": s.Differing}
	}
	return WithRows(datasets, countList("Keys", keys), countList("Changes by field", s.ChangesByField),
		countList("Changes by type", s.ChangesByType), countList("Conflicts by field", s.ConflictsByField))
}

// countList lists counts, the greatest first.
func countList(title string, counts map[string]int64) List {
	l := List{Title: title}
	greatestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(counts), greatestFirst) {
		l.Rows = append(l.Rows, []string{name, humanize.Comma(counts[name])})
	}
	return l
}
