package mapping

import (
	"context"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// The positions of a pair's sides.
const (
	Source = iota
	Target
)

// SideNames has the words for [Source] and [Target] in messages and results.
var SideNames = [2]string{"source", "target"}

// OnBothSides runs task for the source and the target at once, and names the side in its error.
func OnBothSides(ctx context.Context, task func(ctx context.Context, n int) error) error {
	return work.Parallel(ctx, len(SideNames), func(ctx context.Context, n int) error {
		if err := task(ctx, n); err != nil {
			return fmt.Errorf("%s: %w", SideNames[n], err)
		}
		return nil
	})
}
