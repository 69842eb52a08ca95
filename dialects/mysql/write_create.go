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

// DefineColumns keeps the source's type and collation where this server has them.
func (d dialect) DefineColumns(
	ctx context.Context,
	db *sqltable.Database,
	specs []sqltable.NewColumn,
) ([]*sqltable.Column, error) {
	var server struct {
		Collations       string
		ExplicitDefaults bool
	}
	err := db.Session(ctx, false, func(s *sqltable.Session) error {
		return s.Conn.GetContext(ctx, &server, `SELECT GROUP_CONCAT(collation_name) AS collations,
			@@explicit_defaults_for_timestamp AS explicitdefaults FROM information_schema.collations`)
	})
	if err != nil {
		return nil, err
	}
	collations := strings.Split(server.Collations, ",")
	budget := columnBudget{exact: exactCollation(collations), inline: inlineCharacters}
	mariaDB := budget.exact == mariaDBExact
	for _, spec := range specs {
		if kind := spec.Type.Kind; spec.Key && !kind.Numeric() && !kind.Dated() {
			budget.keyParts++
		}
	}
	columns := make([]*sqltable.Column, len(specs))
	for i, spec := range specs {
		like := spec.Like
		switch {
		case like == nil, like.Collation != "" && !slices.Contains(collations, like.Collation),
			!mariaDB && (like.Type.Kind == value.UUID || like.Type.Kind == value.Other),
			like.Base == "json" && (spec.Key || spec.Type.Kind != value.JSON),
			like.Base == "enum" && strings.Contains(like.Type.Native, "?"),
			spec.Key && (like.Type.Length > keyCharacters+48 || strings.HasSuffix(like.Base, "text") ||
				strings.HasSuffix(like.Base, "blob")):
			columns[i] = d.column(budget.declare(spec), version{mariaDB: mariaDB})
		default:
			columns[i] = like
			if like.Base == "json" {
				like.Collation = ""
			} else if spec.Key && !spec.Unique && like.Collation != "" {
				like.Charset, like.Collation = "utf8mb4", budget.exact
			}
		}
		columns[i].Findable = !strings.HasPrefix(columns[i].Base, "long")
		if c := columns[i]; c.Base == "timestamp" && !spec.Nullable && !server.ExplicitDefaults {
			// Without a default of its own, the server would make every update of a row set the column.
			c.Type.Native += fmt.Sprintf(" DEFAULT CURRENT_TIMESTAMP(%d)", c.Type.Scale)
		}
	}
	return columns, nil
}

const mariaDBExact = "utf8mb4_nopad_bin"

// exactCollation chooses the one that keeps apart keys which differ only in case or in trailing spaces. The best that
// MySQL 5.7 has ignores those spaces, so there the second of two such keys is refused as a duplicate.
func exactCollation(available []string) string {
	for _, name := range []string{mariaDBExact, "utf8mb4_0900_bin"} {
		if slices.Contains(available, name) {
			return name
		}
	}
	return "utf8mb4_bin"
}

// columnBudget shares out the room in a row and in its key.
type columnBudget struct {
	// exact is the collation for the text of a key.
	exact string
	// keyParts counts the columns that share keyCharacters, and inline is what is left of inlineCharacters.
	keyParts, inline int64
}

var typeNames = map[value.Kind]string{
	value.Float: "double", value.Float32: "float", value.Date: "date", value.JSON: "json",
	value.Timestamp: "datetime", value.Instant: "datetime", value.Time: "time",
}

func (b *columnBudget) declare(spec sqltable.NewColumn) field {
	t, seen := spec.Type, spec.Extent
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
	case seen.NotFinite, seen.FarDate, t.Kind == value.JSON && spec.Key: // Only text holds these.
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
	return b.declareString(spec)
}

// declareString serves text, bytes, and every kind that has no type of its own here.
func (b *columnBudget) declareString(spec sqltable.NewColumn) field {
	f := field{Base: "varchar", Charset: "utf8mb4", Length: spec.Type.Length}
	unbounded := "longtext"
	if spec.Type.Kind == value.Binary {
		f.Base, f.Charset, unbounded = "varbinary", "", "longblob"
	} else if spec.Key {
		f.Collation = b.exact
	}
	if spec.Type.Kind == value.UUID {
		f.Length = 36
	}
	room := b.inline
	if spec.Key {
		room = keyCharacters / max(b.keyParts, 1)
		if (f.Length == 0 || f.Length > room) && int64(spec.Extent.Length) <= room {
			f.Length = room
		}
	}
	if f.Length == 0 || f.Length > room {
		f.Base, f.Native, f.Length = unbounded, unbounded, 0
		return f
	}
	f.Native = fmt.Sprintf("%s(%d)", f.Base, f.Length)
	if !spec.Key {
		b.inline -= f.Length
	}
	return f
}

// MayCreate has the server prepare the statement, which it does only for an account that may run it.
func (d dialect) MayCreate(ctx context.Context, db *sqltable.Database, _, statement string) error {
	return db.Session(ctx, false, func(s *sqltable.Session) error {
		err := s.Exec(ctx, "SET SESSION TRANSACTION READ WRITE",
			"PREPARE probe FROM "+string(d.AppendValue(nil, nil, value.Of(value.Text, statement), true)))
		if err != nil {
			return fmt.Errorf("there is no such table, and it cannot be created: %w", err)
		}
		return restore(ctx, s, "DEALLOCATE PREPARE probe", repeatableRead+readOnly)
	})
}
