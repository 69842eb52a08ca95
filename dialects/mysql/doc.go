// Package mysql is the [sqltable.Dialect] of MySQL and MariaDB, on go-sql-driver. It knows their catalogue, types,
// errors and SQL. syntax.go lists its abilities, and the files named write*.go hold the writing side.
//
// Its sessions are read-only except inside a writer's transaction. It may touch only the connections that it opens, and
// reads MYSQL_PWD and the certificate that an address names. Of the project it imports sqltable, watchdog, dataset and
// value.
package mysql
