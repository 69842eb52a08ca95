// Package jsonfile reads and writes JSON and JSON Lines. The reader finds the array that holds the records
// (outline.go), reads the file once to collect the names of all their fields, and again for each scan.
//
// It reads only through its [codec.Source], and writes only to the writer that it is given.
package jsonfile
