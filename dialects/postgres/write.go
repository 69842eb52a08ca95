package postgres

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode"

	"github.com/lib/pq"
	"golang.org/x/text/encoding/charmap"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Begin takes a lock that ends with the transaction, as a pooler requires.
func (d dialect) Begin(ctx context.Context, s *sqltable.Session, lock int64, wait time.Duration) error {
	const begin = "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; " + settings + "; SET CONSTRAINTS ALL DEFERRED; "
	if lock == 0 {
		return s.Exec(ctx, begin+limitLockWaits(wait))
	}
	return s.Exec(ctx, begin+d.Lock(lock, false, wait))
}

func (d dialect) Lock(lock int64, shared bool, wait time.Duration) string {
	function := "pg_advisory_xact_lock"
	if shared {
		function += "_shared"
	}
	return fmt.Sprintf("%s; SELECT %s(%d); %s", limitLockWaits(d.lockWait), function, lock, limitLockWaits(wait))
}

func (dialect) Deferred(ctx context.Context, s *sqltable.Session) error {
	return s.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")
}

func (dialect) Restore(context.Context, *sqltable.Session) error { return nil }

func (dialect) Refusal(err error) (dataset.Refusal, bool) {
	answer, ok := errors.AsType[*pq.Error](err)
	if !ok {
		return dataset.Refusal{}, false
	}
	why := dataset.Refusal{
		Reason:  answer.Message,
		Blocked: slices.Contains([]string{"23001", "23503", "23505", "23P01"}, string(answer.Code)),
	}
	// Bad data, a constraint, a limit, an identity column, or an exception that a trigger raises.
	class := string(answer.Code.Class())
	return why, slices.Contains([]string{"22", "23", "54", "P0"}, class) || answer.Code == "428C9" ||
		answer.Routine == "exec_stmt_raise" && class != "40"
}

// charsets has the common encodings that lack characters. The server refuses those of the others.
var charsets = map[string]*charmap.Charmap{
	"LATIN1": charmap.ISO8859_1, "LATIN2": charmap.ISO8859_2, "LATIN9": charmap.ISO8859_15,
	"WIN1250": charmap.Windows1250, "WIN1251": charmap.Windows1251, "WIN1252": charmap.Windows1252,
}

var errNUL = errors.New("PostgreSQL cannot store a NUL byte in text")

func (dialect) Coerce(c *sqltable.Column, v value.Value) (value.Value, error) {
	v, err := c.Type.Coerce(v)
	if err != nil {
		return v, err
	}
	fits := true
	switch v.Kind {
	case value.Text, value.JSON, value.Array, value.Other:
		if bytes.IndexByte(v.Bytes, 0) >= 0 {
			return v, errNUL
		}
		set := charsets[c.Charset]
		if set != nil && bytes.ContainsFunc(v.Bytes, func(r rune) bool {
			_, has := set.EncodeRune(r)
			return !has && !unicode.IsControl(r)
		}) {
			return v, fmt.Errorf("the database's encoding, %s, lacks one of the characters", c.Charset)
		}
		if c.Base == "bpchar" {
			v.Bytes = bytes.TrimRight(v.Bytes, " ")
		}
		fits = c.Base != "enum" || slices.Contains(c.Labels, string(v.Bytes))
	case value.Date, value.Timestamp, value.Instant:
		fits = value.IsPlainDate(v.Bytes) || inCalendar(v)
	case value.Time:
		fits = timeOfDay.Match(v.Bytes)
	default:
	}
	if !fits {
		return v, c.Type.OutOfRange()
	}
	return v, nil
}

// AppendValue leaves a quoted value without a type, so that the server reads it as the column's.
func (dialect) AppendValue(dst []byte, c *sqltable.Column, v value.Value, _ bool) []byte {
	switch {
	case v.Kind == value.Null:
		return append(dst, "NULL"...)
	case c.Type.IntegerBits > 0, c.Base == "numeric" && value.IsNumber(v.Bytes):
		return append(dst, v.Bytes...)
	case v.Kind == value.Binary:
		return append(hex.AppendEncode(append(dst, `E'\\x`...), v.Bytes), '\'')
	}
	if v.Kind == value.Instant {
		v.Bytes = appendWithOffset(nil, v)
	}
	// A backslash then reads the same whatever standard_conforming_strings says.
	if bytes.IndexByte(v.Bytes, '\\') >= 0 {
		dst = append(dst, 'E')
	}
	return sqltable.AppendQuoted(dst, v.Bytes, `'\`)
}

// Equals goes by the text where "=" is looser than that, or does not exist.
func (d dialect) Equals(c *sqltable.Column, v value.Value) string {
	if len(v.Bytes) > sqltable.LargeBytes {
		stored := c.Quoted
		if v.Kind != value.Binary {
			stored = "convert_to(concat(" + c.Read + "), 'UTF8')"
		}
		return fmt.Sprintf("encode(sha256(%s), 'hex') = '%x'", stored, sha256.Sum256(v.Bytes))
	}
	if c.Findable && v.Kind != value.Text && v.Kind != value.Other || v.Kind == value.Binary {
		return c.Quoted + " = " + string(d.AppendValue(nil, c, v, true))
	}
	return "concat(" + c.Read + `) COLLATE "C" = ` + pq.QuoteLiteral(string(v.Bytes))
}

// TuplesQuery starts with a row of NULLs, which gives the rest their types and collations.
func (dialect) TuplesQuery(from string, columns []*sqltable.Column, tuples [][]string) string {
	typed := []string{"-1"}
	for _, c := range columns {
		typed = append(typed, "(SELECT "+c.Quoted+" FROM "+from+" LIMIT 0)")
	}
	return fmt.Sprintf("SELECT * FROM (VALUES %s, %s) AS v %s", sqltable.Tuple(typed),
		sqltable.List(tuples, sqltable.Tuple), sqltable.Tuple(sqltable.TupleNames(len(columns))))
}

// Assert casts the message to a number, which fails. The aggregate keeps the planner from trying that beforehand.
func (dialect) Assert(broken, message string) string {
	return "SELECT max(" + message + "::text)::int AS problems WHERE " + broken
}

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

var _ interface {
	sqltable.WriteDialect
	sqltable.BulkLoader
	sqltable.DeferredChecker
	sqltable.SchemaCreator
	sqltable.SharedLocker
} = dialect{}
