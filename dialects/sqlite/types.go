package sqlite

import (
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// decimalText declares numbers that are kept as text, since a float would round them.
const decimalText = "DECIMAL TEXT"

// declared gives the kind for a word within a declared type. The first match
// counts, and those that decide SQLite's own affinity come in its order.
var declared = []struct {
	word string
	kind value.Kind
}{
	{"INTERVAL", value.Mixed},
	{"POINT", value.Mixed},
	{"INT", value.Number},
	{"JSON", value.JSON},
	{"UUID", value.UUID},
	{decimalText, value.Number},
	{"CHAR", value.Text},
	{"CLOB", value.Text},
	{"TEXT", value.Text},
	{"BLOB", value.Binary},
	{"BINARY", value.Binary},
	{"REAL", value.Float},
	{"FLOA", value.Float},
	{"DOUBLE", value.Float},
	{"BOOL", value.Bool},
	{"NUM", value.Number},
	{"DEC", value.Number},
	{"TIMESTAMPTZ", value.Instant},
	{"WITH TIME ZONE", value.Instant},
	{"TIMESTAMP", value.Timestamp},
	{"DATETIME", value.Timestamp},
	{"DATE", value.Date},
	{"TIME", value.Time},
}

// valueType takes no length or precision from a declaration, since SQLite enforces none.
func valueType(native string) value.Type {
	t := value.Type{Kind: value.Mixed, Engine: engine, Native: native}
	for _, d := range declared {
		if strings.Contains(strings.ToUpper(native), d.word) {
			t.Kind = d.kind
			if d.word == "INT" {
				t.IntegerBits = 64
			}
			break
		}
	}
	if t.Kind == value.Timestamp || t.Kind == value.Instant || t.Kind == value.Time {
		t.Scale = 6
	}
	return t
}

func (d dialect) column(f field) *sqltable.Column {
	c := &sqltable.Column{
		Column: dataset.Column{
			Name:       f.Name,
			Type:       valueType(f.Native),
			Nullable:   !f.Required,
			Generated:  f.Computed,
			HasDefault: f.Defaulted,
		},
		Quoted:     d.Quote(f.Name),
		Read:       d.Quote(f.Name),
		Base:       strings.ToLower(f.Native),
		MixedKinds: true,
	}
	// A date, a UUID or a document has many spellings, and "=" finds only one.
	c.Findable = c.Type.IntegerBits > 0 || c.Type.Kind == value.Text || c.Type.Kind == value.Binary
	if c.Type.IntegerBits > 0 {
		// Whatever else the column holds comes after all the numbers.
		c.Orders = []string{sqltable.OrderNumbers}
	}
	return c
}
