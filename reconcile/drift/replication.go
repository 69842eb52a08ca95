package drift

// Replication says that replication writes to one side of a pair.
type Replication struct {
	// Side is "source" or "target".
	Side string `json:"side"`
	// Role is "standby", "subscriber" or "replica".
	Role string `json:"role"`
	// FollowsOther is set if the other side's server is known to be this one's leader.
	FollowsOther bool `json:"follows_other"`
}
