package sqlite

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// typeNames has those that say what a column holds, and under which SQLite turns no text into a number.
var typeNames = map[value.Kind]string{
	value.Binary: "BLOB", value.Bool: "BOOLEAN", value.Float: "REAL", value.Float32: "REAL", value.Number: "NUMERIC",
	value.Date: "DATE", value.Timestamp: "TIMESTAMP", value.Instant: "TIMESTAMPTZ", value.Time: "TIME",
	value.UUID: "UUID TEXT", value.JSON: "JSON TEXT",
}

// floatDigits is how many digits of a decimal survive being stored as a float.
const floatDigits = 15

func (d dialect) DefineColumns(
	_ context.Context,
	_ *sqltable.Database,
	specs []sqltable.NewColumn,
) ([]*sqltable.Column, error) {
	columns := make([]*sqltable.Column, len(specs))
	for i, spec := range specs {
		t := spec.Type
		name, known := typeNames[t.Kind]
		switch {
		case spec.Like != nil:
			name = redeclare(t.Native)
		case t.IntegerBits > 0 && (!t.Unsigned || t.IntegerBits < 64):
			name = "INTEGER"
		case t.Kind == value.Number && t.Engine == "":
			// A file's text is read as numbers only beside a column of numbers.
			if e := spec.Extent; e.NotFinite || e.Whole+e.Decimals > floatDigits {
				name = decimalText
			}
		case !known, spec.Extent.NotFinite, t.Kind == value.Number && (t.Precision == 0 || t.Precision > floatDigits):
			name = "TEXT"
		}
		columns[i] = d.column(field{Native: name})
		columns[i].Findable = true
	}
	return columns, nil
}

var plainType = regexp.MustCompile(`^[\w ]*(\([\d, ]+\))?$`)

// redeclare returns SQL for a declared type, which can be any text.
func redeclare(native string) string {
	switch {
	case strings.EqualFold(native, "any"): // Outside a strict table it would turn text into numbers.
		return ""
	case plainType.MatchString(native):
		return native
	}
	return sqltable.QuoteWith(`"`, native)
}

func (d dialect) MayCreate(context.Context, *sqltable.Database, string, string) error {
	_, err := os.Stat(filepath.Dir(d.path))
	return err
}

func (d dialect) Touch() error {
	file, err := os.OpenFile(d.path, os.O_RDONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return file.Close()
}
