package statedir

import (
	"os"

	"github.com/reconcile/reconcile/reconcile/state"
)

// Matches is the record of what one of the job's globs matched.
type Matches struct {
	// Last is empty on a first run, and where nothing is kept.
	Last state.Glob

	folder Folder
	path   string
}

// Matches reads the record of a glob, which is known by its address.
func (f Folder) Matches(address string) Matches {
	owner := f.Job
	if f.Member != "" {
		owner += "\x00" + f.Member
	}
	path := f.path("matches", owner+"\x00"+address)
	stored, _ := os.ReadFile(path) // Without the file there is nothing to miss.
	return Matches{Last: state.ParseGlob(stored), folder: f, path: path}
}

// Members reads the record of the members of a job with for_each.
func (f Folder) Members() Matches { return f.Matches("for_each:") }

// Save replaces the record, unless the folder is read only.
func (m Matches) Save(now state.Glob) error {
	if m.path == "" || m.folder.ReadOnly || m.Last.Equal(now) {
		return nil
	}
	return m.folder.save(m.path, now.Document())
}

// Forget removes the record, unless the folder is read only.
func (m Matches) Forget() {
	if m.path != "" && !m.folder.ReadOnly {
		_ = m.folder.save(m.path, nil) // If it stays, a run that deletes is refused, which is safe.
	}
}
