// Package xmlfile reads and writes XML data files. The reader goes through the file once to find the repeated
// element that holds the records and the names of their fields (outline.go), and again for each scan.
//
// It reads only through its [codec.Source], and writes only to the writer that it is given.
package xmlfile
