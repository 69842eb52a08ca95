// Package sqltext splits the SQL that a catalogue holds into tokens, and nests them by their parentheses. It knows how
// engines quote, but none of their grammar.
//
// It imports nothing of the project.
package sqltext
