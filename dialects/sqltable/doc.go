// Package sqltable reads and writes the tables of any SQL engine. A [Dialect] describes one engine. A [Database] holds
// its connection pool and what has been read of its catalogue, and each [Table] implements the interfaces of
// reconcile/dataset by building statements and running them.
//
// The package imports no engine and no driver, and knows nothing of comparisons.
//
// # Adding an engine
//
//  1. Implement [Dialect] in a new package under dialects: quoting, literals, the catalogue, and the meaning of errors.
//     Give each [Column] its type, with the engine's name in it, and in [Column.Read] the SQL that selects its
//     exact value.
//  2. Return the zero [Syntax] at first, and set a field wherever standard SQL is wrong or slow on the engine.
//  3. Write a function that parses the URL with [ParseAddress] and calls [Open] with a connector. If the engine is
//     reached over a network, dial through package watchdog.
//  4. Register that function as package dialects describes. Tables can now be scanned.
//  5. Add any of the abilities below. Assert each interface at compile time, as the engines do in their syntax.go,
//     since they are found by type assertion.
//
// To read less:
//
//   - [Column.Findable] and [Relation.Indexes] let rows be looked up by key.
//   - [Column.Orders] lets a table be read by key ranges.
//   - [Column.Renderings] and [Digester] have the server hash each range, so that only differing ones are fetched.
//   - [BucketDigester] has the server hash rows into buckets, which needs no index. Its [Divider] cuts that into
//     short statements.
//   - [Estimator] lets the core choose a strategy by cost.
//   - [ClusterJoiner] has a cluster compare two of its own tables.
//   - [DefinitionChecker] spares a second description of each table at the end of a run.
//   - [Streamer] takes rows from the driver in a better way than database/sql.
//
// To describe the server more fully:
//
//   - [MultiSchema] lists the tables of every schema, and [ViewLister] names the views beside them.
//   - [PrivilegeChecker] and [ListingChecker] detect columns and tables that are hidden from the account.
//   - [Replica] finds the replication that writes to a table, and waits for it. [Acknowledger] shortens that wait.
//   - [ActivityReporter] measures the load, names the holders of locks, and lets a long read give way.
//   - [StructureDialect] and [SequenceDialect] describe constraints, indexes, defaults and sequences.
//   - [Zoner] runs the user's filters in a time zone.
//
// To make its tables targets of writes, implement the interfaces in write_dialect.go.
package sqltable
