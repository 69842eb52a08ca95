// Package wording puts the summary of a pair into words: its verdict, what the verdict does not cover, its patterns and
// its structure. Reports, the history, the dashboard, alerts and logs all use it, so they say the same thing alike.
//
// It returns plain text, which the caller lays out and escapes. It reads no row.
package wording
