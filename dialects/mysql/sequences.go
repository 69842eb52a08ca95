package mysql

import (
	"context"
	"errors"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// MayHaveSequence is true only on MariaDB. AUTO_INCREMENT follows the numbers that are inserted.
func (dialect) MayHaveSequence(c *sqltable.Column) bool { return c.Sequence != "" }

// Sequences takes the first number that the server has not cached for the next, since it shows no other. So it misses a
// sequence that is behind by less than its cache.
func (dialect) Sequences(
	ctx context.Context, s *sqltable.Session, tables []*sqltable.Relation,
) (sequences []sqltable.ColumnSequence, err error) {
	for n, r := range tables {
		for _, c := range r.Columns {
			if c.Sequence == "" || !c.Type.Kind.Numeric() {
				continue
			}
			read := readSequence(ctx, s, c.Name, c.Sequence)
			q := sqltable.ColumnSequence{Table: n}
			q.Step, q.Last, q.Cycles = read.Step, read.Max, read.Cycles
			if q.Step < 0 {
				q.Last = read.Min
			}
			q.Column, q.Name = c.Name, quoting.Parse(c.Sequence).String()
			q.Next = "SELECT next_not_cached_value FROM " + c.Sequence
			switch {
			case errorNumber(read.Denied) == errTableDenied:
				q.Step, q.Unknown = 0, "the account may not read it: GRANT SELECT ON "+c.Sequence
			case read.Denied != nil:
				return nil, errors.Unwrap(read.Denied)
			}
			sequences = append(sequences, q)
		}
	}
	return sequences, nil
}
