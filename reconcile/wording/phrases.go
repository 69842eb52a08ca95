package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
)

// MaxListed is the number of names or lines after which a list only counts the others.
const MaxListed = 10

// Count returns a number and a noun, as in "1 row" or "1,200 rows".
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// ShortNames lists the first names, and counts the others.
func ShortNames(names []string) string {
	more := len(names) - MaxListed
	if more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:MaxListed], ", "), more)
	}
	return strings.Join(names, ", ")
}

// InPairs names the pairs that a line applies to.
func InPairs(names []string, pairs int) string {
	if len(names) == pairs {
		return " (in every pair)"
	}
	return " (in " + ShortNames(names) + ")"
}

// InUTC spells a time to the second.
func InUTC(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

// Amounts names each kind of drift with its amount, as in "2 changed rows, 1 extra row".
func Amounts(a reconcile.Amounts) string {
	var parts []string
	nouns := []string{"changed row", "missing row", "extra row", "unpaired column"}
	for i, n := range []int64{a.Changed, a.Missing, a.Extra, a.Schema} {
		if n > 0 {
			parts = append(parts, Count(n, nouns[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// MatchedBy says how the rows of a pair with some key are matched.
func MatchedBy(key []string) string {
	if len(key) == 0 {
		return "no key, whole rows matched"
	}
	return "key " + strings.Join(key, ", ")
}

// Elapsed rounds a number of seconds for a person.
func Elapsed(seconds float64) time.Duration {
	span := time.Duration(seconds * float64(time.Second))
	if span < time.Second {
		return max(span.Round(time.Millisecond), time.Millisecond)
	}
	return span.Round(100 * time.Millisecond)
}
