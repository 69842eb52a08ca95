package reconcile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// journal is the undo script of the pairs that write to one database. It grows
// by whole transactions, so it can be applied however the run ends.
type journal struct {
	dir string

	mu   sync.Mutex
	file *os.File
	// ends holds the offset at which each transaction ends.
	ends []int64
}

// shareJournals gives a journal to every pair of a database in which rows are
// to be updated or deleted, and returns the function that closes them.
func shareJournals(comparisons []*comparison) (closeAll func()) {
	journals := map[string]*journal{}
	for _, c := range comparisons {
		if r := c.repair; !r.plans() && (r.steps[Changed] != nil || r.steps[Extra] != nil) {
			journals[r.traits.Database] = &journal{dir: r.options.UndoDir}
		}
	}
	for _, c := range comparisons {
		// Without a key, no statement could tell an appended row from its older copies.
		if r := c.repair; !r.plans() && len(r.layout.key) > 0 {
			r.undo = journals[r.traits.Database]
		}
	}
	return func() {
		for _, c := range comparisons {
			if c.result.Undo == "" {
				continue
			}
			if err := c.repair.undo.close(); err != nil {
				c.result.Warnings = append(c.result.Warnings, fmt.Sprintf("the undo script has its oldest writes first, so constraints may refuse it: %v", err))
			}
		}
	}
}

// saveUndo puts on disk the statements that take back some writes. Each finding
// has the row that the target had, and as its source row the one that it has now.
func (s *step) saveUndo(written *sorter) error {
	if s.undo == nil || written.count == 0 {
		return nil
	}
	var c chunk
	var last uint32
	flush := func() error {
		slices.Reverse(c.changes)
		path, err := s.undo.append(s.writer.AppendScript(nil, c.changes, true))
		if c.changes, c.arena = c.changes[:0], c.arena[:0]; err != nil {
			return fmt.Errorf("save the undo script: %w", err)
		}
		s.result.Undo = path
		return nil
	}
	err := s.inOrder(written, func(f *finding, level uint32) error {
		if c.full() || len(c.changes) > 0 && level != last && s.kind == Missing {
			if err := flush(); err != nil {
				return err
			}
		}
		last = level
		change := Change{Old: c.hold(f.rows[source]), New: c.hold(f.rows[target])}
		if s.kind == Changed {
			change.Old, change.Columns = change.New, s.overwritten(f.rows[source], f.rows[target])
		}
		c.changes = append(c.changes, change)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// overwritten returns the columns, compared or not, in which a row is no longer as it was.
func (s *step) overwritten(now, was value.Cells) (positions []int) {
	var old value.Value
	for i, v := range now.All() {
		if old, was = was.Next(); !s.traits.Columns[i].Generated && (v.Kind != old.Kind || !bytes.Equal(v.Bytes, old.Bytes)) {
			positions = append(positions, i)
		}
	}
	return positions
}

// append returns the script's path once the transaction is on disk.
func (j *journal) append(transaction []byte) (path string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		if err := os.MkdirAll(j.dir, 0o700); err != nil {
			return "", err
		}
		if j.file, err = os.CreateTemp(j.dir, time.Now().UTC().Format("undo-20060102T150405Z-*.sql")); err != nil {
			return "", err
		}
		j.ends = []int64{0}
		syncFolder(j.dir)
	}
	end := j.ends[len(j.ends)-1]
	if _, err := j.file.WriteAt(transaction, end); err != nil {
		return "", errors.Join(err, j.file.Truncate(end))
	}
	j.ends = append(j.ends, end+int64(len(transaction)))
	return j.file.Name(), j.file.Sync()
}

// syncFolder makes a new name in the folder last, on the systems that allow it.
func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// close puts the newest transaction first, which is the order that constraints allow.
func (j *journal) close() error {
	file := j.file
	if j.file = nil; file == nil {
		return nil
	}
	reversed, err := os.CreateTemp(j.dir, "."+filepath.Base(file.Name()))
	if err != nil {
		return errors.Join(err, file.Close())
	}
	for i := len(j.ends) - 1; i > 0 && err == nil; i-- {
		_, err = io.Copy(reversed, io.NewSectionReader(file, j.ends[i-1], j.ends[i]-j.ends[i-1]))
	}
	if err = errors.Join(err, reversed.Sync(), reversed.Close(), file.Close()); err == nil {
		err = os.Rename(reversed.Name(), file.Name())
	}
	if err != nil {
		return errors.Join(err, os.Remove(reversed.Name()))
	}
	return nil
}
