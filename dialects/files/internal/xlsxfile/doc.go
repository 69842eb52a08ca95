// Package xlsxfile reads and writes Excel workbooks. The reader holds the styles and shared strings in memory
// (workbook.go), and streams the rows of one sheet. The encoder writes a workbook of one sheet.
//
// It opens only the file that its [codec.Source] names, and writes only to the writer that it is given.
package xlsxfile
