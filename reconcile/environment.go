package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

// environment is what all the work of one run shares.
type environment struct {
	memory  *memory
	meter   *Meter
	workers int
	// slots caps the reads in progress, across pairs.
	slots *semaphore.Weighted
	// limiters slow down the sources and the targets. They are nil where there is no limit.
	limiters [2]*rate.Limiter
}

func newEnvironment(t Tuning) *environment {
	env := &environment{
		memory:  &memory{limit: cmp.Or(t.Memory, DefaultMemory), tempDir: t.TempDir},
		meter:   cmp.Or(t.Meter, &Meter{}),
		workers: cmp.Or(max(t.Workers, 0), min(max(runtime.GOMAXPROCS(0), 4), 8)),
	}
	env.slots = semaphore.NewWeighted(int64(env.workers))
	for i := range env.limiters {
		if t.MaxRowsPerSecond > 0 {
			env.limiters[i] = rate.NewLimiter(rate.Limit(t.MaxRowsPerSecond), t.MaxRowsPerSecond/10+1)
		}
	}
	return env
}

// inSlot runs work once one of the run's workers is free.
func (env *environment) inSlot(ctx context.Context, work func() error) error {
	if env.slots.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer env.slots.Release(1)
	return work()
}

// together runs work for 0 to n-1 at once. The first error cancels the rest.
func together(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	tasks, ctx := errgroup.WithContext(ctx)
	for i := range n {
		tasks.Go(func() error { return guarded(func() error { return work(ctx, i) }) })
	}
	return tasks.Wait()
}

// isCancellation reports whether an error says no more than that the context has ended.
func isCancellation(ctx context.Context, err error) bool {
	return ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, ctx.Err()))
}

// firstFailure returns the first error that is not the end of the context, or else the first of any kind.
func firstFailure(ctx context.Context, errs ...error) error {
	for _, err := range errs {
		if err != nil && !isCancellation(ctx, err) {
			return err
		}
	}
	return cmp.Or(errs...)
}

// guarded turns a panic into an error, since no caller can recover one from our goroutines.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// retryTries spans about half a minute of waiting, enough for a server to restart.
const retryTries = 9

// retry repeats a read while it fails with [ErrTransient]. Each try must start afresh.
func retry[T any](ctx context.Context, read func() (T, error)) (T, error) {
	waits := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: 15 * time.Second}
	return backoff.Retry(ctx, func() (T, error) {
		result, err := read()
		if err != nil && !errors.Is(err, ErrTransient) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(retryTries), backoff.WithMaxElapsedTime(0))
}
