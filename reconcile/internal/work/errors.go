package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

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

// Recover calls work, and turns a panic into an error. The library's caller could not recover from a panic in a
// goroutine that the library has started.
func Recover(work func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// ErrStop is what a callback returns to end a scan or a join early. It is not a failure: see [IgnoreStop].
var ErrStop = errors.New("enough rows")

// IgnoreStop returns nil for ErrStop, and any other error as it is.
func IgnoreStop(err error) error {
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}
