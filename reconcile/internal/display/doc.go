// Package display spells values for people: as they are written wherever that is safe, and so that two values that
// differ never look the same.
//
// It returns plain text without control characters. Escaping that for HTML or Markdown is up to the caller.
package display
