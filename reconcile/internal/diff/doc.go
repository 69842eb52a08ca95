// Package diff compares one pair of datasets.
//
// A [Comparison] goes through three steps, and owns the pair's [Findings] from then on:
//
//  1. [Comparison.Plan] pairs the columns, and picks the key and the strategy.
//  2. [Comparison.Read] reads both sides by that strategy, and merge-joins their rows.
//  3. [Comparison.Recheck] reads the keys that differ again, after a wait or beyond a time window.
//
// A strategy only decides which rows reach the join: all of them (scan), those of the key ranges whose digests differ
// (ranges), or those that a cluster could not prove equal (cluster). To add one, name it in package option, and
// declare in package dataset what it needs from a dataset. Then choose and start it in strategy.go, and have it load
// rows into a worker, as ranges.go does.
//
// The package only reads, and knows nothing of repairs.
package diff
