package postgres

import (
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

var _ sqltable.BucketDigester = dialect{}

// BucketDigests has the buckets fit in memory, whatever the server's work_mem. OFFSET keeps the planner from merging
// the subquery, and so from expecting a group for each key and sorting the table.
func (dialect) BucketDigests(v *sqltable.View, spec sqltable.DigestSpec, bucket, rows string) string {
	row := newDigestRow(v.Columns, spec)
	input := fmt.Sprintf("textsend('%s' || %s)", spec.Salt+spec.Separator, row.text)
	if spec.SameEngine {
		// The binary form of a record gives the length of each value, and marks the NULLs.
		input = fmt.Sprintf("record_send(ROW('%s'::text, %s))", spec.Salt, strings.Join(row.names, ", "))
	}
	// The sum is brought into the range of a bigint, of which to_hex gives the 64 bits.
	const digests = `SET LOCAL work_mem = '16MB'; SET LOCAL enable_hashagg = on;
		SELECT string_agg(concat_ws(' ', to_hex(bucket::int), to_hex(n),
			to_hex(((total %% %[1]s + 1.5 * %[1]s) %% %[1]s - 0.5 * %[1]s)::bigint)), ' ')
		FROM (SELECT bucket, count(*) n, sum(%s) total
			FROM (SELECT %s, %s FROM %s OFFSET 0) r (bucket, %s) GROUP BY bucket) d`
	return fmt.Sprintf(digests, sqltable.SumModulus, firstBytes("sha256("+input+")", 8),
		bucket, strings.Join(row.list, ", "), rows, strings.Join(row.names, ", "))
}

// firstBytes returns SQL for the first n of some bytes as an integer. Too few are filled up with zeros.
func firstBytes(bytes string, n int) string {
	return fmt.Sprintf("('x' || encode(substr(%s, 1, %d), 'hex'))::bit(%d)::bigint", bytes, n, 8*n)
}

func (dialect) HashCells(cells []sqltable.BucketCell, hash sqltable.CellHash) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		// Columns of different collations cannot be joined, and some collations allow no search.
		texts[i] = "(" + cell.SQL + `) COLLATE "C"`
		switch {
		case cell.Name == sqltable.RenderBinary:
			texts[i] = "encode(" + cell.SQL + ", 'hex')"
		case cell.UUID:
			texts[i] = "replace(lower(" + texts[i] + "), '-', '')"
		}
	}
	text := "coalesce(" + joinCells(texts, ",") + ", '')"
	bytes := "textsend(" + text + ")"
	switch hash {
	case sqltable.SHA256Hash:
		return firstBytes("sha256("+bytes+")", 3)
	case sqltable.HeadHash:
		return firstBytes(bytes, sqltable.EndBytes)
	case sqltable.TailHash:
		return firstBytes(fmt.Sprintf("substr(%s, length(%[1]s) - %d)", bytes, sqltable.EndBytes-1), sqltable.EndBytes)
	default:
		return "hashtext(" + text + ")"
	}
}

// InBuckets looks in a bitmap. Before PostgreSQL 14 a list is searched from its start for every row.
func (dialect) InBuckets(bucket string, numbers []int, count int) string {
	bitmap := make([]byte, count/8+1)
	for _, n := range numbers {
		bitmap[n/8] |= 1 << (n % 8)
	}
	return fmt.Sprintf("get_bit(decode('%x', 'hex'), %s::int) = 1", bitmap, bucket)
}
