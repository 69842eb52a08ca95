// Package view decides what a report says, whatever its format: the order of the pairs, the rows to list, the totals,
// the terms and the short lists. Text, HTML and Markdown therefore say the same things.
//
// Its strings are plain text, which each format escapes.
package view
