package main

import (
	"testing"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

func TestProgressLine(t *testing.T) {
	for want, progress := range map[string]reconcile.Progress{
		"opening… 2s":                   {},
		"writing paused (lock): by 7":   {Phase: "writing", Done: 5, Paused: "lock", PauseDetail: "by 7"},
		"settling… 2s":                  {Phase: "settling", Total: 5},
		"comparing  3,000 rows  1.5k/s": {Phase: "comparing", Done: 3000},
		"writing █████░░░░░░░░░░░░░░░  25%  1,000,000 rows  500k/s  6s left": {Phase: "writing", Done: 1e6, Total: 4e6},
	} {
		got := progressLine(progress, 2*time.Second)
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
