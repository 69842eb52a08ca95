// Package compose makes one dataset of others: the rows of several tables, queries or files, its shards, each with
// constant columns of its own. The join and the writer take it as they take a table.
//
// Constants never reach a shard's server. They are added to its rows as those arrive, and taken out of the keys that
// it is asked for. Where a shard is hashed, the target's rows are selected by the constants instead, and both sides
// hash the other columns. So each shard keeps its own indexes and digests, whatever its engine.
//
// The package makes no SQL statement, and opens nothing.
package compose
