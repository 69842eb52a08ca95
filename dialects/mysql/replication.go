package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

const errSyntax = 1064

// status is a row of a SHOW statement, under MySQL's present names for its columns.
type status map[string]sql.NullString

var presentNames = strings.NewReplacer("Master", "Source", "Connection_name", "Channel_Name")

// show runs the first of some spellings of a statement that the server knows.
func show(ctx context.Context, s *sqltable.Session, spellings ...string) (found []status, err error) {
	rows, err := s.Conn.QueryContext(ctx, spellings[0])
	if errorNumber(err) == errSyntax && len(spellings) > 1 {
		return show(ctx, s, spellings[1:]...)
	}
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, fields := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		fields[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return nil, err
		}
		row := status{}
		for i, name := range names {
			row[presentNames.Replace(name)] = values[i]
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

// channels returns the status of each stream that the server receives.
func channels(ctx context.Context, s *sqltable.Session) ([]status, error) {
	return show(ctx, s, "SHOW /*M! ALL SLAVES */ /*!50700 REPLICA */ STATUS", "SHOW SLAVE STATUS")
}

// Lag is the longest among the server's replication channels.
func (dialect) Lag(ctx context.Context, s *sqltable.Session) (time.Duration, error) {
	lag, aurora, err := auroraLag(ctx, s)
	if aurora || err != nil {
		return lag, err
	}
	all, err := channels(ctx, s)
	for _, channel := range all {
		seconds, notRunning := strconv.Atoi(channel["Seconds_Behind_Source"].String)
		if notRunning != nil {
			return 0, sqltable.ErrReplicationStopped
		}
		lag = max(lag, time.Duration(seconds)*time.Second)
	}
	return lag, err
}

// Upstreams knows a leader by its server id, and on MySQL by its UUID too.
func (dialect) Upstreams(ctx context.Context, s *sqltable.Session) (upstreams []sqltable.Upstream, err error) {
	if _, aurora, _ := auroraLag(ctx, s); aurora { // An error leaves the channels to be asked for.
		return []sqltable.Upstream{{Role: "replica", Fragile: "takes no writes: repair its writer instead"}}, nil
	}
	all, err := channels(ctx, s)
	if errorNumber(err) == errNeedsPrivilege {
		return hiddenUpstreams(ctx, s)
	}
	if err != nil || len(all) == 0 {
		return nil, err
	}
	// A local write would take a sequence number that the leader's next transaction has too.
	var fragile string
	err = s.Conn.GetContext(ctx, &fragile, "SELECT IF(0 /*M! OR @@log_bin AND @@gtid_strict_mode */, "+
		"'with gtid_strict_mode a write would stop its replication: repair its leader instead', '')")
	for _, channel := range all {
		upstreams = append(upstreams, sqltable.Upstream{
			Role: "replica", Fragile: fragile, Name: channel["Channel_Name"].String,
			Stopped: !channel["Seconds_Behind_Source"].Valid,
			Leader:  channel["Source_Server_Id"].String + " " + channel["Source_UUID"].String,
		})
	}
	return upstreams, err
}

// hiddenUpstreams is for an account that may not see the channels. MariaDB and MySQL 5.7 still tell it whether
// replication is running.
func hiddenUpstreams(ctx context.Context, s *sqltable.Session) ([]sqltable.Upstream, error) {
	rows, err := show(ctx, s, "SHOW GLOBAL STATUS WHERE Variable_name IN ('Slave_running', 'Slaves_running') "+
		"AND Value NOT IN ('OFF', '0')")
	if len(rows) == 0 {
		return nil, err
	}
	const grant = "GRANT REPLICA MONITOR ON *.* (on MySQL, REPLICATION CLIENT)"
	return []sqltable.Upstream{{Role: "replica", Hidden: grant}}, nil
}

func (dialect) Leads(ctx context.Context, s *sqltable.Session, upstream sqltable.Upstream) (leads bool, err error) {
	err = s.Conn.GetContext(ctx, &leads, "SELECT @@log_bin AND CONCAT(@@server_id, ' ' /*!50700 , @@server_uuid */) = "+
		quoteText(upstream.Leader))
	return leads, err
}

// Position is the offset in the binary log, and after a space the name of that file.
func (dialect) Position(ctx context.Context, s *sqltable.Session) (string, error) {
	rows, err := show(ctx, s, "SHOW MASTER STATUS", "SHOW BINARY LOG STATUS")
	switch {
	case err != nil:
		return "", err
	case len(rows) == 0:
		return "", errors.New("the server has no binary log")
	}
	return rows[0]["Position"].String + " " + rows[0]["File"].String, nil
}

func (dialect) Reached(ctx context.Context, s *sqltable.Session, u sqltable.Upstream, position string) (bool, error) {
	all, err := channels(ctx, s)
	if err != nil {
		return false, err
	}
	offset, file, _ := strings.Cut(position, " ")
	for _, channel := range all {
		if channel["Channel_Name"].String == u.Name {
			return cmp.Or(
				compareDigits(path.Ext(channel["Relay_Source_Log_File"].String), path.Ext(file)),
				compareDigits(channel["Exec_Source_Log_Pos"].String, offset),
			) >= 0, nil
		}
	}
	return false, fmt.Errorf("the replication channel %q has been removed", u.Name)
}

// compareDigits orders two numbers that are padded to the same least width, as those of binary logs are.
func compareDigits(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
