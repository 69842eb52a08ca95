package resources

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/progress"
)

// Set is what all the work of one run shares.
type Set struct {
	Memory  *extsort.Memory
	Meter   *progress.Meter
	Workers int
	// Spelling is how messages name options.
	Spelling option.Spelling
	// slots caps the reads in progress, across pairs.
	slots *semaphore.Weighted
	// Limiters slow down the sources and the targets. They are nil where there is no limit.
	Limiters [2]*rate.Limiter
}

func New(t option.Tuning) *Set {
	env := &Set{
		Memory:   extsort.NewMemory(cmp.Or(t.Memory, option.DefaultMemory), t.TempDir, t.Spelling.Text("--temp-dir")),
		Spelling: t.Spelling,
		Meter:    cmp.Or(t.Meter, &progress.Meter{}),
		Workers:  cmp.Or(max(t.Workers, 0), min(max(runtime.GOMAXPROCS(0), 4), 8)),
	}
	env.slots = semaphore.NewWeighted(int64(env.Workers))
	for i := range env.Limiters {
		if t.MaxRowsPerSecond > 0 {
			env.Limiters[i] = rate.NewLimiter(rate.Limit(t.MaxRowsPerSecond), t.MaxRowsPerSecond/10+1)
		}
	}
	return env
}

// WithWorker runs work once one of the run's workers is free.
func (env *Set) WithWorker(ctx context.Context, work func() error) error {
	if env.slots.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer env.slots.Release(1)
	return work()
}

// WithoutProgress returns the same resources for work that the run's meter is not to count.
func (env *Set) WithoutProgress() *Set {
	quiet := *env
	quiet.Meter = &progress.Meter{}
	return &quiet
}
