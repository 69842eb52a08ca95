package wording

import (
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
)

// The groups in which a report on many pairs counts them.
const (
	groupEqual      = "equal"
	groupRecent     = "equal in the recent rows"
	groupChanged    = "equal in the changed rows"
	groupKeys       = "with matching keys"
	groupInFlight   = "with rows in flight"
	groupAccepted   = "with accepted differences"
	groupUnfinished = "unfinished"
	groupNoRows     = "with no row compared"
	groupRepaired   = "repaired"
	groupNotCounted = "with " + DriftNotCounted
	groupDrift      = "with drift"
	groupFailed     = "failed"
)

var tallyGroups = []string{
	groupEqual, groupRecent, groupChanged, groupKeys, groupNoRows, groupAccepted, groupRepaired, groupInFlight,
	groupUnfinished, groupNotCounted, groupDrift, groupFailed,
}

func tallyGroup(s reconcile.Summary) string {
	switch {
	case s.Status == reconcile.StatusError:
		return groupFailed
	case s.Status == reconcile.StatusDrift:
		return groupDrift
	case s.Unfinished:
		return groupUnfinished
	case uncountedDrift(s) > 0:
		return groupNotCounted
	case s.Counts.InFlight > 0:
		return groupInFlight
	case s.Status == reconcile.StatusRepaired:
		return groupRepaired
	case s.Counts.Accepted > 0:
		return groupAccepted
	case comparedNothing(s):
		return groupNoRows
	case s.Since != nil:
		return groupRecent
	case s.ChangeColumn != "":
		return groupChanged
	case s.Scope == reconcile.ScopeKeys:
		return groupKeys
	}
	return groupEqual
}

// Tally counts some pairs by their verdicts.
func Tally(pairs []reconcile.Summary) string {
	groups := map[string]int{}
	for _, s := range pairs {
		groups[tallyGroup(s)]++
	}
	var parts []string
	for _, group := range tallyGroups {
		if n := groups[group]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", group))
		}
	}
	return Count(int64(len(pairs)), "pair") + ": " + strings.Join(parts, ", ")
}
