package report

import (
	"strings"

	"github.com/reconcile/reconcile/reconcile/internal/display"
)

// Harmless escapes every control character in text except the line feed, so that the text cannot send commands to a
// terminal.
func Harmless(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = display.OneLine(line)
	}
	return strings.Join(lines, "\n")
}

// leftToRight is an invisible mark that plain text has on both sides of right-to-left words, to keep them in place.
const leftToRight = "\u200e"

// isolated marks a whole value, where [display.Isolate] would mark each of its phrases.
func isolated(value string) string {
	if display.HasRightToLeft(value) {
		return leftToRight + value + leftToRight
	}
	return value
}
