package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// writeSettings makes the server refuse what it would cut short, and keep a 0 that it would replace by the next id.
const writeSettings = "SET NAMES utf8mb4, time_zone = '+00:00', foreign_key_checks = 1, unique_checks = 1, " +
	"sql_safe_updates = 0, " +
	"sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'"

// allowsReadCommitted is false where the session's writes go into the binary log as statements.
const allowsReadCommitted = "SELECT NOT (@@log_bin AND @@sql_log_bin AND @@binlog_format = 'STATEMENT')"

// Begin opens a transaction in which every read sees the latest committed rows. A snapshot could hide a row that has
// just come to refer to one that is deleted, and the delete would cascade.
//
// READ COMMITTED does that with the fewest locks, but InnoDB refuses it for writes that are logged as statements.
// SERIALIZABLE does it by locking what it reads.
func (d dialect) Begin(ctx context.Context, s *sqltable.Session, lock int64, wait time.Duration) error {
	var readCommitted bool
	if err := s.Conn.GetContext(ctx, &readCommitted, allowsReadCommitted); err != nil {
		return err
	}
	isolation := "SERIALIZABLE"
	if readCommitted {
		isolation = "READ COMMITTED"
	}
	if lock != 0 {
		if err := d.takeLock(ctx, s, lock); err != nil {
			return err
		}
	}
	return s.Exec(ctx, writeSettings+", "+limitLockWaits(wait),
		"SET SESSION TRANSACTION ISOLATION LEVEL "+isolation+", READ WRITE", "START TRANSACTION")
}

// takeLock knows the refusals of clusters whose named locks would hold on one node only: that of Percona XtraDB Cluster
// in its strict mode, and that of some releases of MariaDB with Galera.
func (d dialect) takeLock(ctx context.Context, s *sqltable.Session, lock int64) error {
	var held bool
	err := s.Conn.GetContext(ctx, &held, fmt.Sprintf("SELECT GET_LOCK('reconcile %d', %d) <=> 1",
		lock, seconds(d.lockWait)))
	switch {
	case errorNumber(err) == errNotSupported, err != nil && strings.Contains(err.Error(), "prohibits use of GET_LOCK"):
		return fmt.Errorf("the server takes GET_LOCK for an %w", errors.ErrUnsupported)
	case err == nil && !held:
		return &mysql.MySQLError{Number: errLockWaitTimeout, Message: "another run is writing to the table"}
	}
	return err
}

func (d dialect) Restore(ctx context.Context, s *sqltable.Session) error {
	return restore(ctx, s, append([]string{"DO RELEASE_ALL_LOCKS()"}, d.readSettings()...)...)
}

// restore runs statements that make a session read-only again.
func restore(ctx context.Context, s *sqltable.Session, statements ...string) error {
	return applySettings(statements, func(statement string) error { return s.Exec(ctx, statement) })
}

// The errors of a row whose SQLSTATE does not say so, and those that other rows cause.
var (
	rowErrors = []uint16{
		1118, 1265, 1267, 1270, 1271, 1300, 1364, 1366, 1526, 1591, 1643, 1644, 3643, 3819, 3854, 3988,
	}
	conflictErrors = []uint16{1022, 1062, 1169, 1216, 1217, 1451, 1452, 1586}
)

func (dialect) Refusal(err error) (dataset.Refusal, bool) {
	answer, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return dataset.Refusal{}, false
	}
	class := string(answer.SQLState[:2])
	return dataset.Refusal{Reason: answer.Message, Blocked: slices.Contains(conflictErrors, answer.Number)},
		class == "22" || class == "23" || class == "45" || slices.Contains(rowErrors, answer.Number)
}

func (dialect) TuplesQuery(from string, columns []*sqltable.Column, tuples [][]string) string {
	var query strings.Builder
	query.WriteString(sqltable.NoTuples(from, columns))
	for _, tuple := range tuples {
		query.WriteString(" UNION ALL SELECT " + strings.Join(tuple, ", "))
	}
	return query.String()
}

// Assert gives the message as the value of a setting that cannot take it.
func (dialect) Assert(broken, message string) string {
	return "SET sql_mode = IF(" + broken + ", " + message + ", @@sql_mode)"
}

var _ interface {
	sqltable.WriteDialect
	sqltable.BulkLoader
	sqltable.VariableSetter
} = dialect{}
