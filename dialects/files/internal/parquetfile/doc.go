// Package parquetfile reads and writes Parquet files. The parquet-go library decodes and encodes the pages; this
// package maps them to and from cells.
//
// Rows are read in two ways, over the same page cursors (leaf.go). read.go formats every value as text, and handles
// any schema. raw.go and batch.go copy the stored bytes of flat columns unformatted, which about halves the time to
// compare two files of one schema.
//
// It opens only the file that its [codec.Source] names. The encoder also keeps one temporary file until it is
// closed.
package parquetfile
