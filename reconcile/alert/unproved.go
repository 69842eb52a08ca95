package alert

import (
	"maps"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
)

// unprovedRuns is the number of runs in a row for which a key may be in flight before that is announced.
const unprovedRuns = 3

// inFlightMemory follows the keys that are in flight from run to run. It is part of [memory].
type inFlightMemory struct {
	// Runs has, for each pair and each hash of a key, the number of runs in a row that found the key in flight.
	Runs map[string]map[uint32]int `json:"runs,omitempty"`
	// Drifted has, for each pair, the hashes of keys that were drift and have been in flight ever since, if at all.
	Drifted map[string][]uint32 `json:"drifted,omitempty"`
	// Told names the pairs with such a key that the destination knows of.
	Told []string `json:"told,omitempty"`
}

// after returns the state after a run, and whether a pair has a key that is newly unproved.
func (s inFlightMemory) after(run Run) (next inFlightMemory, announce bool) {
	next.Runs, next.Drifted = map[string]map[uint32]int{}, map[string][]uint32{}
	for _, pair := range run.Pairs {
		if drifted := union(run.Keys[pair.Name].Drift, s.unprovedDrift(run, pair)); len(drifted) > 0 {
			next.Drifted[pair.Name] = drifted
		}
		runs := map[uint32]int{}
		if pair.Status == reconcile.StatusError || pair.Unfinished {
			maps.Copy(runs, s.Runs[pair.Name])
		}
		for _, key := range run.Keys[pair.Name].InFlight {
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

// unprovedDrift returns the keys of a pair that were drift, and that a run has not proved equal or different.
func (s inFlightMemory) unprovedDrift(run Run, pair reconcile.Summary) []uint32 {
	keys := slices.Clone(s.Drifted[pair.Name])
	if pair.Status == reconcile.StatusError {
		return keys
	}
	return slices.DeleteFunc(keys, func(key uint32) bool { return !slices.Contains(run.Keys[pair.Name].InFlight, key) })
}
