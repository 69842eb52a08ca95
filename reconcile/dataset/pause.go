package dataset

import "time"

// DefaultLockWait is the [Connection.MaxLockWait] of a connection that sets none.
const DefaultLockWait = 30 * time.Second

// The reasons for a pause.
const (
	PausedForLoad = "max_load"
	PausedForLag  = "max_lag"
	PausedForLock = "lock"
)

// PauseReasons lists them.
var PauseReasons = []string{PausedForLoad, PausedForLag, PausedForLock}

// PauseObserver is told when work waits for the sake of a server or its other users.
type PauseObserver interface {
	// Pause notes a wait that lasts until resume is called. The detail is for a person, and quotes no value.
	Pause(reason, detail string) (resume func())
}
