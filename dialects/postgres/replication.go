package postgres

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

const (
	standby    = "standby"
	subscriber = "subscriber"
)

// listUpstreams has a row for a standby, or else one for each subscription's tables that are ready and one for those
// that are not. It takes the subscriptions' ids from the view of their workers, since older servers let only a
// superuser read those in pg_subscription.
const listUpstreams = `SELECT '` + standby + `' AS role, '' AS name, system_identifier::text AS leader,
		false AS stopped, false AS copying, NULL::text[] AS tables
	FROM pg_control_system() WHERE pg_is_in_recovery()
	UNION ALL SELECT '` + subscriber + `', w.subid::text, coalesce(p.subslotname::text, ''),
		bool_and(w.pid IS NULL OR NOT p.subenabled), srsubstate NOT IN ('r', 's'),
		array_agg(DISTINCT ` + identityPrefix + ` || id::oid)
	FROM pg_stat_subscription w JOIN pg_subscription_rel ON srsubid = w.subid
	JOIN pg_subscription p ON p.subname = w.subname
		AND p.subdbid = (SELECT oid FROM pg_database WHERE datname = current_database()),
	LATERAL (SELECT srrelid::regclass UNION SELECT relid FROM pg_partition_tree(srrelid)) members (id)
	WHERE NOT pg_is_in_recovery() GROUP BY 2, 3, 5 ORDER BY copying DESC`

// Lag counts a standby as current while it is connected and has replayed all
// that it received, since on a quiet primary the last commit may be old. What it
// received may end at a page's edge, in part of a record that it cannot yet replay.
func (dialect) Lag(ctx context.Context, s *sqltable.Session) (time.Duration, error) {
	var seconds []sql.NullFloat64
	err := s.Select(ctx, &seconds, `SELECT CASE
		WHEN NOT pg_is_in_recovery() THEN 0
		WHEN EXISTS (SELECT FROM pg_stat_wal_receiver)
			AND (waiting <= 0 OR waiting < 8192 AND (received - '0/0') % 8192 = 0) THEN 0
		ELSE extract(epoch FROM clock_timestamp() - pg_last_xact_replay_timestamp()) END
		FROM pg_last_wal_receive_lsn() received, pg_wal_lsn_diff(received, pg_last_wal_replay_lsn()) waiting`)
	if err != nil {
		return 0, err
	}
	if !seconds[0].Valid {
		return 0, errors.New("the replica is behind, and has replayed no commit that would tell how far")
	}
	return time.Duration(seconds[0].Float64 * float64(time.Second)), nil
}

// Upstreams knows a standby's leader by the identifier that they share, and a subscriber's by its replication slot.
func (dialect) Upstreams(ctx context.Context, s *sqltable.Session) ([]sqltable.Upstream, error) {
	var found []struct {
		Role, Name, Leader string
		Stopped, Copying   bool
		Tables             pq.StringArray
	}
	err := s.Select(ctx, &found, listUpstreams)
	upstreams := make([]sqltable.Upstream, len(found))
	for i, u := range found {
		upstreams[i] = sqltable.Upstream{
			Role: u.Role, Name: u.Name, Leader: u.Leader, Stopped: u.Stopped, Copying: u.Copying, Tables: u.Tables,
		}
		if u.Role == standby {
			upstreams[i].Fragile = "takes no writes: repair its primary instead"
		}
	}
	return upstreams, err
}

func (dialect) Leads(ctx context.Context, s *sqltable.Session, upstream sqltable.Upstream) (bool, error) {
	leader := pq.QuoteLiteral(upstream.Leader)
	sends := "(SELECT system_identifier::text FROM pg_control_system()) = " + leader
	if upstream.Role == subscriber {
		sends = "EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database() AND slot_name = " +
			leader + ")"
	}
	return isTrue(ctx, s, "NOT pg_is_in_recovery() AND "+sends)
}

// Position is the end of what has been flushed, since no more is sent.
func (dialect) Position(ctx context.Context, s *sqltable.Session) (string, error) {
	var positions []string
	if err := s.Select(ctx, &positions, "SELECT pg_current_wal_flush_lsn()::text"); err != nil {
		return "", err
	}
	return positions[0], nil
}

// Reached relies on a subscriber's worker applying its messages in order. It notes a message's position before it
// applies it, so only a later position, or a keepalive at this one, shows that the commits up to it are done.
func (dialect) Reached(ctx context.Context, s *sqltable.Session, u sqltable.Upstream, position string) (bool, error) {
	lsn := pq.QuoteLiteral(position) + "::pg_lsn"
	if u.Role == standby {
		return isTrue(ctx, s, "pg_last_wal_replay_lsn() >= "+lsn)
	}
	id := pq.QuoteLiteral(u.Name)
	reached := `EXISTS (SELECT FROM pg_stat_subscription WHERE subid = ` + id + ` AND relid IS NULL
		AND (received_lsn > ` + lsn + ` OR latest_end_lsn >= ` + lsn + `))`
	if u.Copying {
		reached += ` AND NOT EXISTS (SELECT FROM pg_subscription_rel
			WHERE srsubid = ` + id + ` AND srsubstate NOT IN ('r', 's'))`
	}
	return isTrue(ctx, s, reached)
}

// isTrue evaluates a condition.
func isTrue(ctx context.Context, s *sqltable.Session, condition string) (bool, error) {
	var answers []bool
	err := s.Select(ctx, &answers, "SELECT ("+condition+") IS TRUE")
	return err == nil && answers[0], err
}
