package naming

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// HasWildcard reports whether a glob is more than a plain name.
func HasWildcard(glob string) bool { return strings.ContainsAny(glob, "*?[") }

// MatchesAny reports whether a glob matches one of some names.
func MatchesAny(glob string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return Matches(glob, name) })
}

// MatchesLoosely reports whether a glob matches a name, or is that name in another naming convention.
func MatchesLoosely(glob, name string) bool { return Matches(glob, name) || Loose(glob) == Loose(name) }

// GlobsFirst returns the keys of a map, with globs before plain names. Applying them in that order lets a plain name
// override a glob.
func GlobsFirst[V any](byGlob map[string]V) []string {
	var globs, plain []string
	for _, key := range slices.Sorted(maps.Keys(byGlob)) {
		if HasWildcard(key) {
			globs = append(globs, key)
		} else {
			plain = append(plain, key)
		}
	}
	return append(globs, plain...)
}

// SplitGlobs divides a list into the globs that pick names and those that leave names out, which lose their
// leading "!".
func SplitGlobs(globs []string) (wanted, unwanted []string) {
	for _, glob := range globs {
		if pattern, negated := strings.CutPrefix(glob, "!"); negated {
			unwanted = append(unwanted, pattern)
		} else {
			wanted = append(wanted, glob)
		}
	}
	return wanted, unwanted
}

// Picks reports whether a list of globs picks an item, given a function that tells whether one glob matches it. The
// item must match one of the plain globs, if there are any, and none of those that start with "!".
func Picks(globs []string, matches func(glob string) bool) bool {
	wanted, unwanted := SplitGlobs(globs)
	return (wanted == nil || slices.ContainsFunc(wanted, matches)) && !slices.ContainsFunc(unwanted, matches)
}

// Named is something that globs can pick.
type Named interface {
	// Names returns all that it is called, for a suggestion.
	Names() []string
	Matches(glob string) bool
}

// CheckGlob fails unless a glob matches one of the items. kind is the word for an item.
func CheckGlob[T Named](items []T, glob, kind string) error {
	var names []string
	for _, item := range items {
		if item.Matches(glob) {
			return nil
		}
		names = append(names, item.Names()...)
	}
	return fmt.Errorf("%q matches no %s%s", glob, kind, DidYouMean(glob, names))
}

// Pick divides items into those that a list of globs [Picks], and the others. It fails for a plain glob that matches
// nothing, and if no item is left. kind is the word for an item.
func Pick[T Named](items []T, globs []string, kind string) (picked, others []T, err error) {
	wanted, _ := SplitGlobs(globs)
	for _, glob := range wanted {
		if err := CheckGlob(items, glob, kind); err != nil {
			return nil, nil, err
		}
	}
	for _, item := range items {
		if Picks(globs, item.Matches) {
			picked = append(picked, item)
		} else {
			others = append(others, item)
		}
	}
	if picked == nil {
		return nil, nil, fmt.Errorf("%s leaves no %s", strings.Join(globs, ","), kind)
	}
	return picked, others, nil
}

// PickNames is [Pick] for names. A glob that is one of the names stands for that name alone, as in [FindPattern].
func PickNames(names, globs []string, kind string) (picked []string, err error) {
	wanted, unwanted := SplitGlobs(globs)
	matched := map[string][]int{}
	for _, glob := range slices.Concat(wanted, unwanted) {
		matched[glob], _ = FindPattern(names, glob)
	}
	items := make([]listedName, len(names))
	for i, name := range names {
		items[i] = listedName{name, i, matched}
	}
	items, _, err = Pick(items, globs, kind)
	for _, item := range items {
		picked = append(picked, item.name)
	}
	return picked, err
}

// listedName is one name of a list. matched has, for each glob, the sorted positions of the names that it matches.
type listedName struct {
	name     string
	position int
	matched  map[string][]int
}

func (n listedName) Names() []string { return []string{n.name} }

func (n listedName) Matches(glob string) bool {
	_, found := slices.BinarySearch(n.matched[glob], n.position)
	return found
}
