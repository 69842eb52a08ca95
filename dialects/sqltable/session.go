package sqltable

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Session is one connection. Its own methods read with the dialect's settings
// pinned, and cannot write.
type Session struct {
	Conn *sqlx.Conn
	// InTransaction is set by a caller that has opened a transaction on Conn and
	// pinned the settings itself. Reads then join that transaction.
	InTransaction bool

	dialect Dialect
}

// Select runs a statement, and scans its rows into a slice as [sqlx.Select] does.
func (s *Session) Select(ctx context.Context, dest any, statement string) error {
	return s.Conn.SelectContext(ctx, dest, s.enclose(statement))
}

// ColumnTypes returns what the driver knows of the columns of a FROM item.
func (s *Session) ColumnTypes(ctx context.Context, from string) ([]*sql.ColumnType, error) {
	rows, err := s.Conn.QueryContext(ctx, s.enclose("SELECT * FROM "+from+" LIMIT 0"))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	rows.Next()
	return types, rows.Err()
}

// Stream runs a statement that selects the Read of each column, and passes its rows to sink.
func (s *Session) Stream(ctx context.Context, statement string, columns []*Column, sink reconcile.Sink, driverArgs ...any) error {
	statement = s.enclose(statement)
	if streamer, ok := s.dialect.(Streamer); ok {
		return streamer.Stream(ctx, s.Conn, statement, columns, sink)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := s.Conn.QueryContext(ctx, statement, driverArgs...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var row rowBuilder
	cells := make([]any, len(columns))
	for i, c := range columns {
		cells[i] = &cellScanner{&row, c}
	}
	for rows.Next() {
		row.cells = row.cells[:0]
		if err = rows.Scan(cells...); err == nil {
			err = sink(row.cells)
		}
		if err != nil {
			cancel() // Closing would first read all the rows that are left.
			return err
		}
	}
	return rows.Err()
}

func (s *Session) enclose(statement string) string {
	enclosing, ok := s.dialect.(Enclosing)
	if !ok || s.InTransaction {
		return statement
	}
	begin, end := enclosing.Enclose()
	return begin + ";\n" + statement + ";\n" + end
}

// parse has the server parse each statement in turn, without running it. Every
// engine refuses to prepare two statements as one.
func (s *Session) parse(ctx context.Context, statements ...string) (err error) {
	if enclosing, ok := s.dialect.(Enclosing); ok && !s.InTransaction {
		begin, end := enclosing.Enclose()
		if _, err := s.Conn.ExecContext(ctx, begin); err != nil {
			return err
		}
		defer func() {
			if err == nil {
				_, err = s.Conn.ExecContext(ctx, end)
			}
		}()
	}
	for _, statement := range statements {
		if validator, ok := s.dialect.(Validator); ok {
			if _, err := s.Conn.ExecContext(ctx, validator.Validation(statement)); err != nil {
				return err
			}
			continue
		}
		prepared, err := s.Conn.PrepareContext(ctx, statement)
		if err != nil {
			return err
		}
		if err := prepared.Close(); err != nil {
			return err
		}
	}
	return nil
}

type rowBuilder struct {
	cells   value.Cells
	scratch []byte
}

// cellScanner appends what a driver gives for one column to the row in hand.
type cellScanner struct {
	row    *rowBuilder
	column *Column
}

func (s *cellScanner) Scan(src any) error {
	row, kind := s.row, s.column.Type.Kind
	switch v := src.(type) {
	case nil:
		row.cells = row.cells.Append(value.Null, nil)
		return nil
	case []byte:
		row.cells = s.column.Append(row.cells, kind, v)
		return nil
	case string:
		row.scratch = append(row.scratch[:0], v...)
	case int64:
		row.scratch = strconv.AppendInt(row.scratch[:0], v, 10)
	case bool:
		row.scratch = strconv.AppendBool(row.scratch[:0], v)
	case float64:
		bits := 64
		if kind == value.Float32 {
			bits = 32
		}
		row.scratch = value.AppendFloat(row.scratch[:0], v, bits)
	default:
		return fmt.Errorf("the driver gave a %T, which may not be the stored value", src)
	}
	row.cells = s.column.Append(row.cells, kind, row.scratch)
	return nil
}
