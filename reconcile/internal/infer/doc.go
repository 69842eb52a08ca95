// Package infer finds the types and formats of the text in a data file, and parses that text into typed values.
//
// A CSV file says nothing about what 01/02/2024 or 1.234 means, so the work has three steps:
//
//  1. While a file is read, [Observe] adds each row to one [ColumnStats] for each column.
//  2. When all files are read, [Kind] picks each column's kind from the statistics of all of them,
//     and [Type] its size.
//  3. [ColumnStats.Parser] resolves what is ambiguous in one file's column, such as the order of day and month,
//     and returns the [Parser] for its cells.
//
// The number and date parsers here are the lenient ones, for text as people write it. The strict ones, for text as
// databases print it, are in package value.
//
// The package sees only cells. It opens no file, starts no goroutine, and knows nothing of datasets or comparisons.
package infer
