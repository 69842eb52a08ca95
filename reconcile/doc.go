// Package reconcile proves that two datasets agree, shows where they do not,
// and repairs the target.
//
// [Run] takes pairs of datasets and returns a [Result]. Package dialects opens
// datasets from their addresses, and package report prints results.
//
// Data moves one way: plan, read, merge-join, spool, recheck, write. Memory is
// bounded throughout, because rows past the budget spill to temporary files.
package reconcile
