package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// The ways in which a store can lose its file.
var (
	ErrFolderRemoved = errors.New("the folder has been removed")
	ErrFileRemoved   = errors.New(fileName + " has been removed")
	ErrFileReplaced  = errors.New(fileName + " has been replaced")
)

// Check reports why what the store writes would be lost: its file is no longer in the folder, or the folder takes no
// more data. SQLite itself goes on writing to a file that has been removed.
func (s *Store) Check() error {
	if _, err := os.Stat(string(s.folder)); errors.Is(err, fs.ErrNotExist) {
		return ErrFolderRemoved
	}
	current, err := os.Stat(s.path(fileName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrFileRemoved
	case err != nil:
		return err
	case !os.SameFile(current, *s.file.Load()):
		return ErrFileReplaced
	}
	return s.checkRoom()
}

// checkRoom reports why the folder takes no more data, if it does not.
func (f folder) checkRoom() error {
	locks := f.path(lockFolder)
	if err := os.Mkdir(locks, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	probe, err := os.CreateTemp(locks, "probe-")
	if err == nil {
		defer os.Remove(probe.Name())
		const room = 256 << 10 // More than the record of a usual run takes.
		_, err = probe.Write(make([]byte, room))
		err = errors.Join(err, probe.Close())
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("it cannot be written: %w", failure.Err)
	}
	return err
}

// Restore puts a copy of the file that the store still has open in the place of one that has been removed. Call
// [Store.Reopen] afterwards.
func (s *Store) Restore(ctx context.Context) error {
	if err := os.MkdirAll(string(s.folder), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(string(s.folder), "restoring-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := file.Close(); err != nil {
		return err
	}
	if _, err := s.db.ExecContext(ctx, `VACUUM INTO ?`, file.Name()); err != nil {
		return fmt.Errorf("copy the open history: %w", err)
	}
	path := s.path(fileName)
	removeJournals(path)
	return os.Rename(file.Name(), path)
}

// removeJournals removes those of a database that has itself been removed.
func removeJournals(path string) {
	_ = os.Remove(path + "-wal")
	_ = os.Remove(path + "-shm")
}
