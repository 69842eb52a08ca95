package main

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/report"
)

const (
	redrawEvery = 200 * time.Millisecond
	barCells    = 20
	eraseLine   = "\r\x1b[K"
)

// showProgress keeps a bar on standard error, if that is a terminal, until stop is called.
func (a *app) showProgress(label string, meter *reconcile.Meter) (stop func()) {
	if !isTerminal(a.stderr) {
		return func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer fmt.Fprint(a.stderr, eraseLine)
		phase, began := "", time.Now()
		for tick := time.Tick(redrawEvery); ; {
			select {
			case <-done:
				return
			case now := <-tick:
				progress := meter.Read()
				if progress.Phase != phase {
					phase, began = progress.Phase, now.Add(-redrawEvery)
				}
				line := strings.TrimSpace(report.Harmless(label) + " " + progressLine(progress, now.Sub(began)))
				fmt.Fprint(a.stderr, eraseLine+runewidth.Truncate(line, cmp.Or(styleFor(a.stderr).Width, 80)-1, ""))
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

// progressLine describes a phase that has run for some time.
func progressLine(p reconcile.Progress, elapsed time.Duration) string {
	phase := cmp.Or(p.Phase, "opening")
	if p.Paused != "" {
		return fmt.Sprintf("%s paused (%s): %s", phase, p.Paused, report.Harmless(p.PauseDetail))
	}
	if p.Done == 0 {
		return fmt.Sprintf("%s… %s", phase, elapsed.Round(time.Second))
	}
	rate := float64(p.Done) / elapsed.Seconds()
	throughput := fmt.Sprintf("%s rows  %s/s", humanize.Comma(p.Done),
		strings.ReplaceAll(humanize.SIWithDigits(rate, 1, ""), " ", ""))
	if p.Total == 0 {
		return phase + "  " + throughput
	}
	filled := int(barCells * p.Done / p.Total)
	left := time.Duration(float64(p.Total-p.Done) / rate * float64(time.Second))
	return fmt.Sprintf("%s %s%s %3d%%  %s  %s left", phase, strings.Repeat("█", filled),
		strings.Repeat("░", barCells-filled), 100*p.Done/p.Total, throughput, left.Round(time.Second))
}
