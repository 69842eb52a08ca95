package alert

import (
	"maps"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
)

// unprovedRuns is the number of runs in a row for which a key may be in flight before that is announced.
const unprovedRuns = 3

// inFlightState follows the keys that are in flight from run to run. It is part of [alertState].
type inFlightState struct {
	// Runs has, for each pair and each hash of a key, the number of runs in a row that found the key in flight.
	Runs map[string]map[uint32]int `json:"runs,omitempty"`
	// Told names the pairs with such a key that the destination knows of.
	Told []string `json:"told,omitempty"`
}

// after returns the state after a run, and whether a pair has a key that is newly unproved.
func (s inFlightState) after(run Run) (next inFlightState, announce bool) {
	next.Runs = map[string]map[uint32]int{}
	for _, pair := range run.Pairs {
		runs := map[uint32]int{}
		if pair.Status == reconcile.StatusError || pair.Unfinished {
			maps.Copy(runs, s.Runs[pair.Name])
		}
		for _, key := range run.InFlight[pair.Name] {
			runs[key] = s.Runs[pair.Name][key] + 1
		}
		if len(runs) == 0 {
			continue
		}
		next.Runs[pair.Name] = runs
		if slices.Max(slices.Collect(maps.Values(runs))) >= unprovedRuns {
			next.Told = append(next.Told, pair.Name)
		}
	}
	return next, !containsAll(s.Told, next.Told)
}
