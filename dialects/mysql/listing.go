package mysql

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// CheckListing fails unless the account is shown to see every table of a schema, or for "" of the connection's
// database. The catalogue lists only the tables on which it has a privilege.
func (d dialect) CheckListing(ctx context.Context, s *sqltable.Session, schema string) error {
	var server struct{ Current, Version string }
	err := s.Conn.GetContext(ctx, &server, "SELECT IFNULL(DATABASE(), '') AS `current`, VERSION() AS version")
	if err != nil {
		return err
	}
	database := d.Quote(cmp.Or(schema, server.Current))
	seesAll, err := seesAllTables(ctx, s, database, parseVersion(server.Version))
	if err != nil || seesAll {
		return err
	}
	return fmt.Errorf("the database may have tables that the account cannot see: GRANT SELECT ON %s.*", database)
}

// seesAllTables asks for a table that does not exist. The server says so only to an account with a privilege on all
// tables of the database, and weighs roles, wildcards and partial revokes itself.
func seesAllTables(ctx context.Context, s *sqltable.Session, database string, server version) (bool, error) {
	absent := database + ".`no such table " + rand.Text() + "`"
	told, err := isToldAbsent(ctx, s, "SELECT * FROM "+absent)
	if err != nil || told {
		return told, err
	}
	// Any other privilege on tables lists them too, and is enough for this statement.
	told, err = isToldAbsent(ctx, s, "SHOW CREATE TABLE "+absent)
	if err != nil || !told || !server.mariaDB && !server.mySQL5 {
		return told, err
	}
	// On MariaDB and MySQL 5.7 so is GRANT OPTION, which lists none.
	var grants []string
	if err := s.Select(ctx, &grants, "SHOW GRANTS"); err != nil {
		return false, err
	}
	return !slices.ContainsFunc(grants, func(grant string) bool {
		return strings.Contains(grant, ".* TO ") && strings.Contains(grant, " WITH GRANT OPTION")
	}), nil
}

// isToldAbsent reports whether a statement fails because its table does not exist, and not for lack of a privilege.
func isToldAbsent(ctx context.Context, s *sqltable.Session, statement string) (bool, error) {
	err := s.Exec(ctx, statement)
	switch errorNumber(err) {
	case errNoSuchTable, errNoSuchDatabase:
		return true, nil
	case errTableDenied, errDatabaseDenied:
		return false, nil
	default:
		return false, err
	}
}

// listDatabases selects those on which the account has a privilege.
const listDatabases = `SELECT schema_name FROM information_schema.schemata
	WHERE LOWER(schema_name) NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys', 'metrics_schema')`
