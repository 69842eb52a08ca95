// Package advice names the option for each way in which a warehouse differs from its source on purpose: a column that
// fills itself, soft deletes, and rows that the source has purged.
//
// It looks at a pair's columns and counts only, and touches no dataset.
package advice
