package load

import (
	"context"
	"errors"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/hashmatch"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// FullScan loads whole datasets, and settles the types of their text.
type FullScan struct {
	// Loaders has one for each side of a layout, and scan fills one of them.
	Loaders []*Loader
	Scan    func(ctx context.Context, n int) error
	// EachSide runs work for every side at once.
	EachSide func(ctx context.Context, work func(ctx context.Context, n int) error) error
	Purpose  mapping.Purpose
	// MayHashMatch allows a record that two sides share to be counted instead of loaded.
	MayHashMatch bool
	// NeedsKeys is set where scan has to see the records that lack a part of their key.
	NeedsKeys bool
}

// Run returns the number of shared records that it has left out.
func (r FullScan) Run(ctx context.Context) (shared int64, err error) {
	l := r.Loaders[0].layout
	for _, loader := range r.Loaders {
		loader.raw = true
	}
	err = hashmatch.ErrGiveUp
	if r.MayHashMatch {
		shared, err = r.hashMatch(ctx)
	}
	if errors.Is(err, hashmatch.ErrGiveUp) {
		err = r.EachSide(ctx, r.Scan)
	}
	if err != nil {
		return 0, err
	}
	misread, err := l.ResolveTypes(r.Purpose)
	if err != nil {
		return 0, err
	}
	if shared > 0 && (l.FormatsDiffer || slices.Contains(misread, true)) {
		shared, misread = 0, []bool{true, true}
	}
	return shared, r.EachSide(ctx, func(ctx context.Context, n int) error {
		if !misread[n] {
			return nil
		}
		r.Loaders[n].env.Meter.Add(-r.Loaders[n].read)
		return r.Scan(ctx, n)
	})
}
