package history

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockFolder = "locks"

// lockFile names a lock that the system frees when its process dies. The hash makes any name a file name.
func (s *Store) lockFile(kind string, names ...string) *flock.Flock {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", names))
	return flock.New(filepath.Join(s.dir, lockFolder, fmt.Sprintf("%s-%x", kind, sum[:8])))
}

// lock waits for a lock.
func (s *Store) lock(ctx context.Context, kind string, names ...string) (unlock func(), err error) {
	file := s.lockFile(kind, names...)
	if _, err := file.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// tryLock returns a nil unlock if the lock is held.
func (s *Store) tryLock(kind string, names ...string) (unlock func(), err error) {
	file := s.lockFile(kind, names...)
	if locked, err := file.TryLock(); !locked {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// LockDaemon claims the folder for one daemon.
func (s *Store) LockDaemon() (unlock func(), err error) {
	unlock, err = s.tryLock("daemon")
	if unlock == nil && err == nil {
		err = fmt.Errorf(
			"another daemon is already running on the state folder %s: stop it, or give this one its own state",
			s.dir,
		)
	}
	return unlock, err
}

// LockAlerts waits until no other process is telling the destination about the job.
func (s *Store) LockAlerts(ctx context.Context, job, destination string) (unlock func(), err error) {
	return s.lock(ctx, "alert", job, destination)
}
