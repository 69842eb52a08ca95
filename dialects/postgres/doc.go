// Package postgres is the [sqltable.Dialect] of PostgreSQL, on lib/pq. It knows PostgreSQL's catalogue, types, errors
// and SQL. syntax.go lists its abilities, and the files named write*.go hold the writing side.
//
// It keeps no setting in a session, so that it works behind a connection pooler. It may touch only the connections that
// it opens, and reads the environment variables and service files that psql does. Of the project it imports sqltable,
// watchdog, dataset and value.
package postgres
