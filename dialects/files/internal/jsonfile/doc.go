// Package jsonfile reads and writes JSON and JSON Lines. The reader finds the array that holds the records
// (outline.go), and collects the names of their fields: from the first records if the source is sampled, and otherwise
// from all of them. Each scan then reads the file again.
//
// It reads only through its [codec.Source], and writes only to the writer that it is given.
package jsonfile
