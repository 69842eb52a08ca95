// Package sharing keeps the members of a run from deleting or overwriting each other's rows. Where two have the same
// target table, one's rows could pass for the other's extra rows, unless a filter or a constant in the key divides it.
//
// It only counts rows.
package sharing
