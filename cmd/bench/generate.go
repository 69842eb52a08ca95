package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

// location is a generated dataset, with the table or file that holds it.
type location struct {
	dataset
	// db is nil for a file.
	db *dialecttest.Database
	// url is the database's, and table the table's name or the file's path.
	url, table string
}

// address returns the location as an argument of reconcile, quoted for the shell.
func (loc location) address() string {
	switch {
	case loc.db == nil:
		return quote(loc.table)
	case loc.shape.tables > 0:
		return quote(loc.url)
	}
	return quote(loc.url + "#" + loc.table)
}

// client is the command line of the engine's own client.
func (loc location) client(args ...string) string {
	cmd, _ := loc.db.Command(args...) // A missing client fails when it is run.
	words := make([]string, len(cmd.Args))
	for i, word := range cmd.Args {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// ensure returns the location of a dataset, and first generates it unless an earlier run has. PostgreSQL generates
// the rows, and every other engine or format gets a copy.
func (h *harness) ensure(d dataset) (location, error) {
	if !isEngine(d.store) {
		return h.ensureFile(d)
	}
	db, err := h.database(d)
	if err != nil {
		return location{}, err
	}
	loc, marker := location{d, db, db.URL, d.shape.name}, d.shape.name+"_is_whole"
	_, err = db.SQL.Exec("SELECT * FROM " + marker)
	if err == nil {
		return loc, nil
	}
	log.Printf("generating %s in %s", loc.table, db.URL[strings.LastIndex(db.URL, "@")+1:])
	if db.Engine == dialecttest.Postgres {
		err = generateTables(loc)
	} else {
		err = h.copyTable(loc)
	}
	if err == nil {
		_, err = db.SQL.Exec("CREATE VIEW " + marker + " AS SELECT 1 AS yes")
	}
	return loc, err
}

func generateTables(loc location) error {
	for n := range max(loc.shape.tables, 1) {
		name := loc.table
		if loc.shape.tables > 0 {
			name += fmt.Sprint("_", n)
		}
		for _, statement := range loc.statements(name) {
			if _, err := loc.db.SQL.Exec(statement); err != nil {
				return err
			}
		}
	}
	_, err := loc.db.SQL.Exec("CHECKPOINT")
	return err
}

// statements returns those that make one table of a dataset in PostgreSQL.
func (d dataset) statements(name string) []string {
	s, table := d.shape, name
	if s.view {
		table += "_rows"
	}
	statements := []string{"DROP TABLE IF EXISTS " + table + " CASCADE"}
	if s.partitions == 0 {
		statements = append(statements, "CREATE TABLE "+table+" AS "+d.query())
	} else {
		statements = append(statements, fmt.Sprintf("CREATE TEMP TABLE model AS %s WITH NO DATA; "+
			"CREATE TABLE %s (LIKE model) PARTITION BY HASH (%s)", d.query(), table, s.key))
		for n := range s.partitions {
			statements[1] += fmt.Sprintf("; CREATE TABLE %s_%d PARTITION OF %[1]s "+
				"FOR VALUES WITH (MODULUS %[3]d, REMAINDER %[2]d)", table, n, s.partitions)
		}
		statements = append(statements, "INSERT INTO "+table+" "+d.query())
	}
	if s.key != "" {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD PRIMARY KEY (%s)", table, s.key))
	}
	if s.postgresAfter != "" {
		statements = append(statements, fmt.Sprintf(s.postgresAfter, table))
	}
	if s.view {
		statements = append(statements, "CREATE VIEW "+name+" AS SELECT * FROM "+table)
	}
	statements = append(statements, shardStatements(table, s.shards)...)
	return append(statements, "VACUUM (FREEZE, ANALYZE) "+table)
}

func (h *harness) copyTable(loc location) error {
	from, err := h.ensure(loc.in(postgres))
	if err != nil {
		return err
	}
	script := fmt.Sprintf("reconcile sync %s %s --no-key --limit 0", from.address(), loc.address())
	if err := h.runScript(script); err != nil {
		return err
	}
	if loc.db.Engine == dialecttest.SQLite {
		return nil
	}
	if loc.shape.mysqlAfter != "" {
		if _, err := loc.db.SQL.Exec(fmt.Sprintf(loc.shape.mysqlAfter, loc.table)); err != nil {
			return err
		}
	}
	_, err = loc.db.SQL.Exec("ANALYZE TABLE " + loc.table)
	return err
}

// ensureFile is ensure for a file. The original dataset is written in key order, and the drifted ones are shuffled.
func (h *harness) ensureFile(d dataset) (location, error) {
	name := fmt.Sprintf("%s_%d_%s.%s", d.shape.name, d.rows, d.drift.name, d.store)
	loc := location{dataset: d, table: filepath.Join(h.data, name)}
	_, err := os.Stat(loc.table)
	if err == nil {
		return loc, nil
	}
	log.Print("generating ", name)
	origin := d.in("csv")
	if d.store == "csv" {
		origin = d.in(postgres)
	}
	from, err := h.ensure(origin)
	if err != nil {
		return loc, err
	}
	partial := filepath.Join(h.data, "partial_"+name)
	duck := func(options string) string {
		const statement = "COPY (FROM read_csv('%s', types = {amount: 'DECIMAL(12,2)'})) TO '%s' %s"
		return "duckdb -c " + quote(fmt.Sprintf(statement, from.table, partial, options))
	}
	script := duck("")
	switch d.store {
	case "csv":
		order := "md5(id::text)"
		if d.drift == original {
			order = "id"
		}
		export := fmt.Sprintf(`\copy (SELECT * FROM %s ORDER BY %s) TO STDOUT CSV HEADER`, from.table, order)
		script = from.client("-c", export) + " >" + quote(partial)
	case "tsv":
		script = duck("(DELIMITER '\t')")
	case "json":
		script = duck("(ARRAY true)")
	case "xlsx", "xml":
		script = fmt.Sprintf("reconcile compare --mode union --on id a=%s b=%[1]s --out %s", from.address(),
			quote(partial))
	}
	if err := h.runScript(script); err != nil {
		return loc, err
	}
	return loc, os.Rename(partial, loc.table)
}

// size estimates the bytes of a dataset's rows as text, from a sample.
func (h *harness) size(d dataset) (bytes float64, err error) {
	loc, err := h.ensure(d.in(postgres).with(original))
	if err != nil {
		return 0, err
	}
	length, from := "octet_length(sample::text)", loc.table
	if d.shape == blobs {
		length = "octet_length(body)"
	}
	if d.shape.tables > 0 {
		from += "_0"
	}
	err = loc.db.SQL.Get(&bytes,
		fmt.Sprintf("SELECT avg(%s) FROM %s sample WHERE random() < %f", length, from, 2000/float64(d.rows)))
	return bytes * float64((d.rows-d.drift.missing)*max(d.shape.tables, 1)), err
}

// freshCopy returns a table that has the name and the rows of another, in a database that may be written.
func (h *harness) freshCopy(loc location, database string) (location, error) {
	db, err := h.database(loc.with(drift{name: database}))
	if err != nil {
		return loc, err
	}
	scratch := loc
	scratch.db, scratch.url = db, db.URL
	if db.Engine != dialecttest.SQLite {
		scratch.url = db.Via(loc.parsedURL().Host)
	}
	if _, err := db.SQL.Exec("DROP TABLE IF EXISTS " + loc.table); err != nil {
		return loc, err
	}
	if db.Engine == dialecttest.Postgres {
		return scratch, generateTables(scratch)
	}
	if db.Engine == dialecttest.SQLite {
		return scratch, copySQLiteTable(loc, scratch)
	}
	const copyRows = "CREATE TABLE %s LIKE %s.%[1]s; INSERT INTO %[1]s SELECT * FROM %[2]s.%[1]s"
	_, err = db.SQL.Exec(fmt.Sprintf(copyRows, loc.table, loc.db.Name))
	return scratch, err
}
