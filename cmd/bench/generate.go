package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

// place is where a dataset is.
type place struct {
	dataset
	// db is nil for a file.
	db *dialecttest.Database
	// url is the database's, and table the table's name or the file's path.
	url, table string
}

// address is the place as reconcile takes it, quoted for the shell.
func (p place) address() string {
	switch {
	case p.db == nil:
		return quote(p.table)
	case p.shape.tables > 0:
		return quote(p.url)
	}
	return quote(p.url + "#" + p.table)
}

// client is the command line of the engine's own client.
func (p place) client(args ...string) string {
	cmd, _ := p.db.Command(args...) // A missing client fails when it is run.
	words := make([]string, len(cmd.Args))
	for i, word := range cmd.Args {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// provide generates a dataset unless an earlier run has. PostgreSQL makes the
// rows, and every other store gets a copy.
func (l *lab) provide(d dataset) (place, error) {
	if !isEngine(d.store) {
		return l.provideFile(d)
	}
	db, err := l.database(d)
	if err != nil {
		return place{}, err
	}
	p, marker := place{d, db, db.URL, d.shape.name}, d.shape.name+"_is_whole"
	if _, err := db.SQL.Exec("SELECT * FROM " + marker); err == nil {
		return p, nil
	}
	log.Printf("generating %s in %s", p.table, db.URL[strings.LastIndex(db.URL, "@")+1:])
	if db.Engine == dialecttest.Postgres {
		err = generateTables(p)
	} else {
		err = l.copyTable(p)
	}
	if err == nil {
		_, err = db.SQL.Exec("CREATE VIEW " + marker + " AS SELECT 1 AS yes")
	}
	return p, err
}

func generateTables(p place) error {
	for n := range max(p.shape.tables, 1) {
		name := p.table
		if p.shape.tables > 0 {
			name += fmt.Sprint("_", n)
		}
		script := fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s AS %s;", name, p.query())
		if p.shape.key != "" {
			script += fmt.Sprintf("ALTER TABLE %s ADD PRIMARY KEY (%s)", name, p.shape.key)
		}
		for _, statement := range []string{script, "VACUUM (FREEZE, ANALYZE) " + name} {
			if _, err := p.db.SQL.Exec(statement); err != nil {
				return err
			}
		}
	}
	_, err := p.db.SQL.Exec("CHECKPOINT")
	return err
}

func (l *lab) copyTable(p place) error {
	from, err := l.provide(p.in(postgres))
	if err != nil {
		return err
	}
	if err := l.do(fmt.Sprintf("reconcile sync %s %s --no-key --limit 0", from.address(), p.address())); err != nil {
		return err
	}
	if p.db.Engine != dialecttest.SQLite {
		_, err = p.db.SQL.Exec("ANALYZE TABLE " + p.table)
	}
	return err
}

// provideFile writes the original in key order, and the others shuffled.
func (l *lab) provideFile(d dataset) (place, error) {
	name := fmt.Sprintf("%s_%d_%s.%s", d.shape.name, d.rows, d.drift.name, d.store)
	p := place{dataset: d, table: filepath.Join(l.data, name)}
	if _, err := os.Stat(p.table); err == nil {
		return p, nil
	}
	log.Print("generating ", name)
	origin := d.in("csv")
	if d.store == "csv" {
		origin = d.in(postgres)
	}
	from, err := l.provide(origin)
	if err != nil {
		return p, err
	}
	partial := filepath.Join(l.data, "partial_"+name)
	duck := func(options string) string {
		return "duckdb -c " + quote(
			fmt.Sprintf(
				"COPY (FROM read_csv('%s', types = {amount: 'DECIMAL(12,2)'})) TO '%s' %s",
				from.table,
				partial,
				options,
			),
		)
	}
	script := duck("")
	switch d.store {
	case "csv":
		order := "md5(id::text)"
		if d.drift == original {
			order = "id"
		}
		script = from.client(
			"-c",
			fmt.Sprintf(`\copy (SELECT * FROM %s ORDER BY %s) TO STDOUT CSV HEADER`, from.table, order),
		) + " >" + quote(
			partial,
		)
	case "tsv":
		script = duck("(DELIMITER '\t')")
	case "json":
		script = duck("(ARRAY true)")
	case "xlsx", "xml":
		script = fmt.Sprintf(
			"reconcile compare --mode union --on id a=%s b=%[1]s --out %s",
			from.address(),
			quote(partial),
		)
	}
	if err := l.do(script); err != nil {
		return p, err
	}
	return p, os.Rename(partial, p.table)
}

// size estimates the bytes of a dataset's rows as text, from a sample.
func (l *lab) size(d dataset) (bytes float64, err error) {
	p, err := l.provide(d.in(postgres).with(original))
	if err != nil {
		return 0, err
	}
	length, from := "octet_length(sample::text)", p.table
	if d.shape == blobs {
		length = "octet_length(body)"
	}
	if d.shape.tables > 0 {
		from += "_0"
	}
	err = p.db.SQL.Get(
		&bytes,
		fmt.Sprintf("SELECT avg(%s) FROM %s sample WHERE random() < %f", length, from, 2000/float64(d.rows)),
	)
	return bytes * float64((d.rows-d.drift.missing)*max(d.shape.tables, 1)), err
}

// freshCopy returns a table that has the name and the rows of another, in a database that may be written.
func (l *lab) freshCopy(p place) (place, error) {
	db, err := l.database(p.with(drift{name: "scratch"}))
	if err != nil {
		return p, err
	}
	scratch := p
	scratch.db, scratch.url = db, db.Via(p.parsedURL().Host)
	if _, err := db.SQL.Exec("DROP TABLE IF EXISTS " + p.table); err != nil {
		return p, err
	}
	if db.Engine == dialecttest.Postgres {
		return scratch, generateTables(scratch)
	}
	_, err = db.SQL.Exec(
		fmt.Sprintf("CREATE TABLE %s LIKE %s.%[1]s; INSERT INTO %[1]s SELECT * FROM %[2]s.%[1]s", p.table, p.db.Name),
	)
	return scratch, err
}
