// Package memtable is a table in memory, for the tests of the core. Only tests may import it.
//
// A [Table] scans, finds, counts, and reads and hashes key ranges. It takes writes in transactions, under a primary
// key and foreign keys. Its [Hooks] let a test fail a call, change rows at a chosen moment, or alter what is stored.
// It runs no SQL, so it refuses a filter, and its scripts are a line for each change.
//
// The package holds no state but that of each table, and imports only dataset and value.
package memtable
