// Package hierarchy finds the pairs of two whole databases whose sides divide the same rows among tables in different
// ways. A table is paired without the tables that inherit from it, but with its partitions. So where inheritance meets
// partitions or a single table, rows would seem missing or extra, and a sync would double or delete them.
//
// It only reads.
package hierarchy
