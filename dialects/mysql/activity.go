package mysql

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

func (dialect) SessionID(ctx context.Context, s *sqltable.Session) (id string, err error) {
	err = s.Conn.GetContext(ctx, &id, "SELECT CAST(CONNECTION_ID() AS CHAR)")
	return id, err
}

// ActiveSessions goes by Threads_running, which needs no privilege. An account always sees its own sessions.
func (dialect) ActiveSessions(ctx context.Context, s *sqltable.Session, except []string) (int, error) {
	var own int
	err := s.Conn.GetContext(ctx, &own, "SELECT COUNT(*) FROM information_schema.processlist "+
		"WHERE command <> 'Sleep' AND id IN "+sqltable.Tuple(except))
	if err != nil {
		return 0, err
	}
	var status struct {
		Name  string `db:"Variable_name"`
		Value string `db:"Value"`
	}
	if err := s.Conn.GetContext(ctx, &status, "SHOW GLOBAL STATUS LIKE 'Threads_running'"); err != nil {
		return 0, err
	}
	running, err := strconv.Atoi(status.Value)
	return running - own, err
}

// holderQuery selects the ids of the sessions whose lock the session {id} waits for.
type holderQuery struct {
	ids string
	// guess is set for a query that can only select the sessions which may hold it.
	guess bool
}

// The ways to find the holder of each kind of lock, the best first. Which of them work depends on the server, on its
// performance_schema and on the account's privileges.
var (
	namedLockHolders = []holderQuery{
		{ids: `SELECT IS_USED_LOCK(SUBSTRING_INDEX(SUBSTRING_INDEX(info, '\'', 2), '\'', -1))
			FROM information_schema.processlist WHERE id = {id}`},
	}

	tableLockHolders = []holderQuery{
		{ids: `SELECT holder.processlist_id FROM performance_schema.metadata_locks wanted
			JOIN performance_schema.threads waiter ON waiter.thread_id = wanted.owner_thread_id
			JOIN performance_schema.metadata_locks held ON held.object_type = wanted.object_type
				AND held.object_schema <=> wanted.object_schema AND held.object_name <=> wanted.object_name
			JOIN performance_schema.threads holder ON holder.thread_id = held.owner_thread_id
			WHERE waiter.processlist_id = {id} AND wanted.lock_status = 'PENDING' AND held.lock_status = 'GRANTED'`},
		// LOCK TABLES leaves no other trace. Its session has not started a statement since the wait began.
		{guess: true, ids: `SELECT other.id FROM information_schema.processlist other
			JOIN information_schema.processlist waiter ON waiter.id = {id}
			WHERE other.db = waiter.db AND other.time >= waiter.time`},
	}

	rowLockHolders = []holderQuery{
		{ids: `SELECT holder.trx_mysql_thread_id FROM information_schema.innodb_lock_waits
			JOIN information_schema.innodb_trx waiter ON waiter.trx_id = requesting_trx_id
			JOIN information_schema.innodb_trx holder ON holder.trx_id = blocking_trx_id
			WHERE waiter.trx_mysql_thread_id = {id}`},
		{ids: `SELECT holder.trx_mysql_thread_id FROM performance_schema.data_lock_waits
			JOIN information_schema.innodb_trx waiter ON waiter.trx_id = requesting_engine_transaction_id
			JOIN information_schema.innodb_trx holder ON holder.trx_id = blocking_engine_transaction_id
			WHERE waiter.trx_mysql_thread_id = {id}`},
		{guess: true, ids: `SELECT other.trx_mysql_thread_id FROM information_schema.innodb_trx other
			JOIN information_schema.innodb_trx waiter ON waiter.trx_mysql_thread_id = {id}
			WHERE waiter.trx_state = 'LOCK WAIT' AND other.trx_lock_structs > 0
				AND other.trx_started <= waiter.trx_wait_started`},
	}
)

// awaitsTable matches the states of a session that waits for a lock outside InnoDB.
var awaitsTable = regexp.MustCompile(`^Waiting for .*(lock|flush)$`)

func (dialect) Blockers(ctx context.Context, s *sqltable.Session, id string) (string, error) {
	var state string
	err := s.Conn.GetContext(ctx, &state, "SELECT IFNULL(state, '') FROM information_schema.processlist WHERE id = "+id)
	if err != nil {
		return "", err
	}
	queries, unseen := rowLockHolders, ""
	switch {
	case state == "User lock":
		queries, unseen = namedLockHolders, "another run"
	case awaitsTable.MatchString(state):
		queries, unseen = tableLockHolders, "a session that the account cannot see without GRANT PROCESS ON *.*"
	}
	for _, query := range queries {
		holders := describeSessions(ctx, s, strings.ReplaceAll(query.ids, "{id}", id), id)
		switch {
		case len(holders) == 1 && query.guess:
			return "probably " + holders[0], nil
		case len(holders) > 0 && query.guess:
			return "probably one of " + strings.Join(holders, ", "), nil
		case len(holders) > 0:
			return strings.Join(holders, " and "), nil
		}
	}
	return unseen, nil
}

// describeSessions describes the first few of the sessions that a query selects, other than the waiter. It returns none
// if the query fails.
func describeSessions(ctx context.Context, s *sqltable.Session, query, waiter string) (sessions []string) {
	var ids []string
	if err := s.Select(ctx, &ids, query); err != nil || len(ids) == 0 {
		return nil
	}
	_ = s.Select(ctx, &sessions, `SELECT CONCAT('session ', id, ' (user ', user, ', from ', host, ', ',
			IF(command = 'Sleep', 'idle', 'active'), ' for ', time, 's)')
		FROM information_schema.processlist
		WHERE id IN `+sqltable.Tuple(ids)+` AND id NOT IN (`+waiter+`, CONNECTION_ID()) ORDER BY time DESC, id LIMIT 5`)
	return sessions
}

func (dialect) TryRead(ctx context.Context, s *sqltable.Session, from string) error {
	if err := s.Exec(ctx, "SET "+limitLockWaits(0)); err != nil {
		return err
	}
	return s.Select(ctx, new([]int), "SELECT 1 FROM "+from+" LIMIT 0")
}
