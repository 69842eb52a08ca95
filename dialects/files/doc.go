// Package files reads and writes data files: CSV, TSV, JSON, JSON Lines, Parquet, XLSX and XML. [Open] returns a
// file as a dataset, and [Create] and [NewEncoder] write rows. Readers stream, and decide only where a file's
// records and columns are. Giving types to its text is left to the comparison.
//
// This package picks the format by the file's extension, and does what is the same for all formats: compression,
// pipes, datasets of several parts, atomic replacement, and putting the path into errors.
// Each format is a package under internal.
//
// To add a format:
//
//  1. Make a package under internal that implements the Reader and Encoder interfaces of internal/codec.
//     internal/xmlfile is a small example. For the fast comparison of two files, also implement codec.RawReader.
//  2. In format.go, add a [Format] constant, a line in the table of formats, and the extension to errFormat.
//     The table says whether the format is compressed already, and spellings has its other extensions.
//  3. Add the extension to the list in conform_test.go, the package to cmd/reconcile/imports_test.go,
//     and the format to docs/files.md.
package files
