package dataset

import (
	"slices"
	"strings"
)

// AllOf joins SQL conditions with AND, and leaves out the empty ones.
func AllOf(conditions ...string) string {
	conditions = slices.DeleteFunc(conditions, func(c string) bool { return strings.TrimSpace(c) == "" })
	if len(conditions) < 2 {
		return strings.Join(conditions, "")
	}
	// Each condition ends its line, since it may end in a comment.
	return "(" + strings.Join(conditions, "\n) AND (") + "\n)"
}
