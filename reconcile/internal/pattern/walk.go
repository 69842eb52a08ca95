package pattern

import (
	"bytes"
	"slices"
	"sort"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Interval is the sort keys from From up to, but without, To. A nil bound is open.
type Interval struct{ From, To []byte }

// Between returns the interval from one sort key to another, with both.
func Between(first, last []byte) Interval {
	return Interval{bytes.Clone(first), append(slices.Clip(last), 0)}
}

func (i Interval) endsAfter(key []byte) bool { return i.To == nil || bytes.Compare(i.To, key) > 0 }

// Walk follows one goroutine through the keys of its joins, and tells an [Order] of the runs of missing or extra
// rows and of the intervals between them.
type Walk struct {
	order *Order
	// located counts the equal rows that were seen, or that lie in the intervals given to Skip.
	located int64
	skipped []Interval

	// ahead has the intervals that may hold unseen keys of the present join, from the latest key on.
	ahead []Interval
	// The keys since the last span that was passed on are some of any kind, from otherFirst to otherLast, and then
	// those of run. Until the run is passed on, its To is its last key.
	otherFirst, otherLast []byte
	run                   span
	// atStart is set while run may continue one of another join.
	atStart bool
	// kept counts the runs that were passed on. The more there are, the longer the next must be.
	kept int
}

// NewWalk returns a walk for one goroutine, which must close it.
func (o *Order) NewWalk() *Walk { return &Walk{order: o, atStart: true} }

// Skip notes equal rows that will reach no join, and intervals that hold all their keys. Intervals come in ascending
// order, and before the joins of the keys around them.
func (w *Walk) Skip(rows int64, intervals ...Interval) {
	const held = 4096
	if len(w.skipped) > 2*held {
		w.passOnSkipped(len(w.skipped) - held)
	}
	w.located += rows
	for _, next := range intervals {
		if last := len(w.skipped) - 1; last >= 0 && next.From != nil && bytes.Equal(w.skipped[last].To, next.From) {
			w.skipped[last].To = next.To
		} else {
			w.skipped = append(w.skipped, next)
		}
	}
}

func (w *Walk) passOnSkipped(count int) {
	for _, interval := range w.skipped[:count] {
		w.order.add(span{Interval: interval})
	}
	w.skipped = slices.Delete(w.skipped, 0, count)
}

// Unseen returns the intervals in which the next join may lack keys, given the number of equal rows that this walk's
// goroutine has counted. If it cannot account for them all, that is anywhere.
func (w *Walk) Unseen(equal int64) []Interval {
	if w.located < equal {
		return []Interval{{}}
	}
	return w.skipped
}

// Begin starts a join, whose keys come in ascending order.
func (w *Walk) Begin(unseen []Interval) {
	w.end()
	w.ahead = unseen
}

// Shared takes a key that both sides have, and the number of its rows that are equal.
func (w *Walk) Shared(key []byte, equal int64) {
	if len(w.order.key) == 0 {
		return
	}
	w.located += equal
	if w.run.keys > 0 {
		w.endRun()
	}
	w.atStart = false
	w.addOther(key, key)
}

func (w *Walk) addOther(first, last []byte) {
	if len(w.otherFirst) == 0 {
		w.otherFirst = append(w.otherFirst, first...)
	}
	w.otherLast = append(w.otherLast[:0], last...)
}

// OneSided takes a row of a key that only one side has.
func (w *Walk) OneSided(key []byte, status drift.Kind, row value.Cells) {
	r := &w.run
	if len(w.order.key) == 0 {
		return
	}
	if r.keys > 0 && bytes.Equal(key, r.To) {
		r.rows++
		return
	}
	if r.keys > 0 && (r.status != status || w.passesUnseen(key) && !follows(r.last, row.At(w.order.key[0]))) {
		w.endRun()
	}
	r.To, r.last = append(r.To[:0], key...), row.Pick(r.last[:0], w.order.key)
	if r.keys == 0 {
		r.status, r.From, r.first = status, append(r.From[:0], key...), append(r.first[:0], r.last...)
	}
	r.keys, r.rows = r.keys+1, r.rows+1
}

// passesUnseen reports whether an unseen key may lie between the run's last key and the given one.
func (w *Walk) passesUnseen(key []byte) bool {
	if len(w.ahead) > 0 && !w.ahead[0].endsAfter(w.run.To) {
		w.ahead = w.ahead[sort.Search(len(w.ahead), func(i int) bool { return w.ahead[i].endsAfter(w.run.To) }):]
	}
	return len(w.ahead) > 0 && bytes.Compare(w.ahead[0].From, key) <= 0
}

// endRun passes the run on, unless it is too short to matter.
func (w *Walk) endRun() {
	const runsPerDoubling = 256
	if w.atStart || w.run.keys >= minRows<<(w.kept/runsPerDoubling) {
		if !w.atStart {
			w.kept++
		}
		w.end()
	} else {
		w.addOther(w.run.From, w.run.To)
		w.run.keys, w.run.rows = 0, 0
	}
	w.atStart = false
}

// end passes on all the keys so far.
func (w *Walk) end() {
	if len(w.otherFirst) > 0 {
		w.order.add(span{Interval: Between(w.otherFirst, w.otherLast)})
	}
	if w.run.keys > 0 {
		w.run.Interval = Between(w.run.From, w.run.To)
		w.order.add(w.run)
	}
	w.otherFirst, w.run, w.atStart = w.otherFirst[:0], span{}, true
}

// Close passes on all that the walk still holds.
func (w *Walk) Close() {
	w.end()
	w.passOnSkipped(len(w.skipped))
	w.order.mu.Lock()
	defer w.order.mu.Unlock()
	w.order.located += w.located
}
