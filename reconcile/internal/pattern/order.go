package pattern

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// maxOrderBytes bounds the spans of one pair. Past it nothing is claimed of the order.
const maxOrderBytes = 16 << 20

// Order is where a pair's missing and extra rows lie among its other keys. Most strategies count equal rows without
// seeing them, so a run is claimed only where no such row can lie within it.
type Order struct {
	mapping *mapping.Mapping
	// key holds the positions of the key's columns.
	key []int

	mu    sync.Mutex
	spans []span
	bytes int
	// located counts the equal rows that the spans are known to cover.
	located int64
}

// span is a run of keys that only one side has, or else an interval that holds keys of any kind.
type span struct {
	Interval
	// status is [drift.Missing] or [drift.Extra] for a run. The other fields are set only then.
	status      drift.Kind
	keys, rows  int64
	first, last value.Cells
	// mayBeAtEnd is set for a run on one side of which no other key was seen, though one may lie there.
	mayBeAtEnd bool
}

// NewOrder returns an order that knows no key yet.
func NewOrder(m *mapping.Mapping) *Order { return &Order{mapping: m, key: m.Key} }

func (o *Order) add(s span) {
	const spanBytes = 160
	o.mu.Lock()
	defer o.mu.Unlock()
	o.bytes += spanBytes + len(s.From) + len(s.To) + len(s.first) + len(s.last)
	if o.bytes > maxOrderBytes {
		o.spans = nil
	} else if len(o.key) > 0 {
		o.spans = append(o.spans, s)
	}
}

// Restart forgets the runs, for a walk that is to find them afresh among the keys that still differ. It returns the
// intervals in which that walk lacks keys, given the number of equal rows.
func (o *Order) Restart(equal int64) []Interval {
	o.spans = slices.DeleteFunc(o.spans, func(s span) bool { return s.status != 0 })
	if o.located < equal {
		return []Interval{{}}
	}
	return o.besides(drift.Missing)
}

// besides returns, in order and without overlap, the intervals of all spans but the runs of one status.
func (o *Order) besides(status drift.Kind) (merged []Interval) {
	slices.SortFunc(o.spans, func(a, b span) int { return bytes.Compare(a.From, b.From) })
	for _, s := range o.spans {
		switch last := len(merged) - 1; {
		case s.status == status:
		case last < 0 || !merged[last].endsAfter(s.From):
			merged = append(merged, s.Interval)
		case merged[last].To != nil && s.endsAfter(merged[last].To):
			merged[last].To = s.To
		}
	}
	return merged
}

// integerKey returns the value of a key that is one whole number.
func integerKey(key value.Cells) (int64, bool) {
	v, rest := key.Next()
	n, ok := integer(v)
	return n, ok && len(rest) == 0
}

func integer(v value.Value) (int64, bool) {
	d, ok := parseDecimal(v.Bytes)
	return d.digits, ok && v.Kind == value.Number && d.scale == 0
}

// follows reports whether a key is one whole number, and next is the one after it.
func follows(key value.Cells, next value.Value) bool {
	a, okA := integerKey(key)
	b, okB := integer(next)
	return okA && okB && b == a+1
}

// consecutive reports whether a run has every whole number from its first key to its last.
func (s span) consecutive() bool {
	first, okFirst := integerKey(s.first)
	last, okLast := integerKey(s.last)
	return okFirst && okLast && last-first+1 == s.keys
}

// Patterns returns the tails, heads and gaps. Every walk must be closed.
func (o *Order) Patterns(counts drift.Counts, spelling option.Spelling) (found []Found) {
	for _, status := range []drift.Kind{drift.Missing, drift.Extra} {
		total := counts.Missing
		if status == drift.Extra {
			total = counts.Extra
		}
		if total == 0 {
			continue
		}
		places := o.places(status, o.located >= counts.Equal)
		for _, kind := range []drift.PatternKind{drift.Tail, drift.Head, drift.Gap} {
			// Rows that are lost at random form short runs too.
			runs := slices.DeleteFunc(places[kind], func(run span) bool {
				const long = 100
				if kind == drift.Gap {
					return run.keys < minRows || run.rows < long && 10*run.rows < total
				}
				return run.rows < long && 10*run.rows < total || run.rows < minRows && (run.rows < total || total == 1)
			})
			if len(runs) > 0 {
				found = append(found, o.word(kind, runs, spelling))
			}
		}
	}
	return found
}

// places returns the runs of one status that are proved to hold no other key, by where they lie. allLocated is set
// if the spans cover every key.
func (o *Order) places(status drift.Kind, allLocated bool) map[drift.PatternKind][]span {
	others := o.besides(status)
	unbroken := func(run span) bool {
		next := sort.Search(len(others), func(i int) bool { return others[i].endsAfter(run.From) })
		return run.consecutive() || allLocated && (next == len(others) || !run.endsAfter(others[next].From))
	}
	runs := o.runs(status, unbroken)
	places := map[drift.PatternKind][]span{}
	for i, run := range runs {
		if len(others) == 0 && allLocated || !unbroken(run) {
			continue
		}
		first := i == 0 && (len(others) == 0 || bytes.Compare(run.From, others[0].From) <= 0)
		last := i == len(runs)-1 && (len(others) == 0 || !others[len(others)-1].endsAfter(run.To))
		switch {
		case !first && !last, !allLocated:
			run.mayBeAtEnd = first || last
			places[drift.Gap] = append(places[drift.Gap], run)
		case !first:
			places[drift.Tail] = []span{run}
		case !last:
			places[drift.Head] = []span{run}
		}
	}
	return places
}

// runs returns the runs of one status in order, with those joined that are unbroken together.
func (o *Order) runs(status drift.Kind, unbroken func(span) bool) (runs []span) {
	for _, s := range o.spans {
		if s.status != status {
			continue
		}
		if last := len(runs) - 1; last >= 0 {
			both := runs[last]
			both.keys, both.rows = both.keys+s.keys, both.rows+s.rows
			if s.endsAfter(both.To) {
				both.To, both.last = s.To, s.last
			}
			if unbroken(both) {
				runs[last] = both
				continue
			}
		}
		runs = append(runs, s)
	}
	return runs
}

// orderCauses has the likely cause of each pattern, and the option that would allow it.
var orderCauses = map[drift.Kind]map[drift.PatternKind]string{
	drift.Missing: {
		drift.Tail: "likely a copy that stopped or is behind; --settle waits for one that is behind",
		drift.Head: "likely old rows that the target purged or never got; --since or --where would allow it",
		drift.Gap:  "likely a batch that was skipped or deleted; --where would allow it",
	},
	drift.Extra: {
		drift.Tail: "likely writes to the target, or a source that is behind; --fail-on would allow it",
		drift.Head: "likely old rows that the source purged; --since or --fail-on would allow it",
		drift.Gap:  "likely a bulk delete that did not reach the target; --fail-on would allow it",
	},
}

func (o *Order) word(kind drift.PatternKind, runs []span, spelling option.Spelling) Found {
	longest := slices.MaxFunc(runs, func(a, b span) int { return int(a.rows - b.rows) })
	lacking := mapping.SideNames[mapping.Target]
	if longest.status == drift.Extra {
		lacking = mapping.SideNames[mapping.Source]
	}
	fact := longest.status.String()
	switch {
	case kind == drift.Tail:
		fact += " after the " + lacking + "'s last key"
	case kind == drift.Head:
		fact += " before the " + lacking + "'s first key"
	case len(runs) == 1:
		fact += " in one unbroken run of keys"
	default:
		fact += fmt.Sprintf(" in %s unbroken runs of keys, the longest of %s rows",
			humanize.Comma(int64(len(runs))), humanize.Comma(longest.rows))
	}
	cause := ", " + spelling.Text(orderCauses[longest.status][kind])
	if longest.mayBeAtEnd {
		cause = ", perhaps at an end of the table" + cause
	}
	found := Found{Pattern: drift.Pattern{
		Kind: kind, Column: strings.Join(o.mapping.KeyNames(), ","), Detail: fact + cause,
	}}
	for _, run := range runs {
		found.Rows += run.rows
	}
	if !o.mapping.MasksKey() {
		fact += " (" + spellKey(longest.first) + " to " + spellKey(longest.last) + ")"
	}
	found.DetailWithValues = fact + cause
	return found
}

func spellKey(key value.Cells) string {
	var parts []string
	for _, v := range key.All() {
		parts = append(parts, newExcerpt(v).String())
	}
	return strings.Join(parts, "/")
}
