package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Parallel runs work for 0 to n-1 at once. The first error cancels the rest.
func Parallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	tasks, ctx := errgroup.WithContext(ctx)
	for i := range n {
		tasks.Go(func() error { return Recover(func() error { return work(ctx, i) }) })
	}
	return tasks.Wait()
}

// isCancellation reports whether an error says no more than that the context has ended.
func isCancellation(ctx context.Context, err error) bool {
	return ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, ctx.Err()))
}

// FirstFailure returns the first error that is not the end of the context, or else the first of any kind.
func FirstFailure(ctx context.Context, errs ...error) error {
	for _, err := range errs {
		if err != nil && !isCancellation(ctx, err) {
			return err
		}
	}
	return cmp.Or(errs...)
}

// Recover turns a panic into an error, since no caller can recover one from our goroutines.
func Recover(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// ErrStop stops a reading that has all it wants.
var ErrStop = errors.New("enough rows")

// IgnoreStop returns nil for ErrStop, and any other error as it is.
func IgnoreStop(err error) error {
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}
