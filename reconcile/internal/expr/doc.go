// Package expr reads the SQL expressions of checks, defaults and indexes, as any of the engines prints them, into a
// canonical form. The usual ways to write one condition give the same [Term], and different conditions never do.
//
// It evaluates nothing, and knows of a table only what its caller says of each column.
package expr
