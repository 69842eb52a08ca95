// Package globs finds the tables that a glob among a job's sources matches, and checks those and the files of a folder
// or a glob. A glob that matches less than it should looks like deleted rows, so its matches are counted, and compared
// with those of the last run.
//
// It lists and describes tables, and reads no row.
package globs
