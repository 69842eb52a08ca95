package sqltable

import (
	"context"
	"database/sql"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Session is one connection. Its methods that read do so under the dialect's fixed settings, and cannot write.
type Session struct {
	Conn Conn
	// InTransaction is set by a caller that has opened a transaction on Conn and applied the dialect's settings itself.
	// Reads then run inside that transaction.
	InTransaction bool

	dialect Dialect
	syntax  *Syntax
	// setZone is a statement to send before each read, inside its [Syntax.ReadTx]. It is empty for UTC.
	setZone string
	// interrupted ends when a [lockWatch] wants the session's read cancelled. It is nil where there is no watch.
	interrupted context.Context
	// batch is set while a write batch holds its table's lock, and so waits only briefly for any other.
	batch *dataset.Locking
}

// Select runs a statement, and scans its rows into a slice as [Conn.SelectContext] does.
func (s *Session) Select(ctx context.Context, dest any, statement string) error {
	return s.Conn.SelectContext(ctx, dest, s.inReadTx(statement))
}

// ColumnTypes returns what the driver knows of the columns of a FROM item.
func (s *Session) ColumnTypes(ctx context.Context, from string) ([]*sql.ColumnType, error) {
	rows, err := s.Conn.QueryContext(ctx, s.inReadTx("SELECT * FROM "+from+" LIMIT 0"))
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

// needsReadTx reports whether a read must open a transaction of its own.
func (s *Session) needsReadTx() bool { return s.syntax.ReadTx.Begin != "" && !s.InTransaction }

// inReadTx returns a statement inside the engine's [Syntax.ReadTx], if it needs one.
func (s *Session) inReadTx(statement string) string {
	if !s.needsReadTx() {
		return statement
	}
	begin := s.syntax.ReadTx.Begin
	if s.setZone != "" {
		begin += "; " + s.setZone
	}
	return begin + ";\n" + statement + ";\n" + s.syntax.ReadTx.End
}

// inZone runs some reads with the session in a time zone, as a [Zoner] names it. An empty name leaves it in UTC.
func (s *Session) inZone(ctx context.Context, name string, read func() error) error {
	if name == "" {
		return read()
	}
	zoner := s.dialect.(Zoner)
	if s.needsReadTx() {
		s.setZone = zoner.SetZone(name)
		defer func() { s.setZone = "" }()
		return read()
	}
	if err := s.Exec(ctx, zoner.SetZone(name)); err != nil {
		return err
	}
	if err := read(); err != nil {
		return err // The caller drops the connection.
	}
	return s.Exec(ctx, zoner.SetZone(""))
}

// parse has the server parse each statement in turn, without running it. Every
// engine refuses to prepare two statements as one.
func (s *Session) parse(ctx context.Context, statements ...string) (err error) {
	if s.needsReadTx() {
		if _, err := s.Conn.ExecContext(ctx, s.syntax.ReadTx.Begin); err != nil {
			return err
		}
		defer func() {
			if err == nil {
				_, err = s.Conn.ExecContext(ctx, s.syntax.ReadTx.End)
			}
		}()
	}
	for _, statement := range statements {
		if err := s.parseOne(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) parseOne(ctx context.Context, statement string) error {
	if s.syntax.Validate != nil {
		return s.Select(ctx, new([]string), s.syntax.Validate(statement))
	}
	prepared, err := s.Conn.PrepareContext(ctx, statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	return nil
}

// Exec runs statements in turn, as they are.
func (s *Session) Exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.Conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
