// Package structure compares the definitions of two tables: keys, indexes, NOT NULL, defaults, checks, types and
// sequences. It compares what they mean, and never what they are called.
//
// Each declaration becomes a rule with a canonical form, in which columns stand as the pair's mapping pairs them. Rules
// of the same form cancel out. One that is left is a difference, unless the engines differ and this package does not
// understand it: it is then listed as not compared.
//
// It reads catalogues through [dataset.Catalogue], for many tables at once, and never reads rows.
package structure
