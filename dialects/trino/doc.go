// Package trino is the [sqltable.Dialect] of Trino, on trinodb/trino-go-client. It only reads, and it can have the
// cluster compare two of its own tables (join.go and proof.go). syntax.go lists its abilities.
//
// Some of Trino's connectors change values without an error (losses.go). Their tables are read through query
// pass-through, in which the remote database runs the query (passthrough.go). Where that is impossible, the affected
// columns are marked unreadable (exact.go).
//
// It may touch only the connections that it opens. Of the project it imports sqltable, watchdog, dataset and value.
package trino
