package wording

import (
	"strings"

	"github.com/reconcile/reconcile/reconcile"
)

// Note returns one short line on what a run's status does not show, such as that rows were filtered. It holds no
// table or column names, and is empty if there is nothing to say.
func Note(result *reconcile.Result) string {
	var parts []string
	note := func(words string, holds func(reconcile.Summary) bool) {
		var n int
		for _, p := range result.Pairs {
			if holds(p.Summary) {
				n++
			}
		}
		if n == len(result.Pairs) && n > 0 {
			parts = append(parts, words)
		} else if n > 0 {
			parts = append(parts, words+" in "+Count(int64(n), "pair"))
		}
	}
	note(DriftNotCounted, func(s reconcile.Summary) bool { return uncountedDrift(s) > 0 })
	note("rows in flight", func(s reconcile.Summary) bool { return s.Counts.InFlight > 0 })
	note("unfinished", func(s reconcile.Summary) bool { return s.Unfinished })
	note("incremental", func(s reconcile.Summary) bool { return s.Scope == reconcile.ScopeIncremental })
	note("only keys", func(s reconcile.Summary) bool { return s.Scope == reconcile.ScopeKeys })
	note("drift after the writes", func(s reconcile.Summary) bool {
		return s.CountsAfter != nil && s.CountsAfter.Differing().Total() > 0
	})
	note(noRowCompared, comparedNothing)
	note("only recent rows", func(s reconcile.Summary) bool { return s.Since != nil })
	note("rows filtered", func(s reconcile.Summary) bool { return len(s.LeftOut.Filtered) > 0 })
	note("columns left out", func(s reconcile.Summary) bool { return len(s.LeftOut.Columns) > 0 })
	if len(result.LeftOut) > 0 {
		parts = append(parts, "views or tables left out")
	}
	return strings.Join(parts, "; ")
}
