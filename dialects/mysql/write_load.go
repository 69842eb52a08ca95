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
	mostParameters = 65535
	// leastRows repay the preparing.
	leastRows = 512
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
	group := min(sqltable.LoadGroup, mostParameters/len(columns), n/16)
	if n < leastRows || slices.ContainsFunc(columns, needsLiteral) {
		return errors.ErrUnsupported
	}
	tuple := ", (" + strings.Repeat(", ?", len(columns))[2:] + ")"
	return s.Conn.Raw(func(conn any) error {
		var ready, running parameters
		// insert takes the rows from first up to end in statements of so many rows each.
		insert := func(first, end, rows int) error {
			statement, err := conn.(driver.ConnPrepareContext).PrepareContext(
				ctx,
				"INSERT INTO "+into+" ("+sqltable.Names(columns)+") VALUES "+strings.Repeat(tuple, rows)[2:],
			)
			if err != nil {
				if first == 0 { // A server or a proxy may have no room for prepared statements.
					return errors.ErrUnsupported
				}
				return err
			}
			// The next statement's parameters are made while the server runs this one.
			done := make(chan error, 1)
			for done <- nil; first < end; first += rows {
				ready.values, ready.held = ready.values[:0], ready.held[:0]
				for i := range rows {
					ready.add(columns, row(first+i))
				}
				err = <-done
				if err != nil {
					break
				}
				ready, running = running, ready
				go func(values []driver.NamedValue) {
					_, err := statement.(driver.StmtExecContext).ExecContext(ctx, values)
					done <- err
				}(running.values)
			}
			if err == nil {
				err = <-done
			}
			return errors.Join(err, statement.Close())
		}
		rest := n % group
		if err := insert(0, n-rest, group); err != nil || rest == 0 {
			return err
		}
		return insert(n-rest, n, rest)
	})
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
			parameter, _ = strconv.ParseInt(string(v.Bytes), 10, 64) // Fit has seen to it.
		case len(v.Bytes) == 0:
			parameter = "" // A nil slice would be NULL.
		default:
			p.held = append(p.held, v.Bytes...)
			parameter = p.held[len(p.held)-len(v.Bytes):]
		}
		p.values = append(p.values, driver.NamedValue{Ordinal: len(p.values) + 1, Value: parameter})
	}
}
