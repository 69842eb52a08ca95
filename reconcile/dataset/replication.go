package dataset

import "context"

// Replicated is a table on a server that may receive changes from another server, its leader.
type Replicated interface {
	// Follower describes the replication that writes to the table, or returns nil if it sees none. The table need
	// not exist. other is the table that it is compared with, or nil.
	Follower(ctx context.Context, other Dataset) (*Follower, error)
}

// Follower is a table that replication writes to.
type Follower struct {
	// Role is the engine's word for the server: "standby", "subscriber" or "replica".
	Role string
	// FollowsOther is set if the other table's server is known to be the leader.
	FollowsOther bool
	// Stopped is set if replication was not running when the server was asked.
	Stopped bool
	// Hidden says why the account cannot see how far replication has got, and names the grant. It is empty if it can.
	Hidden string
	// PartlyHidden is Hidden for a [Composite] of which only some shards cannot be seen.
	PartlyHidden string
	// Fragile says why any write to the table would stop replication. It is empty if there is no such reason.
	Fragile string
	// CatchUp notes the leader's present position, and returns when the follower has applied everything up to it.
	// It fails after [Connection.MaxLag]. It is nil unless FollowsOther is set and Hidden is empty.
	CatchUp func(ctx context.Context) error
	// CheckCurrent fails if the follower is behind its leader by its own account, or has stopped.
	// It may be nil if Hidden is set.
	CheckCurrent func(ctx context.Context) error
}
