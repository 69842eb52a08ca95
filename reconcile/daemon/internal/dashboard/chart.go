package dashboard

import (
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// chart is drift over time, as a stacked bar for each run. Lengths are percentages of the plot.
type chart struct {
	// Top is the number of rows at full height.
	Top int64
	// Compared is set if any of the runs has counted rows, and Drifted if any has left drift.
	Compared, Drifted bool
	// Table is set in the chart of one pair.
	Table string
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
	wording.NamedCount
	Y, Height float64
}

// newChart takes runs newest first, and draws the newest at the right.
func newChart(runs []history.Run, table string) chart {
	const (
		filled = 0.72 // of a run's slot
		// leastHeight keeps one row visible beside a million.
		leastHeight = 2.0
	)
	slot := 100 / float64(max(len(runs), pageRuns))
	c := chart{Width: slot * filled, Table: table}
	for _, run := range runs {
		c.Top = max(c.Top, run.RowsLeft().Total()+run.Writes.Written())
		c.Since, c.Compared, c.Drifted = run.Started, c.Compared || run.Compared(), c.Drifted || run.Remaining > 0
	}
	for age, run := range slices.Backward(runs) {
		b := bar{Run: run, X: 100 - float64(age)*slot - c.Width}
		y, repaired := 100.0, wording.NamedCount{Kind: "repaired", Rows: run.Writes.Written()}
		for _, drift := range append(wording.DriftCounts(run.RowsLeft()), repaired) {
			if drift.Rows > 0 {
				height := max(100*float64(drift.Rows)/float64(c.Top), leastHeight)
				y -= height
				b.Segments = append(b.Segments, segment{drift, y, height})
			}
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

// stripPart is some runs in a row that have the same colour. X and Width count runs.
type stripPart struct {
	Tone     reconcile.Status
	X, Width int
}

// newStrip takes runs newest first, and puts the newest at the right.
func newStrip(runs []history.Run) (parts []stripPart) {
	for age, run := range runs {
		if age == 0 || run.Tone() != runs[age-1].Tone() {
			parts = append(parts, stripPart{Tone: run.Tone(), X: stripRuns - age})
		}
		parts[len(parts)-1].X--
		parts[len(parts)-1].Width++
	}
	return parts
}
