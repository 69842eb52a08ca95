package main

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

// tool is one program's way of doing a benchmark's task.
type tool struct {
	name string
	// program is what must be installed. Without it the tool is left out.
	program string
	// binary, if set, is the reconcile binary that the script runs in place of the one under test.
	binary string
	script func(locs []location) string
	// diffStatus is the exit status with which the tool reports that rows differ.
	diffStatus int
	check      check
	// forced is set for reconcile with a strategy forced on it, which may be refused.
	forced bool
}

func ours(check check, arguments string) tool {
	return tool{name: "reconcile", diffStatus: 1, check: check, script: func(locations []location) string {
		script := "reconcile " + arguments
		for _, loc := range locations {
			script += " " + loc.address()
		}
		return script
	}}
}

// ourDiff lists as many rows as the default text report does.
func ourDiff(flags string) tool { return ours(reportsTheDrift, "diff --format json --limit 20 "+flags) }

// dump is a baseline: each engine's own client reads its table, both at once, and the output is discarded.
var dump = tool{name: "dump", script: func(locations []location) string {
	read := func(loc location) string {
		if loc.db.Engine == dialecttest.Postgres {
			return loc.client("-c", `\copy `+loc.table+" TO STDOUT")
		}
		return loc.client("--quick", "--batch", "-e", "SELECT * FROM "+loc.table)
	}
	return fmt.Sprintf("%s >/dev/null & %s >/dev/null; wait $!", read(locations[0]), read(locations[1]))
}}

var copyPipe = tool{name: "psql piped to psql", check: targetMatchesSource, script: func(locs []location) string {
	read := locs[0].client("-c", `\copy `+locs[0].table+" TO STDOUT")
	write := locs[1].client("-c", `\copy `+locs[1].table+" FROM PSTDIN")
	return read + " | " + write
}}

var dumpPipe = tool{
	name:    "mariadb-dump piped to mariadb",
	program: "mariadb-dump",
	check:   targetMatchesSource,
	script: func(locs []location) string {
		_, arguments, _ := strings.Cut(locs[0].client("--no-create-info", locs[0].table), " ")
		return "mariadb-dump " + arguments + " | " + locs[1].client()
	},
}

var ptTableSync = tool{
	name:       "pt-table-sync",
	program:    "pt-table-sync",
	diffStatus: 2,
	check:      lines(`^(INSERT|UPDATE|REPLACE) `, differingRows),
	script: func(locations []location) string {
		dsn := func(loc location) string {
			u := loc.parsedURL()
			password, _ := u.User.Password()
			return quote(fmt.Sprintf("h=%s,P=%s,u=%s,p=%s,D=%s,t=%s",
				u.Hostname(), u.Port(), u.User.Username(), password, loc.db.Name, loc.table))
		}
		return "pt-table-sync --no-version-check --print " + dsn(locations[0]) + " " + dsn(locations[1])
	},
}

// ace is given every core. By default it takes half of them.
var ace = tool{name: "ACE", program: "ace", diffStatus: 1, check: checkACE, script: func(locations []location) string {
	services := "[bench]\n"
	for i, loc := range locations {
		u := loc.parsedURL()
		password, _ := u.User.Password()
		services += fmt.Sprintf("[bench.n%d]\nhost=%s\nport=%s\nuser=%s\npassword=%s\ndbname=%s\n", i+1, u.Hostname(),
			u.Port(), u.User.Username(), password, loc.db.Name)
	}
	return fmt.Sprintf(`[ -e ace.yaml ] || ace config init --path ace.yaml >/dev/null; echo %s >services
		ACE_PGSERVICEFILE=services ace table-diff -c 1 --ensure-pgcrypto bench public.%s 2>&1`,
		quote(services), locations[0].table)
}}

var reladiff = tool{
	name:    "reladiff",
	program: "reladiff",
	check:   lines(`^[-+] `, differingLines),
	script: func(locs []location) string {
		address := func(loc location) string {
			return quote(strings.Replace(loc.url, "postgres:", "postgresql:", 1)) + " " + loc.table
		}
		return fmt.Sprintf("reladiff %s %s -k id -c %% -j 2", address(locs[0]), address(locs[1]))
	},
}

func duckDB(check check, query func(locs []location) string) tool {
	return tool{name: "DuckDB", program: "duckdb", check: check, script: func(locs []location) string {
		return "duckdb -c " + quote("SET preserve_insertion_order = false; "+
			"COPY ("+query(locs)+") TO '/dev/stdout' (FORMAT csv, HEADER false)")
	}}
}

// duckDBSource reads a file in the fastest way: DuckDB is told the columns, and leaves the dates as text.
func (loc location) duckDBSource() string {
	const columns = "columns = {id: 'BIGINT', customer_id: 'INT', quantity: 'INT', email: 'TEXT', amount: 'DOUBLE', " +
		"paid: 'BOOLEAN', due: 'TEXT', created_at: 'TEXT', status: 'TEXT'}"
	switch loc.store {
	case "csv":
		return fmt.Sprintf("read_csv('%s', auto_detect = false, header = true, %s)", loc.table, columns)
	case "jsonl":
		return fmt.Sprintf("read_ndjson('%s', %s)", loc.table, columns)
	}
	return "'" + loc.table + "'"
}

var orderFields = strings.Fields("customer_id quantity email amount paid due created_at status")

func eachField(format, separator string) string {
	parts := make([]string, len(orderFields))
	for i, field := range orderFields {
		parts[i] = fmt.Sprintf(format, field)
	}
	return strings.Join(parts, separator)
}

var duckDBJoin = duckDB(lines(record, differingRows), func(locs []location) string {
	return fmt.Sprintf("SELECT * FROM %s a FULL JOIN %s b USING (id) WHERE %s",
		locs[0].duckDBSource(), locs[1].duckDBSource(), eachField("a.%s IS DISTINCT FROM b.%[1]s", " OR "))
})

var duckDBMerge = duckDB(lines(record, allRows), func(locs []location) string {
	return fmt.Sprintf("SELECT id, %s FROM %s a FULL JOIN %s b USING (id) FULL JOIN %s c USING (id)",
		eachField("coalesce(a.%s, b.%[1]s, c.%[1]s)", ", "),
		locs[0].duckDBSource(), locs[1].duckDBSource(), locs[2].duckDBSource())
})

var qsv = tool{
	name:    "qsv",
	program: "qsv",
	check:   lines(`^[-+],`, differingLines),
	script: func(locs []location) string {
		return "qsv diff " + locs[0].address() + " " + locs[1].address()
	},
}

var pandas = tool{
	name:    "pandas",
	program: "python",
	check:   lines(record, differingLines),
	script: func(locs []location) string {
		const program = `import sys, pandas
a, b = map(pandas.read_csv, sys.argv[1:])
a.merge(b, how="outer", indicator=True).query("_merge != 'both'").to_csv(sys.stdout, index=False)`
		return "python -c " + quote(program) + " " + locs[0].address() + " " + locs[1].address()
	},
}

func (loc location) parsedURL() *url.URL {
	u, _ := url.Parse(loc.url) // It was made from a parsed one.
	return u
}
