package dialecttest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Fixture is a table's contents, in terms of no engine.
type Fixture struct {
	// Columns have Native types only where a test needs a particular one.
	Columns []dataset.Column
	// Key is the number of leading columns that form the primary key.
	Key  int
	Rows []value.Cells
}

// Names returns the columns' names.
func (f Fixture) Names() []string {
	names := make([]string, len(f.Columns))
	for i, column := range f.Columns {
		names[i] = column.Name
	}
	return names
}

// Load creates a table that holds the fixture.
func (db *DB) Load(table string, f Fixture) {
	db.t.Helper()
	r, table := recipes[db.Engine], db.Engine.Quote(table)
	var names, definitions []string
	for _, column := range f.Columns {
		name := db.Engine.Quote(column.Name)
		definition := name + " " + cmp.Or(column.Type.Native, r.declare(column.Type))
		if !column.Nullable {
			definition += " NOT"
		}
		// In MySQL 5.7 a TIMESTAMP takes NULL only if it says so.
		names, definitions = append(names, name), append(definitions, definition+" NULL")
	}
	if f.Key > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+strings.Join(names[:f.Key], ", ")+")")
	}
	db.Exec("CREATE TABLE " + table + " (" + strings.Join(definitions, ", ") + ")")
	for batch := range slices.Chunk(f.Rows, 5000) {
		rows := make([]string, len(batch))
		for i, row := range batch {
			var literals []string
			for _, v := range row.All() {
				literals = append(literals, r.literal(v))
			}
			rows[i] = strings.Join(literals, ", ")
		}
		db.Exec("INSERT INTO " + table + " VALUES (" + strings.Join(rows, "), (") + ")")
	}
}

func (r recipe) declare(t value.Type) string {
	switch {
	case t.IntegerBits > 0:
		return "bigint"
	case t.Kind == value.Number:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == value.Text && t.Length > 0:
		return fmt.Sprintf("varchar(%d)", t.Length)
	}
	return cmp.Or(r.types[t.Kind], t.Kind.String())
}

func (r recipe) literal(v value.Value) string {
	switch {
	case v.Kind == value.Null, v.Kind == value.Bool, v.Kind.Numeric():
		return v.String()
	case v.Kind == value.Binary:
		return fmt.Sprintf(r.binary, v.Bytes)
	}
	return "'" + r.escape.Replace(string(v.Bytes)) + "'"
}
