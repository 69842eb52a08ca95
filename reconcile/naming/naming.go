package naming

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// DidYouMean returns `; did you mean "x"?` for the known name nearest to name,
// to end an error message with, or "" if none is near.
func DidYouMean(name string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	distance := func(other string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(nearest) > max(2, len(nearest)/2) {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// Matches reports whether a glob matches the name of a column or table, in any
// letter case. A slash is an ordinary character, and a malformed glob matches only itself.
func Matches(glob, name string) bool {
	flatten := func(s string) string { return strings.ReplaceAll(strings.ToLower(s), "/", "\x00") }
	matched, _ := path.Match(flatten(glob), flatten(name))
	return matched || strings.EqualFold(glob, name)
}

// Find returns the position of name, exactly or else without regard to letter case, or -1.
func Find(names []string, name string) int {
	exact := slices.Index(names, name)
	if exact >= 0 {
		return exact
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// FindPattern returns the position of pattern itself if [Find] finds it among the names. Otherwise it sets glob, and
// returns the positions of all the names that pattern matches as a glob, which may be none.
func FindPattern(names []string, pattern string) (positions []int, glob bool) {
	found := Find(names, pattern)
	if found >= 0 {
		return []int{found}, false
	}
	for i, name := range names {
		if Matches(pattern, name) {
			positions = append(positions, i)
		}
	}
	return positions, true
}
