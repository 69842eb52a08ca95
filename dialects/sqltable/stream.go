package sqltable

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
	"unsafe"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// LargeBytes is the size past which a value or a row is not kept or copied without need.
const LargeBytes = 1 << 20

// Stream runs a statement that selects the Read of each column, and passes its
// rows to sink. It takes them straight from the driver, without the locks and
// conversions of [database/sql].
func (s *Session) Stream(
	ctx context.Context,
	statement string,
	columns []*Column,
	sink dataset.Sink,
	driverArgs ...driver.NamedValue,
) (err error) {
	statement = s.inReadTx(statement)
	defer s.Conn.trace(statement, time.Now(), &err)
	if streamer, ok := s.dialect.(Streamer); ok {
		return streamer.Stream(ctx, s.Conn.Conn, statement, columns, sink)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if s.interrupted != nil {
		defer context.AfterFunc(s.interrupted, cancel)()
	}
	return s.Conn.Raw(func(conn any) error {
		rows, err := conn.(driver.QueryerContext).QueryContext(ctx, statement, driverArgs)
		if errors.Is(err, driver.ErrSkip) {
			var prepared driver.Stmt
			prepared, err = conn.(driver.Conn).Prepare(statement)
			if err != nil {
				return err
			}
			defer prepared.Close()
			rows, err = prepared.(driver.StmtQueryContext).QueryContext(ctx, driverArgs)
		}
		if err != nil {
			return err
		}
		err = passRows(ctx, rows, columns, sink)
		if err != nil {
			cancel() // Closing would first read all the rows that are left.
			_ = rows.Close()
			return err
		}
		return rows.Close()
	})
}

// passRows heeds the context itself, since a server that is waiting to send does not notice a request to cancel.
func passRows(ctx context.Context, rows driver.Rows, columns []*Column, sink dataset.Sink) error {
	var row value.Cells
	var text []byte
	values := make([]driver.Value, len(columns))
	for ctx.Err() == nil {
		// Only the bare EOF ends the rows: a wrapped one is a cut connection.
		err := rows.Next(values)
		if err == io.EOF { //nolint:errorlint // As above.
			return nil
		}
		if err != nil {
			return err
		}
		row = row[:0]
		for i, c := range columns {
			switch v := values[i].(type) {
			case nil:
				row = row.Append(value.Null, nil)
				continue
			case []byte:
				row = c.Append(row, c.Type.Kind, v)
				continue
			case string:
				// The bytes are only read, and a copy of a large value would count.
				row = c.Append(row, c.Type.Kind, unsafe.Slice(unsafe.StringData(v), len(v)))
				continue
			case int64:
				text = strconv.AppendInt(text[:0], v, 10)
			case bool:
				text = strconv.AppendBool(text[:0], v)
			case float64:
				text = value.AppendFloat(text[:0], v, c.Type.Kind.FloatBits())
			default:
				return fmt.Errorf("the driver gave a %T for %s, which may not be the stored value", v, c.Name)
			}
			row = c.Append(row, c.Type.Kind, text)
		}
		clear(values)
		if err := sink(row); err != nil {
			return err
		}
		if len(row) > LargeBytes {
			row = nil // It would stay in memory beside the driver's copies of the next.
		}
	}
	return ctx.Err()
}
