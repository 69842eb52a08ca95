package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
)

// limitMemory sets the garbage collector's memory limit to the budget for rows plus some overhead. A budget of 0 is
// the default budget. It does nothing if GOMEMLIMIT is set.
func limitMemory(budget config.Size) {
	const overhead = 128 << 20
	if budget == 0 {
		budget = reconcile.DefaultMemory
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(budget + max(budget/2, overhead)))
	}
}

// delayCollection puts the next garbage collection off until the heap has about 12 MB, which a short run does not
// reach. Later ones keep the usual pace. It does nothing if GOGC is set.
func delayCollection() {
	const percent = 300
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(percent)
		runtime.AddCleanup(new(*int), func(usual int) { debug.SetGCPercent(usual) }, usual)
	}
}
