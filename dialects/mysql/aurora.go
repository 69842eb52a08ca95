package mysql

import (
	"context"
	"time"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// auroraLag reports whether the server is an Aurora reader, and how far behind. Such a server shares its writer's
// storage, and so has no replication channel.
func auroraLag(ctx context.Context, s *sqltable.Session) (lag time.Duration, reader bool, err error) {
	variables, err := show(ctx, s, "SHOW GLOBAL VARIABLES LIKE 'aurora_server_id'")
	if len(variables) == 0 {
		return 0, false, err
	}
	var milliseconds []float64
	err = s.Select(ctx, &milliseconds, `SELECT replica_lag_in_milliseconds FROM information_schema.replica_host_status
		WHERE server_id = @@aurora_server_id AND session_id <> 'MASTER_SESSION_ID'`)
	if len(milliseconds) == 0 {
		return 0, false, err
	}
	return time.Duration(milliseconds[0] * float64(time.Millisecond)), true, err
}
