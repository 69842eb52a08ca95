package work

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// maxTries spans about half a minute of waiting, enough for a server to restart.
const maxTries = 9

// Retry calls read again, after growing waits, while it fails with [dataset.ErrTransient]. It gives up after about
// half a minute, or when the context ends. Each try must start afresh.
func Retry[T any](ctx context.Context, read func() (T, error)) (T, error) {
	waits := &backoff.ExponentialBackOff{
		InitialInterval:     100 * time.Millisecond,
		Multiplier:          2,
		RandomizationFactor: 0.2,
		MaxInterval:         15 * time.Second,
	}
	return backoff.Retry(ctx, func() (T, error) {
		result, err := read()
		if err != nil && !errors.Is(err, dataset.ErrTransient) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0))
}

// RetryCall is [Retry] for a call that has no result.
func RetryCall(ctx context.Context, call func() error) error {
	_, err := Retry(ctx, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// Sleep waits for a time. If the context ends first, it returns the cause.
func Sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
