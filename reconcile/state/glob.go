package state

import (
	"encoding/json"
	"slices"
)

// Glob is what a glob of tables or files matched in one run. It is a document of its own.
type Glob struct {
	// Stated is the number of members that the job gave, or 0.
	Stated  int      `json:"stated"`
	Members []string `json:"members"`
}

// ParseGlob reads a [Glob.Document]. One that is empty or damaged has no members.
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
	return g.Stated == now.Stated && slices.Equal(g.Members, now.Members)
}

// Vanished returns the members that a later run lacks. It returns none if the stated number has changed since, which is
// how a user says that they are meant to be gone.
func (g Glob) Vanished(now Glob) (names []string) {
	for _, name := range g.Members {
		if g.Stated == now.Stated && !slices.Contains(now.Members, name) {
			names = append(names, name)
		}
	}
	return names
}
