package statedir

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/reconcile/reconcile/reconcile/state"
)

// Marks returns the job's own marks and checkpoints, or nil if it keeps none. A file that cannot be read is started
// afresh, which costs only a full run.
func (f Folder) Marks() *state.Store {
	path := f.path("marks", f.Job)
	if path == "" {
		return nil
	}
	text, _ := os.ReadFile(path)
	store, _ := state.Parse(text)
	if !f.ReadOnly {
		store.Save = func(document []byte) error { return f.save(path, document) }
	}
	return store
}

// Checkpoint returns the store in a file that the user has named. One that cannot be read might be something else, so
// it is an error, and is left alone.
func (f Folder) Checkpoint(path string) (*state.Store, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		err = os.WriteFile(path, nil, 0o600) // A path that cannot be written fails now, and not after the work.
	}
	store, parseErr := state.Parse(text)
	if err := cmp.Or(err, parseErr); err != nil {
		return nil, err
	}
	store.CheckpointsFirst = true
	store.Save = func(document []byte) error { return f.save(path, document) }
	return store, nil
}
