// Package reconcile proves that two datasets agree, shows where they do not, and repairs the target.
//
// [Run] takes pairs of datasets and returns a [Result]. [Explain] gives their plans without comparing a row,
// and [Combine] runs a set operation or a merge. Package dialects opens datasets from their addresses, and
// package report prints results.
//
// This package owns the phases of a run and the verdict on each pair. The work of each phase is done below it:
//
//	compare   internal/diff        plans a pair, reads it by a strategy, and reads the differing keys again
//	check     internal/hierarchy   fails tables whose rows the two sides divide in different ways
//	          internal/sharing     keeps the members of [RunEach] from changing each other's rows
//	repair    internal/repair      writes to the target in verified batches
//	confirm   internal/tally       counts what is left, and tells when to compare again
//	conclude  internal/structure   compares the tables' definitions
//	          internal/advice      names the option for a difference that may be intended
//
// To add an engine, start from package dialects/sqltable; for a file format, from dialects/files; and for a new way
// of reading a pair, from internal/diff.
package reconcile
