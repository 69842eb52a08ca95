package postgres

import (
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// selectBoundaries is [sqltable.Syntax.Boundaries]. It counts on from each boundary to the next, so that the index is
// read once.
func selectBoundaries(p sqltable.Path, after []string, skip, chunkRows, n int) string {
	previous := numbered(`"boundary %d"`, len(p.Order))
	// The names hold a space, so as not to be taken for the table's or the filter's.
	return fmt.Sprintf(`WITH RECURSIVE "boundaries so far" ("boundary number", %[1]s) AS (
		SELECT 1, * FROM (%[2]s OFFSET %[3]d LIMIT 1) k
		UNION ALL
		SELECT "boundary number" + 1, k.* FROM "boundaries so far", LATERAL (%[4]s OFFSET %[5]d LIMIT 1) k
		WHERE "boundary number" < %[6]d)
		SELECT %[7]s FROM "boundaries so far" k ("boundary number", %[8]s) ORDER BY "boundary number"`,
		strings.Join(previous, ", "), p.Ordered(sqltable.Names(p.Order), p.After(after)), skip,
		p.Ordered(sqltable.Names(p.Order), p.After(previous)), chunkRows-1, n,
		sqltable.Reads(p.Key), sqltable.Names(p.Order))
}

// forEach returns a statement that runs a one-row query for each range, and
// selects the range's position before that row. Ranges of one shape share their
// query, which is then sent and planned once.
func forEach(p sqltable.Path, ranges []sqltable.Bounds, query func(sqltable.Bounds) string) string {
	var selects []string
	byShared := make([][]string, len(p.Order))
	for i, b := range ranges {
		if b.From == nil || b.To == nil {
			selects = append(selects, fmt.Sprintf("SELECT %d, * FROM (%s) d", i, query(b)))
			continue
		}
		row := fmt.Sprintf("(%d, %s, %s)", i, strings.Join(b.From, ", "), strings.Join(b.To, ", "))
		byShared[b.Shared] = append(byShared[b.Shared], row)
	}
	typed := typedNulls(p.From, p.Order)
	from, to := numbered(`"from %d"`, len(p.Order)), numbered(`"to %d"`, len(p.Order))
	for shared, rows := range byShared {
		if rows != nil {
			selects = append(selects, fmt.Sprintf(`SELECT "range number", d.* FROM (VALUES (-1, %[1]s, %[1]s), %[2]s)
				"key ranges" ("range number", %[3]s, %[4]s), LATERAL (%[5]s) d WHERE "range number" >= 0`,
				typed, strings.Join(rows, ", "), strings.Join(from, ", "), strings.Join(to, ", "),
				query(sqltable.Bounds{From: from, To: to, Shared: shared})))
		}
	}
	return strings.Join(selects, " UNION ALL ")
}

func numbered(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}
