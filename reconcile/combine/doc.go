// Package combine runs the modes of the compare command: set operations, field analysis and merges over two or
// more datasets.
//
// [Read] loads every dataset, sorted by key, into a [Combination], which owns those rows. [Combination.Each] then
// merge-joins them and makes the records of the result. It shares the loader, the join and the comparer with package
// diff, and never writes to a dataset.
package combine
