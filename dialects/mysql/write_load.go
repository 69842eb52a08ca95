package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	maxParameters = 65535
	// minPreparedRows repay the preparing.
	minPreparedRows = 512
)

// Load runs one prepared INSERT again and again, since parsing literals is a third of the server's work.
func (dialect) Load(
	ctx context.Context,
	s *sqltable.Session,
	into string,
	columns []*sqltable.Column,
	n int,
	row func(int) []value.Value,
) error {
	group := min(sqltable.MaxLoadRows, maxParameters/len(columns), n/16)
	if n < minPreparedRows || slices.ContainsFunc(columns, needsLiteral) {
		return errors.ErrUnsupported
	}
	head := "INSERT INTO " + into + " (" + sqltable.Names(columns) + ") VALUES "
	return s.Conn.Raw(func(conn any) error {
		load := preparedLoad{conn: conn.(driver.ConnPrepareContext), head: head, columns: columns, row: row}
		rest := n % group
		if err := load.insert(ctx, 0, n-rest, group); err != nil || rest == 0 {
			return err
		}
		return load.insert(ctx, n-rest, n, rest)
	})
}

// preparedLoad is the state of one call of Load.
type preparedLoad struct {
	conn driver.ConnPrepareContext
	// head is the statement up to its tuples.
	head    string
	columns []*sqltable.Column
	row     func(int) []value.Value
	// ready is filled for the next statement while the server runs the one with running.
	ready, running parameters
}

// insert takes the rows from first up to end in statements of so many rows each.
func (l *preparedLoad) insert(ctx context.Context, first, end, rows int) error {
	tuple := ", (" + strings.Repeat(", ?", len(l.columns))[2:] + ")"
	statement, err := l.conn.PrepareContext(ctx, l.head+strings.Repeat(tuple, rows)[2:])
	switch {
	case err != nil && first == 0: // A server or a proxy may have no room for prepared statements.
		return errors.ErrUnsupported
	case err != nil:
		return err
	}
	done := make(chan error, 1)
	for done <- nil; first < end; first += rows {
		l.ready.values, l.ready.held = l.ready.values[:0], l.ready.held[:0]
		for i := range rows {
			l.ready.add(l.columns, l.row(first+i))
		}
		if err := <-done; err != nil {
			return errors.Join(err, statement.Close())
		}
		l.ready, l.running = l.running, l.ready
		go func(values []driver.NamedValue) {
			_, err := statement.(driver.StmtExecContext).ExecContext(ctx, values)
			done <- err
		}(l.running.values)
	}
	return errors.Join(<-done, statement.Close())
}

// needsLiteral reports whether a column would read a value sent as a string differently from its literal.
func needsLiteral(c *sqltable.Column) bool {
	return c.MixedKinds || c.ZeroForNull || c.Base == "year" ||
		slices.Contains([]value.Kind{value.Binary, value.Bits, value.Other}, c.Type.Kind)
}

// parameters are those of one statement. held has their bytes.
type parameters struct {
	values []driver.NamedValue
	held   []byte
}

func (p *parameters) add(columns []*sqltable.Column, row []value.Value) {
	for i, v := range row {
		var parameter driver.Value
		switch declared := &columns[i].Type; {
		case v.Kind == value.Null:
		case v.Kind == value.Float, v.Kind == value.Float32:
			parameter = v.Float()
		case declared.IntegerBits > 0 && !declared.Unsigned:
			parameter, _ = strconv.ParseInt(string(v.Bytes), 10, 64) // Coerce has checked it.
		case len(v.Bytes) == 0:
			parameter = "" // A nil slice would be NULL.
		default:
			p.held = append(p.held, v.Bytes...)
			parameter = p.held[len(p.held)-len(v.Bytes):]
		}
		p.values = append(p.values, driver.NamedValue{Ordinal: len(p.values) + 1, Value: parameter})
	}
}
