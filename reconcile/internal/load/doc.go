// Package load reads the rows of one side into a sorter, under their keys.
//
// A [Loader] takes rows from any kind of read, and retries it. [FullScan] reads whole datasets: it also finds the
// types of a file's text, and uses a hash match to leave out the records that two files share. [ByKey] reads the
// rows of given keys.
//
// The package owns the rows until its caller joins them. It never decides that rows differ, and writes to no
// dataset.
package load
