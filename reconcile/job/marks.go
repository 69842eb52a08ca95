package job

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/state"
)

// slowRun is the time past which a job's full run suggests the cheaper kinds.
const slowRun = 30 * time.Second

// openMarks returns the run's marks and checkpoints, or nil if it keeps none.
func (run *jobRun) openMarks() (*state.Store, error) {
	switch opts := run.opts; {
	case opts.Checkpoint != "" && opts.Script != nil:
		return nil, errors.New("a script is made in one run")
	case opts.Checkpoint != "":
		return run.state.Checkpoint(opts.Checkpoint)
	case opts.Aside || opts.Tables != nil:
		return nil, nil
	}
	store := run.state.Marks()
	if store != nil && run.opts.Full {
		store.DropCheckpoints()
	}
	if store != nil {
		store.NoCheckpoints = run.opts.DryRun || run.opts.Script != nil
	}
	return store, nil
}

// withMarks calls compare with the job's marks and checkpoints, or with nil if it keeps none, and saves them.
func (run *jobRun) withMarks(compare func(*state.Store) *reconcile.Result) *reconcile.Result {
	store, err := run.openMarks()
	if err != nil {
		return Failed(run.job.Name, fmt.Errorf("checkpoint %s: %w", run.opts.Checkpoint, err))
	}
	if store == nil {
		return compare(nil)
	}
	stop := store.FlushRegularly()
	result := compare(store)
	stop()
	// A job that is neither incremental nor unfinished loses nothing if it cannot save.
	needsState := func(p *reconcile.PairResult) bool {
		return p.Unfinished || p.WhyFull != "" || p.Scope == reconcile.ScopeIncremental
	}
	if err := store.Flush(); err != nil && slices.ContainsFunc(result.Pairs, needsState) {
		failed := Failed("state", fmt.Errorf("save the marks and checkpoints: %w", err))
		result.Pairs = append(result.Pairs, failed.Pairs...)
	}
	return result
}

// assignSlots gives some pairs their places in a store, which may be nil. See [state.Store.Slots].
func assignSlots(store *state.Store, prefix string, pairs []reconcile.Pair, groups int) {
	names := make([]string, len(pairs))
	for i, pair := range pairs {
		names[i] = pair.Name
		if store == nil {
			pairs[i].Incremental = nil
		}
	}
	if store != nil {
		for i, slot := range store.Slots(prefix, names, groups) {
			pairs[i].State = slot
		}
	}
}

// suggestShortcuts tells the slowest pair of a job of the cheaper kinds of run, if it was slow and uses none.
func suggestShortcuts(job *config.Job, pairs []reconcile.Pair, result *reconcile.Result) {
	var slowest *reconcile.PairResult
	for i, pair := range result.Pairs[:min(len(pairs), len(result.Pairs))] {
		plain := pairs[i].Incremental == nil && pair.Scope == reconcile.ScopeFull && len(pair.Key) > 0
		if plain && pair.Err == nil && (slowest == nil || pair.Seconds > slowest.Seconds) {
			slowest = pair
		}
	}
	if job.Name != "" && slowest != nil && slowest.Seconds > slowRun.Seconds() {
		slowest.Warnings = append(slowest.Warnings, fmt.Sprintf("every row was compared, which took %.0f s: "+
			`"reconcile check" says whether "incremental" or "keys_only" can do less`, slowest.Seconds))
	}
}
