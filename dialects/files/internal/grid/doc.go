// Package grid finds the header in rows of cells, for CSV files and XLSX sheets. It tells titles above a table from
// the table's header, and maps the cells of later rows to the header's columns.
//
// It sees only the cells that it is given, and opens no file.
package grid
