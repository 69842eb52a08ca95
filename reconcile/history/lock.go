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

// folder is the path of a state folder. Its locks work whether or not the database does.
type folder string

func (f folder) path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

// fileFor returns the path of a small file that stands for some names. They are hashed, so they may hold characters
// that a file's name cannot.
func (f folder) fileFor(kind string, names ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", names))
	return f.path(lockFolder, fmt.Sprintf("%s-%x", kind, sum[:8]))
}

// lock waits for a lock, which the operating system releases if the process dies.
func (f folder) lock(ctx context.Context, kind string, names ...string) (unlock func(), err error) {
	file := flock.New(f.fileFor(kind, names...))
	if _, err := file.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// tryLock takes a lock without waiting. If it is already held, unlock is nil and so is the error.
func (f folder) tryLock(kind string, names ...string) (unlock func(), err error) {
	file := flock.New(f.fileFor(kind, names...))
	locked, err := file.TryLock()
	if !locked {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// LockDaemon takes the lock that allows only one daemon to use the state folder.
func (f folder) LockDaemon() (unlock func(), err error) {
	unlock, err = f.tryLock("daemon")
	if unlock == nil && err == nil {
		err = fmt.Errorf("another daemon is already running on the state folder %s: "+
			"stop it, or give this one its own state", f)
	}
	return unlock, err
}

// LockJob takes the lock that allows only one run of a job. If it is held, in any process, LockJob calls waiting and
// waits.
func (f folder) LockJob(ctx context.Context, job string, waiting func()) (unlock func(), err error) {
	unlock, err = f.tryLock("job", job)
	if unlock == nil && err == nil {
		waiting()
		unlock, err = f.lock(ctx, "job", job)
	}
	if err != nil {
		return nil, fmt.Errorf("lock job: %w", err)
	}
	return unlock, nil
}

// LockAlerts waits until no other process is telling the destination about the job.
func (f folder) LockAlerts(ctx context.Context, job, destination string) (unlock func(), err error) {
	return f.lock(ctx, "alert", job, destination)
}
