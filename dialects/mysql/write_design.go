package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// What InnoDB allows, with a margin.
const (
	// keyCharacters is shared by the text and binary columns of a key, at four bytes each.
	keyCharacters = 720
	// inlineCharacters is shared by the other varchar columns. Beyond it a row might not fit its page.
	inlineCharacters = 1200
	maxScale         = 30
)

// Design keeps the source's type and collation where this server has them.
func (d dialect) Design(
	ctx context.Context,
	db *sqltable.Database,
	drafts []sqltable.Draft,
) ([]*sqltable.Column, error) {
	var collations []string
	err := db.Session(ctx, false, func(s *sqltable.Session) error {
		return s.Select(ctx, &collations, "SELECT collation_name FROM information_schema.collations")
	})
	if err != nil {
		return nil, err
	}
	// Keys that differ only in case or in trailing spaces must stay apart.
	const mariaDBExact = "utf8mb4_nopad_bin"
	designer := designer{exact: "utf8mb4_0900_bin", inline: inlineCharacters}
	mariaDB := slices.Contains(collations, mariaDBExact)
	if mariaDB {
		designer.exact = mariaDBExact
	}
	for _, draft := range drafts {
		if kind := draft.Type.Kind; draft.Key && !kind.Numeric() && !kind.Dated() {
			designer.keyParts++
		}
	}
	columns := make([]*sqltable.Column, len(drafts))
	for i, draft := range drafts {
		like := draft.Like
		switch {
		case like == nil, like.Collation != "" && !slices.Contains(collations, like.Collation),
			!mariaDB && (like.Type.Kind == value.UUID || like.Type.Kind == value.Other),
			like.Base == "json" && (draft.Key || draft.Type.Kind != value.JSON),
			like.Base == "enum" && strings.Contains(like.Type.Native, "?"),
			draft.Key && (like.Type.Length > keyCharacters+48 || strings.HasSuffix(like.Base, "text") || strings.HasSuffix(like.Base, "blob")):
			columns[i] = d.column(designer.declare(draft), version{mariaDB: mariaDB})
		default:
			columns[i] = like
			if like.Base == "json" {
				like.Collation = ""
			} else if draft.Key && !draft.Unique && like.Collation != "" {
				like.Charset, like.Collation = "utf8mb4", designer.exact
			}
		}
		columns[i].Findable = !strings.HasPrefix(columns[i].Base, "long")
	}
	return columns, nil
}

// designer shares out the room in a row and in its key.
type designer struct {
	exact            string
	keyParts, inline int64
}

var typeNames = map[value.Kind]string{
	value.Float: "double", value.Float32: "float", value.Date: "date", value.JSON: "json",
	value.Timestamp: "datetime", value.Instant: "datetime", value.Time: "time",
}

func (d *designer) declare(draft sqltable.Draft) field {
	t, seen := draft.Type, draft.Extent
	plain := func(name string) field { return field{Base: name, Native: name} }
	decimal := func(digits, scale int) field {
		return field{
			Base:   "decimal",
			Native: fmt.Sprintf("decimal(%d,%d)", digits, scale),
			Digits: digits,
			Scale:  scale,
		}
	}
	switch name := typeNames[t.Kind]; {
	case seen.NotFinite, seen.FarDate, t.Kind == value.JSON && draft.Key:
	case t.Kind == value.Bool:
		return field{Base: "tinyint", Native: "tinyint(1)"}
	case t.IntegerBits > 0:
		f := plain([]string{"smallint", "int", "bigint", "bigint"}[min((t.IntegerBits-1)/16, 3)])
		if t.Unsigned {
			f.Native += " unsigned"
		}
		return f
	case t.Kind == value.Number && t.Precision > 0 && t.Precision <= maxDigits && t.Scale <= maxScale:
		return decimal(t.Precision, t.Scale)
	case t.Kind == value.Number && seen.Decimals <= maxScale && seen.Whole+seen.Decimals <= maxDigits:
		return decimal(maxDigits, min(maxScale, maxDigits-seen.Whole))
	case name == "datetime" || name == "time":
		return field{Base: name, Native: fmt.Sprintf("%s(%d)", name, t.Scale), Scale: t.Scale}
	case name != "":
		return plain(name)
	}
	return d.declareString(draft)
}

// declareString serves text, bytes, and every kind that has no type of its own here.
func (d *designer) declareString(draft sqltable.Draft) field {
	f := field{Base: "varchar", Charset: "utf8mb4", Length: draft.Type.Length}
	unbounded := "longtext"
	if draft.Type.Kind == value.Binary {
		f.Base, f.Charset, unbounded = "varbinary", "", "longblob"
	} else if draft.Key {
		f.Collation = d.exact
	}
	if draft.Type.Kind == value.UUID {
		f.Length = 36
	}
	room := d.inline
	if draft.Key {
		room = keyCharacters / max(d.keyParts, 1)
		if (f.Length == 0 || f.Length > room) && int64(draft.Extent.Length) <= room {
			f.Length = room
		}
	}
	if f.Length == 0 || f.Length > room {
		f.Base, f.Native, f.Length = unbounded, unbounded, 0
		return f
	}
	f.Native = fmt.Sprintf("%s(%d)", f.Base, f.Length)
	if !draft.Key {
		d.inline -= f.Length
	}
	return f
}

// MayCreate has the server prepare the statement, which it does only for an account that may run it.
func (dialect) MayCreate(ctx context.Context, db *sqltable.Database, _, statement string) error {
	return db.Session(ctx, false, func(s *sqltable.Session) error {
		if err := s.Exec(
			ctx,
			"SET SESSION TRANSACTION READ WRITE",
			"PREPARE probe FROM "+string(dialect{}.AppendValue(nil, nil, value.Of(value.Text, statement), true)),
		); err != nil {
			return fmt.Errorf("there is no such table, and it cannot be created: %w", err)
		}
		return s.Exec(ctx, append([]string{"DEALLOCATE PREPARE probe"}, settings...)...)
	})
}
