package postgres

import (
	"context"
	"strings"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// SessionID is the application name, which has a random tag. Behind a connection pooler, the process id would change.
func (dialect) SessionID(ctx context.Context, s *sqltable.Session) (string, error) {
	name, err := selectOne[string](ctx, s, "SELECT current_setting('application_name')")
	return pq.QuoteLiteral(name), err
}

// ActiveSessions counts a session whose state is hidden from the account if it is in a transaction, which its lock on
// its own transaction id shows to everyone.
func (dialect) ActiveSessions(ctx context.Context, s *sqltable.Session, except []string) (int, error) {
	return selectOne[int](ctx, s, `SELECT count(*) FROM pg_stat_activity
		WHERE pid <> pg_backend_pid() AND application_name NOT IN `+sqltable.Tuple(except)+`
		AND CASE WHEN backend_type IS NOT NULL THEN backend_type = 'client backend' AND state = 'active'
			ELSE usesysid IS NOT NULL AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'virtualxid') END`)
}

// Blockers leaves out what the account may not see of them. The server gives a prepared transaction the id 0.
func (dialect) Blockers(ctx context.Context, s *sqltable.Session, id string) (string, error) {
	var blockers []string
	err := s.Select(ctx, &blockers, `SELECT CASE WHEN blocker = 0 THEN 'a prepared transaction'
		ELSE 'session ' || blocker || ' (' || concat_ws(', ', 'user ' || b.usename, 'from ' || host(b.client_addr),
			nullif(b.application_name, ''), b.state,
			'transaction open for ' || round(extract(epoch FROM clock_timestamp() - b.xact_start)) || 's') || ')' END
		FROM (SELECT DISTINCT unnest(pg_blocking_pids(pid)) AS blocker FROM pg_stat_activity
			WHERE application_name = `+id+` AND wait_event_type = 'Lock') blockers
		LEFT JOIN pg_stat_activity b ON b.pid = blocker ORDER BY b.xact_start, blocker LIMIT 3`)
	return strings.Join(blockers, " and "), err
}

func (dialect) TryRead(ctx context.Context, s *sqltable.Session, from string) error {
	return s.Select(ctx, new([]int), limitLockWaits(0)+"; SELECT 1 FROM "+from+" LIMIT 0")
}

// selectOne returns the value of a query that gives one row of one column.
func selectOne[T any](ctx context.Context, s *sqltable.Session, query string) (one T, err error) {
	var rows []T
	if err := s.Select(ctx, &rows, query); err != nil {
		return one, err
	}
	return rows[0], nil
}
