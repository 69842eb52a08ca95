// Package tables lists the tables of databases and pairs them by name: all of two whole databases, or the one that goes
// with the other side's table or file. It applies tables and map_tables, says what is left out, and suggests partners
// for the tables that have none.
//
// It lists and describes tables, and reads no row.
package tables
