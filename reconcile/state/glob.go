package state

import (
	"encoding/json"
	"slices"
)

// Glob is what a glob of tables or files matched in one run. It is a document of its own.
type Glob struct {
	// Expected is the number of matches that the job expects, or 0.
	Expected int      `json:"expected"`
	Matches  []string `json:"matches"`
}

// ParseGlob reads a [Glob.Document]. One that is empty or damaged has no matches.
func ParseGlob(document []byte) (g Glob) {
	if json.Unmarshal(document, &g) != nil {
		return Glob{}
	}
	return g
}

// Document returns the glob as it is stored.
func (g Glob) Document() []byte {
	document, _ := json.Marshal(g) // It holds only text and a number.
	return document
}

// Equal reports whether nothing has changed.
func (g Glob) Equal(now Glob) bool {
	return g.Expected == now.Expected && slices.Equal(g.Matches, now.Matches)
}

// Vanished returns the matches that a later run lacks. It returns none if the expected number has changed since,
// which is how a user says that they are meant to be gone.
func (g Glob) Vanished(now Glob) (names []string) {
	// Paths that differ only in a masked value have one name.
	left := map[string]int{}
	for _, name := range now.Matches {
		left[name]++
	}
	for _, name := range g.Matches {
		left[name]--
		if g.Expected == now.Expected && left[name] < 0 {
			names = append(names, name)
		}
	}
	return names
}
