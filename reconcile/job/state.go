package job

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/state"
)

// slowRun is the time past which a job's full run suggests the cheaper kinds.
const slowRun = 30 * time.Second

// statePath returns the file of a job's marks and checkpoints, or "" if it has none.
func (r *Runner) statePath(job *config.Job, opts Options) string {
	if opts.Checkpoint != "" || opts.Aside || opts.Tables != nil || job.Name == "" || r.Config.State == "" {
		return opts.Checkpoint
	}
	// The name is hashed, since it may hold characters that a file's name cannot.
	return filepath.Join(string(r.Config.State), "marks", fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(job.Name))))
}

// openState returns nil for a run that keeps no state. A job's own file is started afresh if it cannot be read, but
// one that the user has named might be something else, and is left alone.
func (r *Runner) openState(job *config.Job, opts Options) (*state.Store, error) {
	path := r.statePath(job, opts)
	if path == "" {
		return nil, nil
	}
	text, readErr := os.ReadFile(path)
	if errors.Is(readErr, fs.ErrNotExist) {
		readErr = nil
	}
	store, err := state.Parse(text)
	store.Save = func(document []byte) error { return r.saveState(path, document) }
	if opts.Checkpoint == "" {
		store.NoCheckpoints = opts.DryRun || opts.Script != nil
		if opts.DryRun {
			store.Save = nil
		}
		return store, nil
	}
	store.CheckpointsFirst = true
	err = errors.Join(readErr, err)
	if err == nil && opts.Script != nil {
		err = errors.New("a script is made in one run")
	}
	if err == nil && len(text) == 0 {
		err = os.WriteFile(path, nil, 0o600) // A path that cannot be written fails now, and not after the work.
	}
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", path, err)
	}
	return store, nil
}

// saveState replaces the file at once, and for its owner alone, since it holds keys.
func (r *Runner) saveState(path string, document []byte) error {
	if document == nil {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			return err
		}
	}
	file, err := r.Encoders.CreateFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(document); err != nil {
		return err
	}
	return file.Commit()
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

// withState calls compare with the job's marks and checkpoints, or with nil if it keeps none, and saves them.
func (run *jobRun) withState(opts Options, compare func(*state.Store) *reconcile.Result) *reconcile.Result {
	store, err := run.openState(run.job, opts)
	if err != nil {
		return Failed(run.job.Name, err)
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

// maxRuntime is 0 for a run that could not be resumed, or that makes a script, which must be whole.
func maxRuntime(job *config.Job, opts Options) time.Duration {
	if opts.Script != nil || opts.Aside && opts.Checkpoint == "" {
		return 0
	}
	return job.MaxRuntime
}

// revision returns the [reconcile.Pair.Revision] for some settings and locations.
func revision(settings config.Pair, locations ...location) string {
	// These change no row's status.
	settings.Settle, settings.FailOn, settings.Which, settings.Strategy = nil, nil, nil, ""
	settings.ChunkRows, settings.FullEvery, settings.MinRows = 0, 0, nil
	text, _ := json.Marshal(settings) // It holds only text, numbers and times.
	for _, loc := range locations {
		readOptions, _ := json.Marshal(loc.readOptions)
		text = fmt.Appendf(text, "%q %q %q %q %s %v %q", loc.name, loc.table.schema, loc.query, loc.where, readOptions,
			loc.connection.Timezone.Location, loc.connection.ZeroDates)
	}
	return string(text)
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
