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

// lockFile returns a file lock, which the operating system releases if the process dies. The names are hashed, so
// they may hold characters that a file's name cannot.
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

// tryLock takes a lock without waiting. If it is already held, unlock is nil and so is the error.
func (s *Store) tryLock(kind string, names ...string) (unlock func(), err error) {
	file := s.lockFile(kind, names...)
	locked, err := file.TryLock()
	if !locked {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// LockDaemon takes the lock that allows only one daemon to use the state folder.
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

// LockJob takes the lock that allows only one run of a job. If it is held, in any process, LockJob calls waiting and
// waits.
func (s *Store) LockJob(ctx context.Context, job string, waiting func()) (unlock func(), err error) {
	unlock, err = s.tryLock("job", job)
	if unlock == nil && err == nil {
		waiting()
		unlock, err = s.lock(ctx, "job", job)
	}
	if err != nil {
		return nil, fmt.Errorf("lock job: %w", err)
	}
	return unlock, nil
}

// LockAlerts waits until no other process is telling the destination about the job.
func (s *Store) LockAlerts(ctx context.Context, job, destination string) (unlock func(), err error) {
	return s.lock(ctx, "alert", job, destination)
}
