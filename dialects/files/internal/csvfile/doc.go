// Package csvfile reads and writes delimited text: CSV and TSV. The reader detects the separator and the header from
// the first rows (layout.go), and cuts the text into records with a parser of its own (split.go).
//
// It reads only through its [codec.Source], and writes only to the writer that it is given.
package csvfile
