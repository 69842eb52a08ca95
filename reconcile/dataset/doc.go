// Package dataset declares what the core needs from a table, a query or a file. The packages under dialects
// implement it.
//
// Every [Dataset] can describe itself and be scanned. Further abilities are optional interfaces. All but the last four
// only save work or allow a safety check:
//
//	[Finder]      looks rows up by key
//	[Chunker]     reads and hashes key ranges
//	[Bucketer]    hashes rows into buckets, in any order
//	[Estimator]   tells what a reading would cost
//	[Joiner]      has a cluster run the join
//	[RawScanner]  passes a file's records on undecoded
//	[Sampler]     takes a file's columns from its first records
//	[RowCounter]  counts rows without sending them
//	[Alterable]   tells whether its definition has changed
//	[Zoned]       runs filters in a time zone
//	[LocalClock]  tells how far its local time is from UTC
//	[Replicated]  tells whether replication writes to it, and waits for that
//	[Tracked]     tells which rows have changed since an earlier run
//	[Matcher]     spells a filter for given values
//	[Computer]    adds columns from SQL expressions
//	[Composite]   is made of other datasets
//	[Structured]  describes its constraints, indexes and sequences
//	[Writable]    takes writes
//
// The package holds no state, and imports only value and sqltext.
package dataset
