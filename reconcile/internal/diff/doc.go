// Package diff compares one pair of datasets.
//
// A [Comparison] goes through three steps, and owns the pair's [Findings] from then on:
//
//  1. [Comparison.Plan] pairs the columns, and picks the key and the strategy.
//  2. [Comparison.Read] reads both sides by that strategy, and merge-joins their rows. It starts from the pair's
//     checkpoint if there is one. An incremental pair looks up only the keys that have changed.
//  3. [Comparison.Recheck] reads the keys that differ again, after a wait, beyond a time window, or once a
//     replica has caught up. While rows move it does so several times, and sets apart those that are in flight.
//
// A strategy only decides which rows reach the join: all of them (scan), those of the key ranges whose digests differ
// (ranges) or of the buckets whose digests differ (buckets), or those that a cluster could not prove equal (cluster).
// Among the first three, planner.go chooses by the estimates of package cost.
//
// The package only reads, and knows nothing of repairs.
//
// # Adding a strategy
//
//  1. Declare in package dataset what it needs from a dataset, and implement that in dialects/sqltable or
//     dialects/files.
//  2. Name it in package option. So that users can ask for it, add it to the strategies in reconcile/types.go,
//     job/options.go, config/job.go and cmd/reconcile/pair.go, and run "go test ./config -update".
//  3. In strategy.go, choose it in chooseReadPlan and start it in readAtOnce. Give it a time in package cost.
//  4. Have it load the rows of firstSelection into a worker, as ranges.go does, and count those that it proves equal
//     with tally.agree and the meter. It may skip no row if equal rows are listed, or if window.everyKey is set.
//  5. Test it on package memtable, as ranges_test.go does, and on real servers in package dialects.
package diff
