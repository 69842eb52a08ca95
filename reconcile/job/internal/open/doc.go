// Package open turns resolved addresses into datasets. It owns the connection pools of one run, and the tracing of
// their statements.
//
// It imports no database engine or file format, and opens them through functions that it is given. By itself it only
// reads password files and runs password commands.
package open
