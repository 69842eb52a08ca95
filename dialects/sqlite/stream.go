package sqlite

import (
	"context"
	"strconv"

	"github.com/jmoiron/sqlx"
	"github.com/ncruces/go-sqlite3"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Stream gives each value the kind of its storage class. The database/sql
// driver would turn text that looks like a time into one, and 1 into true.
func (dialect) Stream(
	ctx context.Context,
	conn *sqlx.Conn,
	statement string,
	columns []*sqltable.Column,
	sink dataset.Sink,
) error {
	return conn.Raw(func(driverConn any) error {
		own := driverConn.(*connection)
		raw := own.Raw()
		defer raw.SetInterrupt(raw.SetInterrupt(ctx))
		rows, _, err := raw.Prepare(strictNames(statement))
		if err != nil {
			return err
		}
		defer rows.Close()
		var row value.Cells
		number := make([]byte, 0, 32)
		for rows.Step() {
			row = row[:0]
			for i, c := range columns {
				switch rows.ColumnType(i) {
				case sqlite3.INTEGER:
					row = row.Append(value.Number, strconv.AppendInt(number, rows.ColumnInt64(i), 10))
				case sqlite3.FLOAT:
					text := value.AppendFloat(number, rows.ColumnFloat(i), value.Float.FloatBits())
					row = row.Append(value.Float, text)
				case sqlite3.TEXT:
					row = c.Append(row, value.Text, rows.ColumnRawText(i))
				case sqlite3.BLOB:
					row = row.Append(value.Binary, rows.ColumnRawBlob(i))
				default:
					row = row.Append(value.Null, nil)
				}
			}
			// Reading a value fails if memory runs out, and the next step would clear the error.
			if err := rows.Err(); err != nil {
				return err
			}
			own.largestRow = max(own.largestRow, len(row))
			if err := sink(row); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}
