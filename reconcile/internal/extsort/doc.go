// Package extsort is the external sort and the merge-join.
//
// A [Sorter] orders records by key within a [Memory] budget, and spills sorted runs to a temporary file past it.
// [Join] walks any number of sorted streams key by key. A [Spool] keeps records on disk unsorted, and a [Pipe] hands
// them from one goroutine to another.
//
// A record is a key that bytes.Compare orders, and cells that are never looked into. The package owns the budget
// and every temporary file, and knows nothing of datasets or columns.
package extsort
