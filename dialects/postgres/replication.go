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
const listUpstreams = `SELECT '` + standby + `' AS role, '' AS name,
		CASE WHEN ` + isAuroraReader + ` THEN '' ELSE system_identifier::text END AS leader,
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

// standbyLag counts a standby as current while it is connected and has replayed all that its primary is known to
// have, since on a quiet primary the last commit may be old. What it has received may end at a page's edge, in part
// of a record that it cannot yet replay. Only pg_read_all_stats shows the end of the primary's log, and how long the
// latest message took. Without that, a commit that is replayed during a short wait shows by its age that more is on
// its way.
const standbyLag = `SELECT CASE
		WHEN NOT EXISTS (SELECT FROM pg_stat_wal_receiver) THEN age
		WHEN waiting > 0 AND NOT (waiting < 8192 AND (known - '0/0') % 8192 = 0) THEN age
		WHEN sent IS NOT NULL THEN least(age, transit)
		WHEN (age > 1) IS NOT TRUE THEN 0
		WHEN (SELECT pg_last_xact_replay_timestamp() FROM pg_sleep(0.1)) = replayed THEN 0
		ELSE extract(epoch FROM clock_timestamp() - pg_last_xact_replay_timestamp()) END
	FROM (SELECT (SELECT latest_end_lsn FROM pg_stat_wal_receiver),
			(SELECT extract(epoch FROM last_msg_receipt_time - last_msg_send_time) FROM pg_stat_wal_receiver))
			receiver (sent, transit),
		LATERAL (SELECT greatest(sent, pg_last_wal_receive_lsn())) log (known),
		pg_wal_lsn_diff(known, pg_last_wal_replay_lsn()) waiting, pg_last_xact_replay_timestamp() replayed,
		LATERAL (SELECT extract(epoch FROM clock_timestamp() - replayed)) last_commit (age)`

// subscriberLag is how long the latest message took from the publisher to a worker of the database, or how long ago it
// was sent if the worker waits for a lock.
const subscriberLag = `SELECT coalesce(max(extract(epoch FROM CASE
			WHEN cardinality(pg_blocking_pids(w.pid)) > 0 THEN clock_timestamp() ELSE last_msg_receipt_time END
			- last_msg_send_time)), 0)
	FROM pg_stat_subscription w JOIN pg_stat_activity USING (pid) WHERE datname = current_database()`

func (dialect) Lag(ctx context.Context, s *sqltable.Session) (time.Duration, error) {
	query := "SELECT CASE WHEN pg_is_in_recovery() THEN (" + standbyLag + ") ELSE (" + subscriberLag + ") END"
	if aurora, err := isTrue(ctx, s, isAuroraReader); err != nil {
		return 0, err
	} else if aurora {
		query = auroraLag
	}
	seconds, err := selectOne[sql.NullFloat64](ctx, s, query)
	if err != nil {
		return 0, err
	}
	if !seconds.Valid {
		return 0, errors.New("the replica is behind, and has replayed no commit that would tell how far")
	}
	return time.Duration(seconds.Float64 * float64(time.Second)), nil
}

// Upstreams knows a standby's leader by the identifier that they share, and a subscriber's by its replication slot.
// An Aurora reader gets no leader, since it has no position to wait for.
func (dialect) Upstreams(ctx context.Context, s *sqltable.Session) ([]sqltable.Upstream, error) {
	// Most servers have no upstream, and this test takes far less time to plan than listUpstreams.
	follows, err := isTrue(ctx, s, "pg_is_in_recovery() OR EXISTS (SELECT FROM pg_subscription_rel)")
	if !follows {
		return nil, err
	}
	var found []struct {
		Role, Name, Leader string
		Stopped, Copying   bool
		Tables             pq.StringArray
	}
	err = s.Select(ctx, &found, listUpstreams)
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

// Position is the end of what has been flushed, since no more is sent. An asynchronous commit is visible before it is
// flushed, so it first waits for that, which takes at most three times wal_writer_delay.
func (dialect) Position(ctx context.Context, s *sqltable.Session) (string, error) {
	var positions []string
	err := s.Select(ctx, &positions, `WITH RECURSIVE waits (inserted, deadline) AS (
			SELECT pg_current_wal_insert_lsn(), clock_timestamp() + 3 * current_setting('wal_writer_delay')::interval
			UNION ALL SELECT inserted, deadline FROM waits
			WHERE CASE WHEN pg_current_wal_flush_lsn() < inserted AND clock_timestamp() < deadline
				THEN pg_sleep(0.005) IS NOT NULL END)
		SELECT pg_current_wal_flush_lsn()::text FROM (SELECT count(*) FROM waits) waited`)
	if err != nil {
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

// Acknowledged covers the subscriber that has applied the last commit of a quiet publisher. [dialect.Reached] cannot
// tell that before the next message, which may be 30 seconds away. The slot says nothing of a table's first copy.
func (dialect) Acknowledged(
	ctx context.Context, s *sqltable.Session, u sqltable.Upstream, position string,
) (bool, error) {
	if u.Role != subscriber || u.Copying {
		return false, nil
	}
	return isTrue(ctx, s, "EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = "+pq.QuoteLiteral(u.Leader)+
		" AND confirmed_flush_lsn >= "+pq.QuoteLiteral(position)+"::pg_lsn)")
}

// isTrue evaluates a condition.
func isTrue(ctx context.Context, s *sqltable.Session, condition string) (bool, error) {
	var answers []bool
	err := s.Select(ctx, &answers, "SELECT ("+condition+") IS TRUE")
	return err == nil && answers[0], err
}
