package mysql

import (
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// The oldest releases that are accepted. MySQL 5.6 has no generated columns in its catalogue, and MariaDB 10.1 no WITH.
const (
	oldestMySQL   = "5.7"
	oldestMariaDB = "10.2"
)

// version is as much of a server's version as tells its SQL, collations and types apart.
type version struct {
	mariaDB bool
	// mySQL5 has no WITH, no window functions and no CHECK constraints, and InnoDB's catalogue is as in MariaDB.
	mySQL5 bool
}

func parseVersion(text string) version {
	mariaDB := strings.Contains(text, "MariaDB")
	return version{mariaDB: mariaDB, mySQL5: !mariaDB && sqltable.Older(text, "8.0")}
}

func checkVersion(text string) error {
	if parseVersion(text).mariaDB {
		// A proxy may answer with the version of the handshake, which has this prefix for the sake of old clients.
		return sqltable.CheckVersion("MariaDB", strings.TrimPrefix(text, "5.5.5-"), oldestMariaDB)
	}
	return sqltable.CheckVersion("MySQL", text, oldestMySQL)
}
