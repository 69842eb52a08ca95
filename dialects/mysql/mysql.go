package mysql

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

const engine = "mysql"

// The server's error numbers that are told apart from their neighbours.
const (
	errDatabaseDenied  = 1044
	errNoSuchDatabase  = 1049
	errTableDenied     = 1142
	errColumnDenied    = 1143
	errNoSuchTable     = 1146
	errLockWaitTimeout = 1205
	errDeadlock        = 1213
	errNotSupported    = 1235
	errLockNoWait      = 3572
)

type dialect struct {
	zeroDatesNull bool
	lockWait      time.Duration
}

// Open returns the database at a mysql:// or mariadb:// URL, without connecting.
func Open(c dataset.Connection) (*sqltable.Database, error) {
	address, err := sqltable.ParseAddress(c)
	if err != nil {
		return nil, err
	}
	defaults, err := readOptionFile()
	if err != nil {
		return nil, err
	}
	u := withDefaults(*address.URL, defaults)
	config, err := configure(u)
	if err == nil {
		err = refuseUnknown(config, c.URL)
	}
	if err != nil {
		return nil, err
	}
	d := dialect{c.ZeroDatesNull, sqltable.LockWait(c)}
	connect := sqltable.Connector(connector{config, address.Stall, d.readSettings(), c.NewPassword}.connect)
	return sqltable.Open(d, connect, shown(u, config), c), nil
}

func (dialect) Quote(name string) string { return sqltable.QuoteWith("`", name) }

func errorNumber(err error) uint16 {
	if answer, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return answer.Number
	}
	return 0
}

func (dialect) Diagnose(err error) (sqltable.Fault, bool) {
	if errors.Is(err, mysql.ErrInvalidConn) {
		const advice = "the connection was cut or had stalled"
		return sqltable.Fault{QuotesNoValue: true, Transient: true, Advice: advice}, true
	}
	number := errorNumber(err)
	fault := sqltable.Fault{Code: strconv.Itoa(int(number)), QuotesNoValue: true}
	switch number {
	case 1040, 1053, 1159, 1161, 1203, 1226, 1412, 1927, 4031: // Full, shutting down, or cut off.
		fault.Transient = true
	case errLockWaitTimeout, errDeadlock, errLockNoWait:
		fault.Locked, fault.Transient = true, true
		fault.Advice = "to have its holder named, GRANT PROCESS ON *.*"
	case 1045, 1698:
		fault.Advice = "check the user and the password, " +
			"which may come from the URL, password_file, password_command, MYSQL_PWD or ~/.my.cnf"
	case errDatabaseDenied, 1227, errTableDenied, errColumnDenied:
		fault.Advice = "grant the account this privilege"
	case errNoSuchDatabase:
		fault.Advice = "check the database's name in the URL"
	case 1054, errNoSuchTable, 1317, 1792: // An unknown name, an interruption, or a write while read-only.
	case 1064: // A syntax error, whose message quotes the statement.
		fault.Malformed, fault.QuotesNoValue = true, false
	default:
		fault.QuotesNoValue = false
	}
	return fault, number != 0
}

// CheckReadable selects "*", which needs the privilege on every column, those that the catalogue hides included.
func (dialect) CheckReadable(ctx context.Context, s *sqltable.Session, from string) error {
	_, err := s.ColumnTypes(ctx, from)
	switch errorNumber(err) {
	case errNoSuchTable, errNoSuchDatabase:
		return nil
	case errTableDenied, errColumnDenied:
		return fmt.Errorf("the account may not read the whole table: %w", err)
	}
	return err
}
