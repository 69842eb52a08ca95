package main

import (
	"fmt"
	"strings"
)

// The two shapes have the same columns, and differ only in their keys.
var (
	byInteger = shape{name: "by_integer", columns: keyedColumns, key: "id"}
	byTexts   = shape{name: "by_texts", columns: keyedColumns, key: "tenant, code"}
	// events is a second table for the peers: narrower rows than those of orders, and so more time for each byte.
	events = shape{
		name: "events", key: "id",
		columns: serial + "i % 9973 account, md5(i::text)::varchar(40) token, " +
			"timestamp '2020-01-01' + i * interval '1 s' happened_at",
	}
)

const keyedColumns = serial + `('t' || i % 700)::varchar(12) tenant, left(md5(i::text), 16)::varchar(16) code,
	i % 977 quantity`

// keyBenchmarks returns the writes by an integer key and by a composite text key, at two sizes. A fill from a file
// looks each key up, where one from a table could be proved by digests instead.
func keyBenchmarks(rows int) (all []benchmark) {
	for _, engine := range []string{postgres, mariadb, mysql, sqlite} {
		for _, size := range []int{rows / 100, rows / 10} {
			for _, s := range []shape{byInteger, byTexts} {
				name := func(write string) string {
					return fmt.Sprintf("keys/%s/%s/%d/%s", engine, write, size, s.name)
				}
				update := diff(name("update"), s, size, engine, engine, original).writing("--update")
				update.data[0].drift = everyRow(size)
				all = append(all, diff(name("fill"), s, size, "csv", engine, allMissing(size)).writing(""), update)
			}
		}
	}
	return all
}

// copySQLiteTable copies a table and its rows from one file to another.
func copySQLiteTable(from, to location) error {
	var definition string
	err := from.db.SQL.Get(&definition, "SELECT sql FROM sqlite_schema WHERE name = ?", from.table)
	if err == nil {
		_, err = to.db.SQL.Exec(fmt.Sprintf(
			"%s; ATTACH %s AS original; INSERT INTO main.%s SELECT * FROM original.%[3]s; DETACH original",
			definition, "'"+strings.ReplaceAll(from.db.Name, "'", "''")+"'", from.table))
	}
	return err
}
