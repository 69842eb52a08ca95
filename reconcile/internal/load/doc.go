// Package load reads the rows of one side into a sorter, under their keys and with their text typed.
//
// A [Loader] takes rows from any kind of read, and retries it. [FullScan] is the first reading of whole datasets,
// which also finds the types of a file's text, and leaves out by a hash match the records that two files share.
// [ByKey] reads the rows of given keys.
//
// It owns the rows until its caller joins them. It compares nothing and writes nothing.
package load
