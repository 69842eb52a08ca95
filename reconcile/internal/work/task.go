package work

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// Task is a piece of work that is done in steps, and that stops at the first step which fails.
type Task struct {
	// Err is the error of that step.
	Err error
	// Elapsed is the time that the steps have taken.
	Elapsed time.Duration
}

// Do runs a step unless an earlier one has failed. A panic becomes an error. If the step fails after the context has
// ended, Err gives the context's cause: alone if the step only reported the cancellation, and otherwise after the
// step's own error.
func (t *Task) Do(ctx context.Context, step func(context.Context) error) {
	if t.Err != nil {
		return
	}
	start := time.Now()
	err := Recover(func() error { return step(ctx) })
	t.Elapsed += time.Since(start)
	switch {
	case err == nil || ctx.Err() == nil:
		t.Err = err
	case isCancellation(ctx, err):
		t.Err = context.Cause(ctx)
	default:
		t.Err = fmt.Errorf("%w; %w", err, context.Cause(ctx))
	}
}

// ForEach calls visit for every item, for at most limit of them at a time, and waits for them all.
func ForEach[T any](items []T, limit int, visit func(T)) {
	var calls errgroup.Group
	calls.SetLimit(limit)
	for _, item := range items {
		calls.Go(func() error {
			visit(item)
			return nil
		})
	}
	_ = calls.Wait() // No call returns an error.
}
