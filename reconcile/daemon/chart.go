package daemon

import (
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/history"
)

// chart is drift over time, as a stacked bar for each run. Lengths are percentages of the plot.
type chart struct {
	// Top is the number of rows at full height.
	Top   int64
	Since time.Time
	Width float64
	Bars  []bar
}

type bar struct {
	history.Run
	X        float64
	Segments []segment
}

type segment struct {
	Kind      string
	Y, Height float64
}

// newChart takes runs newest first, and draws the newest at the right.
func newChart(runs []history.Run) chart {
	const (
		filled = 0.72 // of a run's slot
		// leastHeight keeps one row visible beside a million.
		leastHeight = 2.0
	)
	slot := 100 / float64(max(len(runs), cardRuns))
	c := chart{Width: slot * filled}
	for _, run := range runs {
		c.Top = max(c.Top, run.Counts.Missing+run.Counts.Changed+run.Counts.Extra)
		c.Since = run.Started
	}
	for age, run := range slices.Backward(runs) {
		b := bar{Run: run, X: 100 - float64(age)*slot - c.Width}
		y := 100.0
		for _, drift := range driftCounts(run.Counts) {
			if drift.Rows > 0 {
				height := max(100*float64(drift.Rows)/float64(c.Top), leastHeight)
				y -= height
				b.Segments = append(b.Segments, segment{drift.Kind, y, height})
			}
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}
