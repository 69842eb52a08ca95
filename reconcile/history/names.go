package history

import (
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// PairName is the name under which a pair is recorded: that of its table or job, after any member's, as in eu/orders.
// It is a [naming.Named].
type PairName string

// Names returns the name, and what is left of it after each slash.
func (n PairName) Names() (names []string) {
	for name, more := string(n), true; more; _, name, more = strings.Cut(name, "/") {
		names = append(names, name)
	}
	return names
}

// Matches reports whether a glob matches the pair, with or without its member, and in any naming convention.
func (n PairName) Matches(glob string) bool {
	return slices.ContainsFunc(n.Names(), func(name string) bool { return naming.MatchesLoosely(glob, name) })
}
