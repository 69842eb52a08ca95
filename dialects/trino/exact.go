package trino

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// ensureExact has a table of a connector with known losses read through query pass-through.
// Where that is not possible, it marks the affected columns as unreadable.
func (d dialect) ensureExact(ctx context.Context, s *sqltable.Session, table *sqltable.Relation) error {
	plan, err := explain(ctx, s, "*", table.From)
	if err != nil {
		return err
	}
	scanned := plan.scannedColumns(d.cluster.connectors)
	if len(scanned) == 0 {
		return errors.New("the query plan does not show the remote column types: connect to the database directly")
	}
	remoteName, plain := strings.CutPrefix(plan.plainScan(), d.catalog+":"+table.Schema+"."+table.Name+" ")
	if !plain {
		// Pass-through would bypass the row filter or column mask.
		d.markUnreadable(table, scanned, "Trino filters or masks this table, so connect to the database directly")
		return nil
	}
	if slices.ContainsFunc(scanned, d.isMappedArray) {
		// The connector fails on such a column in a pass-through query.
		d.markUnreadable(table, scanned, "set the session property "+d.catalog+".array_mapping to DISABLED")
		return nil
	}
	err = d.usePassThrough(ctx, s, table, remoteName)
	if hasErrorName(err, "PERMISSION_DENIED", "FUNCTION_NOT_FOUND") {
		d.markUnreadable(table, scanned, "let the user execute "+d.catalog+".system.query")
		return nil
	}
	return err
}

// isMappedArray reports whether the column is a PostgreSQL array that the connector gives as an array or as JSON.
func (d dialect) isMappedArray(c scannedColumn) bool {
	return c.connector == postgreSQL && strings.HasPrefix(c.remoteType, "_") && isParsed(d, c)
}

// markUnreadable marks those of a table's scanned columns that have a known loss.
func (d dialect) markUnreadable(table *sqltable.Relation, scanned []scannedColumn, advice string) {
	for _, remote := range scanned {
		c, loss := table.Column(strings.ToLower(remote.name)), d.loss(remote)
		if c != nil && loss != "" {
			c.Unreadable = unreadable(loss, advice)
		}
	}
}

// markLossyColumns marks as unreadable each column of a view or query that depends on a column with a known loss.
func (d dialect) markLossyColumns(
	ctx context.Context, s *sqltable.Session, from string, columns []*sqltable.Column,
) error {
	if !d.cluster.hasLossyCatalog() {
		return nil
	}
	loss, err := d.firstLoss(ctx, s, "*", from)
	if err != nil || loss == "" {
		return err
	}
	for _, c := range columns {
		loss, err := d.firstLoss(ctx, s, c.Quoted, from)
		if err != nil {
			return err
		}
		if loss != "" {
			c.Unreadable = unreadable(loss, "compare the table itself instead of a view or query")
		}
	}
	return nil
}

// firstLoss describes a loss in what Trino reads to select some columns. It is empty if there is none.
func (d dialect) firstLoss(ctx context.Context, s *sqltable.Session, columns, from string) (string, error) {
	plan, err := explain(ctx, s, columns, from)
	if err != nil {
		return "", err
	}
	for _, scanned := range plan.scannedColumns(d.cluster.connectors) {
		loss := d.lossInView(scanned)
		if loss != "" {
			return fmt.Sprintf("it depends on %q, and %s", scanned.name, loss), nil
		}
	}
	return "", nil
}

func unreadable(loss, advice string) error {
	return fmt.Errorf("%s, which can hide a difference: %s, or ignore the column", loss, advice)
}
