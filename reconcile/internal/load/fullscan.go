package load

import (
	"context"
	"errors"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/hashmatch"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// FullScan loads whole datasets, and resolves the types of the files' text.
type FullScan struct {
	// Loaders has a loader for each side of one mapping.
	Loaders []*Loader
	// Scan fills the loader of side n with all its rows. It may be called again for the same side.
	Scan func(ctx context.Context, n int) error
	// EachSide runs work for every side at once.
	EachSide func(ctx context.Context, work func(ctx context.Context, n int) error) error
	// Purpose is what the values will be used for.
	Purpose mapping.Purpose
	// MayHashMatch allows a record that both sides hold identically to be counted instead of loaded. It needs
	// exactly two sides.
	MayHashMatch bool
	// NeedsKeys is set where Scan has to see the records that lack a part of their key, to skip or refuse them. The
	// hash match then gives up at the first such record.
	NeedsKeys bool
	// Matched, if set, receives where the keys of the identical records lie.
	Matched *MatchedKeys
}

// Run fills the loaders, and returns the number of identical records that the hash match left out of each. The
// loaders hold a file's text unparsed: see [mapping.Side.Typed].
func (f FullScan) Run(ctx context.Context) (identical int64, err error) {
	m := f.Loaders[0].columns
	for _, loader := range f.Loaders {
		loader.keepText = true
	}
	var matchers [2]*sideMatcher
	err = hashmatch.ErrGiveUp
	if f.MayHashMatch {
		identical, err = f.hashMatch(ctx, &matchers)
	}
	if errors.Is(err, hashmatch.ErrGiveUp) {
		err = f.EachSide(ctx, f.Scan)
	}
	if err != nil {
		return 0, err
	}
	reload, err := m.ResolveTypes(f.Purpose)
	if err != nil {
		return 0, err
	}
	if identical > 0 && (m.FormatsDiffer || slices.Contains(reload, true)) {
		// The matches cannot be trusted, so both files are loaded again, whole.
		identical, reload = 0, []bool{true, true}
	}
	if identical > 0 && f.Matched != nil {
		*f.Matched = matchedKeys(matchers)
	}
	return identical, f.EachSide(ctx, func(ctx context.Context, n int) error {
		if !reload[n] {
			return nil
		}
		f.Loaders[n].run.Meter.Add(-f.Loaders[n].read)
		return f.Scan(ctx, n)
	})
}
