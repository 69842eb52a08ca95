// Package drift declares what a comparison finds and what a repair does about it: the [Kind] of a difference, a
// listed row, and the counts. Their JSON names are those of the reports.
//
// It holds data only. Package reconcile gives callers the same types under its own name.
package drift
