// Package dialects turns an address into a database or a file that the core can read. It holds no state and no SQL: it
// only chooses among the packages below it, which implement the interfaces of reconcile/dataset.
//
//	sqltable                        runs SQL for every engine
//	postgres, mysql, sqlite, trino  say what differs by engine
//	watchdog                        ends a connection that has stalled
//	files                           reads and writes data files, with a package for each format
//	dialecttest                     holds the conformance suite and the test servers
//
// # Adding an engine
//
//  1. Create a package beside postgres that implements [sqltable.Dialect]. The documentation of package sqltable goes
//     through what it must and may provide.
//  2. Give it a function Open(dataset.Connection) (*sqltable.Database, error), which does not connect.
//  3. Add its URL scheme to engines, in dialects.go. Every command can now read its tables. An address
//     without "://", such as SQLite's, must also be known to reconcile/job/address.go.
//  4. Add the package to the engines in cmd/reconcile/imports_test.go.
//  5. Tell package dialecttest how to start its server. conformance_test.go then runs ConformReading and
//     ConformTable on it.
//  6. Name it in the help of cmd/reconcile/diff.go and in docs/databases.md, and if it can write, in
//     [dataset.ErrNotWritable].
//
// To add a file format, see package files.
package dialects
