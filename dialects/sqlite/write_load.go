package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Load binds each row to one prepared statement.
func (dialect) Load(
	ctx context.Context,
	s *sqltable.Session,
	into string,
	columns []*sqltable.Column,
	n int,
	row func(int) []value.Value,
) error {
	return s.Conn.Raw(func(conn any) error {
		raw := conn.(driver.Conn).Raw()
		defer raw.SetInterrupt(raw.SetInterrupt(ctx))
		marks := strings.Repeat(", ?", len(columns))[2:]
		statement, _, err := raw.Prepare(
			fmt.Sprintf("%s INTO %s (%s) VALUES (%s)", insert, into, sqltable.Names(columns), marks))
		if err != nil {
			return err
		}
		defer statement.Close()
		for i := range n {
			for k, v := range row(i) {
				if err := bind(statement, k+1, v); err != nil {
					return err
				}
			}
			if err := statement.Exec(); err != nil {
				return err
			}
		}
		return nil
	})
}

// bind takes a value as Coerce gives it, whose kind is its storage class.
func bind(statement *sqlite3.Stmt, parameter int, v value.Value) error {
	switch v.Kind {
	case value.Null:
		return statement.BindNull(parameter)
	case value.Number:
		n, err := strconv.ParseInt(string(v.Bytes), 10, 64)
		return errors.Join(err, statement.BindInt64(parameter, n))
	case value.Float:
		f, err := strconv.ParseFloat(string(v.Bytes), 64)
		return errors.Join(err, statement.BindFloat(parameter, f))
	case value.Binary:
		return statement.BindBlob(parameter, v.Bytes)
	default:
		return statement.BindRawText(parameter, v.Bytes)
	}
}
