package mysql

import (
	"context"
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// pageBytes is InnoDB's usual size of a page.
const pageBytes = 16 << 10

// partition is a row of the catalogue's partitions. A table that has none has one row, with no name.
type partition struct {
	Name, Method, Expression, Bound string
	Bytes                           int64
}

func isTable(r *sqltable.Relation) string {
	return "table_schema = " + quoteText(r.Schema) + " AND table_name = " + quoteText(r.Name)
}

// partitions counts a partition's subpartitions as part of it.
func partitions(ctx context.Context, s *sqltable.Session, r *sqltable.Relation) (all []partition, err error) {
	err = s.Select(ctx, &all, `SELECT IFNULL(partition_name, '') AS name, IFNULL(partition_method, '') AS method,
		IFNULL(partition_expression, '') AS expression, IFNULL(partition_description, '') AS bound,
		IFNULL(SUM(data_length), 0) AS bytes FROM information_schema.partitions WHERE `+isTable(r)+`
		GROUP BY partition_name ORDER BY partition_name`)
	return all, err
}

func isInnoDB(ctx context.Context, s *sqltable.Session, r *sqltable.Relation) (bool, error) {
	var engines []string
	err := s.Select(ctx, &engines, "SELECT IFNULL(engine, '') FROM information_schema.tables WHERE "+isTable(r))
	return len(engines) == 1 && engines[0] == "InnoDB", err
}

// Storage needs no version for a table that is rewritten, since the server then fails an older snapshot itself.
func (d dialect) Storage(ctx context.Context, s *sqltable.Session, v *sqltable.View) (sqltable.Storage, error) {
	if v.Relation.Derived {
		return sqltable.Storage{}, nil
	}
	innoDB, err := isInnoDB(ctx, s, v.Relation)
	if err != nil {
		return sqltable.Storage{}, err
	}
	all, err := partitions(ctx, s, v.Relation)
	storage := sqltable.Storage{ByPrimaryKey: innoDB, NoSnapshots: !innoDB}
	var version strings.Builder
	for _, p := range all {
		if p.Name != "" {
			pages := p.Bytes/pageBytes + 1
			storage.Pages = max(storage.Pages, pages)
			storage.Partitions = append(storage.Partitions, sqltable.Partition{Name: d.Quote(p.Name), Pages: pages})
			fmt.Fprintln(&version, p.Name, p.Method, p.Expression, p.Bound)
		}
	}
	storage.Version = version.String()
	return storage, err
}

func (dialect) FromPartitions(v *sqltable.View, names []string) string {
	return v.From + " PARTITION " + sqltable.Tuple(names)
}

func (dialect) SnapshotSQL() sqltable.SnapshotSQL {
	return sqltable.SnapshotSQL{Begin: "START TRANSACTION WITH CONSISTENT SNAPSHOT"}
}
