package postgres

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// copyBytes is the size of the pieces in which rows go to the driver.
const copyBytes = 64 << 10

// Load uses COPY, and encodes the rows itself: the driver would box every value.
func (dialect) Load(
	ctx context.Context,
	s *sqltable.Session,
	into string,
	columns []*sqltable.Column,
	n int,
	row func(int) []value.Value,
) error {
	type copier interface {
		CopyData(ctx context.Context, lines string) (driver.Result, error)
	}
	return s.Conn.Raw(func(conn any) error {
		statement, err := conn.(driver.ConnPrepareContext).PrepareContext(ctx,
			"COPY "+into+" ("+sqltable.Names(columns)+") FROM STDIN")
		if err != nil {
			return err
		}
		lines := make([]byte, 0, 2*copyBytes)
		for i := 0; i < n && err == nil; i++ {
			values := row(i)
			lines = sqltable.GrowForValues(lines, values)
			for _, v := range values {
				lines = append(appendCopied(lines, v), '\t')
			}
			lines[len(lines)-1] = '\n'
			if len(lines) >= copyBytes || i == n-1 {
				// The driver copies the lines, and ends the last.
				_, err = statement.(copier).CopyData(ctx, sqltable.AsString(lines[:len(lines)-1]))
				lines = lines[:0]
			}
		}
		// Closing waits for the server's verdict, and heeds no context.
		stop := context.AfterFunc(ctx, func() { _ = conn.(driver.Conn).Close() })
		defer stop()
		return errors.Join(statement.Close(), err)
	})
}

// copyEscapes gives the letter that stands for a byte after a backslash.
var copyEscapes = [256]byte{'\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

func appendCopied(dst []byte, v value.Value) []byte {
	switch v.Kind {
	case value.Null:
		return append(dst, `\N`...)
	case value.Binary:
		return hex.AppendEncode(append(dst, `\\x`...), v.Bytes)
	case value.Instant:
		return appendWithOffset(dst, v)
	default:
		return sqltable.AppendEscaped(dst, v.Bytes, &copyEscapes)
	}
}
