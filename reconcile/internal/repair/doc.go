// Package repair writes a comparison's findings to the target: it inserts missing rows, and if asked updates changed
// ones and deletes extra ones.
//
// A [Table] takes a [Plan] and [Findings], and gives back an [Outcome]. [Run] writes several tables in the order of
// their foreign keys and triggers. Each operation on a table is a pass over the findings in batches. Each batch is one
// transaction: read the source again, lock, read the target again, write, read back, save the undo script, commit.
// A batch that meets another session's lock, or takes too long, rolls back and is written in smaller parts.
// A dry run or a script makes the same passes, but asks the target what it would refuse instead of writing.
//
// It is the only package that changes a dataset. It makes no SQL statement, and changes neither the findings
// nor the verdict.
package repair
