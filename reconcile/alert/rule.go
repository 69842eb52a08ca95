package alert

import (
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// Rule says when a job alerts, and whom. Errors and schema drift always alert.
type Rule struct {
	To []Destination
	// Above is the amount of drift, over all pairs and after any writes, up to which no alert is sent.
	Above int64
	// AbovePercent, if set, replaces Above. It is a share of each pair's own rows, so that a large table cannot hide
	// the loss of a small one.
	AbovePercent float64
	// Repeat is how long after an alert a lasting problem is announced again. 0 is never.
	Repeat time.Duration
}

// Allowed returns the number of differing rows that the rule lets pass in a table of some size.
func (r Rule) Allowed(counts reconcile.Counts) float64 {
	if r.AbovePercent > 0 {
		return r.AbovePercent * float64(max(counts.Source, counts.Target)) / 100
	}
	return float64(r.Above)
}

// Exceeded reports whether the drift that a run left calls for an alert.
func (r Rule) Exceeded(pairs []reconcile.Summary) bool { return len(r.drifting(pairs)) > 0 }

// drifting returns the pairs whose drift calls for an alert.
func (r Rule) drifting(pairs []reconcile.Summary) []reconcile.Summary {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(pair reconcile.Summary) bool {
		return pair.Status == reconcile.StatusError || pair.Remaining == 0
	})
	var total int64
	for _, pair := range pairs {
		total += pair.Remaining
	}
	return slices.DeleteFunc(pairs, func(pair reconcile.Summary) bool {
		amount := total
		if r.AbovePercent > 0 {
			amount = pair.Remaining
		}
		return float64(amount) <= r.Allowed(pair.Counts) && countedDrift(pair).Schema == 0
	})
}

// countedDrift divides a pair's [reconcile.Summary.Remaining] by kind.
func countedDrift(pair reconcile.Summary) reconcile.Amounts {
	left := pair.RowsCounted()
	left.InFlight = pair.Counts.InFlight - pair.NotCounted.InFlight
	if pair.Comparison == nil {
		left.Schema = max(pair.Remaining-left.Missing-left.Changed-left.Extra-left.InFlight, 0)
	}
	return left
}
