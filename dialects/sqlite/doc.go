// Package sqlite is the [sqltable.Dialect] of SQLite, on ncruces/go-sqlite3. It knows SQLite's catalogue, virtual
// tables, storage classes, errors and SQL. syntax.go lists its abilities, and the files named write*.go hold the
// writing side.
//
// It may touch only the database file, the journal files beside it, and SQLite's temporary files. Of the project it
// imports sqltable, dataset and value.
package sqlite
