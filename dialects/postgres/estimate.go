package postgres

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

var _ sqltable.Estimator = dialect{}

// estimateTable sums up a table and those whose rows it shows. Its arguments are the table's name, that of the first
// column of the key's index, and whether the table's own rows are all that count. As the server's planner does, it
// scales the rows that were last counted by the pages that there are now.
const estimateTable = `SELECT ` + serverIdentity + ` AS server,
	pg_size_bytes(current_setting('shared_buffers')) AS cachebytes, m.*,
	(SELECT count(*) FROM pg_inherits WHERE inhparent = c.oid AND EXISTS (SELECT FROM pg_partitioned_table
		JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
		WHERE partrelid = c.oid AND partstrat <> 'h' AND attname = %[2]s)) AS partitionsbykey
	FROM pg_class c, LATERAL (` + family + `SELECT count(*) AS tables, coalesce(sum(bytes), 0)::bigint AS bytes,
		coalesce(sum(pg_relation_size(nullif(reltoastrelid, 0))), 0)::bigint AS toastbytes,
		coalesce(sum(CASE WHEN reltuples > 0 AND relpages > 0
			THEN reltuples / relpages * bytes / current_setting('block_size')::int
			ELSE greatest(pg_stat_get_live_tuples(id), bytes / 1000) END), 0)::bigint AS rows,
		(SELECT correlation FROM pg_stats WHERE attname = %[2]s AND NOT inherited
			AND schemaname = (array_agg(nspname ORDER BY bytes DESC))[1]
			AND tablename = (array_agg(relname ORDER BY bytes DESC))[1]) AS correlation
		FROM family JOIN pg_class t ON t.oid = id JOIN pg_namespace n ON n.oid = relnamespace,
			pg_relation_size(id) bytes
		WHERE relkind <> 'p' AND (id = c.oid OR NOT %[3]t)) m
	WHERE c.oid = to_regclass(%[1]s)`

const (
	// tupleOverhead is the bytes of a row in a page that are not its values.
	tupleOverhead = 28
	// textGrowth is about how much longer the text of values is than their stored form.
	textGrowth = 1.3
)

func (dialect) Estimate(
	ctx context.Context, s *sqltable.Session, v *sqltable.View, index *sqltable.Index,
) (e dataset.Estimate, err error) {
	var first *sqltable.Column
	if index != nil {
		first = v.Relation.Column(index.Columns[0])
	}
	if !v.Relation.Derived {
		if e, err = tableEstimate(ctx, s, v, first); err != nil || v.Filter == "" {
			return e, err
		}
	}
	var lines []string
	if err := s.Select(ctx, &lines, "EXPLAIN SELECT "+sqltable.Names(v.Columns)+" FROM "+v.From+v.Where()); err != nil {
		return e, err
	}
	return withPlan(e, lines, v.Relation.Derived, first), nil
}

// tableEstimate leaves out the filter. first is the first column of the key's index, or nil.
func tableEstimate(
	ctx context.Context, s *sqltable.Session, v *sqltable.View, first *sqltable.Column,
) (dataset.Estimate, error) {
	var found []struct {
		Server                              string
		CacheBytes, Bytes, ToastBytes, Rows int64
		Tables, PartitionsByKey             int
		Correlation                         *float64
	}
	name := ""
	if first != nil {
		name = first.Name
	}
	statement := fmt.Sprintf(estimateTable,
		pq.QuoteLiteral(v.Relation.From), pq.QuoteLiteral(name), v.From == v.Relation.Only)
	if err := s.Select(ctx, &found, statement); err != nil || len(found) == 0 {
		return dataset.Estimate{}, err
	}
	t := found[0]
	e := dataset.Estimate{
		Rows: t.Rows, TableRows: t.Rows, Examined: t.Rows, TableBytes: t.Bytes,
		CacheBytes: t.CacheBytes, Server: t.Server,
	}
	if t.Rows > 0 {
		e.RowBytes = int64(textGrowth * float64(max((t.Bytes+t.ToastBytes)/t.Rows-tupleOverhead, 8)))
	}
	if t.Tables > 1 {
		e.Partitions, e.PartitionsPerRange = t.Tables, max(t.Tables/max(t.PartitionsByKey, 1), 1)
	}
	switch {
	case t.Correlation != nil:
		e.Scatter = 1 - *t.Correlation**t.Correlation
	case first != nil && first.Type.Kind != value.Number && !first.Type.Kind.Dated():
		e.Scatter = 1 // With no statistics, only numbers and times are taken to arrive in order.
	}
	return e, nil
}

var planTotals = regexp.MustCompile(`\(cost=[\d.]+\.\.([\d.]+) rows=(\d+) width=(\d+)\)$`)

// costPerRow is about what the planner charges for a row of a sequential scan.
const costPerRow = 0.03

// withPlan adds to an estimate what EXPLAIN says of a filter, a view or a query.
func withPlan(e dataset.Estimate, lines []string, derived bool, first *sqltable.Column) dataset.Estimate {
	totals := planTotals.FindStringSubmatch(lines[0])
	if totals == nil {
		return e
	}
	var numbers [3]float64
	for i := range numbers {
		numbers[i], _ = strconv.ParseFloat(totals[1+i], 64) // The pattern admits only numbers.
	}
	const most = 1 << 40
	e.Rows = int64(min(numbers[1], most))
	examined := max(int64(min(numbers[0]/costPerRow, most)), e.Rows)
	if derived {
		e.TableRows, e.Examined, e.RowBytes = e.Rows, examined, int64(textGrowth*numbers[2])
		return e
	}
	e.Examined = e.Rows
	for _, line := range lines {
		if strings.Contains(line, "Seq Scan on ") {
			e.Examined = min(examined, max(e.TableRows, e.Rows))
		}
		_, condition, indexed := strings.Cut(line, "Index Cond: ")
		if indexed && first != nil {
			condition = strings.TrimLeft(condition, "(")
			e.FilterOnKey = e.FilterOnKey || strings.HasPrefix(condition, first.Quoted) ||
				strings.HasPrefix(condition, first.Name+" ") || strings.HasPrefix(condition, first.Name+")")
		}
	}
	return e
}
