package work

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Parallel calls work for each i from 0 to n-1, each in its own goroutine, and waits for them all. The first error
// or panic cancels the context of the others, and is returned as the error.
func Parallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	tasks, ctx := errgroup.WithContext(ctx)
	for i := range n {
		tasks.Go(func() error { return Recover(func() error { return work(ctx, i) }) })
	}
	return tasks.Wait()
}
