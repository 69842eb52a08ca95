package reconcile

import (
	"context"
	"errors"
	"slices"
)

// firstReading loads whole datasets, and settles the types of their text.
type firstReading struct {
	// loaders has one for each side of a layout, and scan fills one of them.
	loaders []*loader
	scan    func(ctx context.Context, n int) error
	// each runs work for every side at once.
	each func(ctx context.Context, work func(ctx context.Context, n int) error) error
	use  purpose
	// sifts allows a record that two sides share to be counted instead of loaded.
	sifts bool
	// needsKeys is set where scan has to see the records that lack a part of their key.
	needsKeys bool
}

// run returns the number of shared records that it has left out.
func (r firstReading) run(ctx context.Context) (shared int64, err error) {
	l := r.loaders[0].layout
	for _, loader := range r.loaders {
		loader.raw = true
	}
	if err = errUnsifted; r.sifts {
		shared, err = r.sift(ctx)
	}
	if errors.Is(err, errUnsifted) {
		err = r.each(ctx, r.scan)
	}
	if err != nil {
		return 0, err
	}
	misread, err := l.settleTypes(r.use)
	if err != nil {
		return 0, err
	}
	if shared > 0 && (l.bytesMislead || slices.Contains(misread, true)) {
		shared, misread = 0, []bool{true, true}
	}
	return shared, r.each(ctx, func(ctx context.Context, n int) error {
		if !misread[n] {
			return nil
		}
		r.loaders[n].env.meter.done.Add(-r.loaders[n].read)
		return r.scan(ctx, n)
	})
}
