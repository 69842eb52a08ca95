package main

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

// tool is one way to do some work.
type tool struct {
	name string
	// program is what must be installed. Without it the tool is left out.
	program string
	script  func(p []place) string
	// differs is the exit status by which it tells that rows differ.
	differs int
	check   check
}

func ours(check check, arguments string) tool {
	return tool{name: "reconcile", differs: 1, check: check, script: func(places []place) string {
		script := "reconcile " + arguments
		for _, p := range places {
			script += " " + p.address()
		}
		return script
	}}
}

// ourDiff lists as many rows as the default text report does.
func ourDiff(flags string) tool { return ours(reportsTheDrift, "diff --format json --limit 20 "+flags) }

// dump is each engine's own client reading both tables at once, to nowhere.
var dump = tool{name: "dump", script: func(places []place) string {
	read := func(p place) string {
		if p.db.Engine == dialecttest.Postgres {
			return p.client("-c", `\copy `+p.table+" TO STDOUT")
		}
		return p.client("--quick", "--batch", "-e", "SELECT * FROM "+p.table)
	}
	return fmt.Sprintf("%s >/dev/null & %s >/dev/null; wait $!", read(places[0]), read(places[1]))
}}

var copyPipe = tool{name: "psql piped to psql", check: filled, script: func(p []place) string {
	return p[0].client(
		"-c",
		`\copy `+p[0].table+" TO STDOUT",
	) + " | " + p[1].client(
		"-c",
		`\copy `+p[1].table+" FROM PSTDIN",
	)
}}

var dumpPipe = tool{
	name:    "mariadb-dump piped to mariadb",
	program: "mariadb-dump",
	check:   filled,
	script: func(p []place) string {
		_, arguments, _ := strings.Cut(p[0].client("--no-create-info", p[0].table), " ")
		return "mariadb-dump " + arguments + " | " + p[1].client()
	},
}

var ptTableSync = tool{
	name:    "pt-table-sync",
	program: "pt-table-sync",
	differs: 2,
	check:   lines(`^(INSERT|UPDATE|REPLACE) `, differingRows),
	script: func(places []place) string {
		dsn := func(p place) string {
			u := p.parsedURL()
			password, _ := u.User.Password()
			return quote(
				fmt.Sprintf(
					"h=%s,P=%s,u=%s,p=%s,D=%s,t=%s",
					u.Hostname(),
					u.Port(),
					u.User.Username(),
					password,
					p.db.Name,
					p.table,
				),
			)
		}
		return "pt-table-sync --print " + dsn(places[0]) + " " + dsn(places[1])
	},
}

var ace = tool{name: "ACE", program: "ace", differs: 1, check: aceAnswer, script: func(places []place) string {
	services := "[bench]\n"
	for i, p := range places {
		u := p.parsedURL()
		password, _ := u.User.Password()
		services += fmt.Sprintf(
			"[bench.n%d]\nhost=%s\nport=%s\nuser=%s\npassword=%s\ndbname=%s\n",
			i+1,
			u.Hostname(),
			u.Port(),
			u.User.Username(),
			password,
			p.db.Name,
		)
	}
	return fmt.Sprintf(`[ -e ace.yaml ] || ace config init --path ace.yaml >/dev/null; echo %s >services
		ACE_PGSERVICEFILE=services ace table-diff --ensure-pgcrypto bench public.%s 2>&1`, quote(services), places[0].table)
}}

var reladiff = tool{
	name:    "reladiff",
	program: "reladiff",
	check:   lines(`^[-+] `, differingLines),
	script: func(p []place) string {
		address := func(p place) string {
			return quote(strings.Replace(p.url, "postgres:", "postgresql:", 1)) + " " + p.table
		}
		return fmt.Sprintf("reladiff %s %s -k id -c %% -j 2", address(p[0]), address(p[1]))
	},
}

func duckDB(check check, query func(p []place) string) tool {
	return tool{name: "DuckDB", program: "duckdb", check: check, script: func(p []place) string {
		return "duckdb -c " + quote("COPY ("+query(p)+") TO '/dev/stdout' (FORMAT csv, HEADER false)")
	}}
}

var orderFields = strings.Fields("customer_id quantity email amount paid due created_at status")

func eachField(format, separator string) string {
	parts := make([]string, len(orderFields))
	for i, field := range orderFields {
		parts[i] = fmt.Sprintf(format, field)
	}
	return strings.Join(parts, separator)
}

var duckDBJoin = duckDB(lines(record, differingRows), func(p []place) string {
	return fmt.Sprintf("SELECT * FROM '%s' a FULL JOIN '%s' b USING (id) WHERE %s",
		p[0].table, p[1].table, eachField("a.%s IS DISTINCT FROM b.%[1]s", " OR "))
})

var duckDBMerge = duckDB(lines(record, allRows), func(p []place) string {
	return fmt.Sprintf("SELECT id, %s FROM '%s' a FULL JOIN '%s' b USING (id) FULL JOIN '%s' c USING (id)",
		eachField("coalesce(a.%s, b.%[1]s, c.%[1]s)", ", "), p[0].table, p[1].table, p[2].table)
})

var qsv = tool{name: "qsv", program: "qsv", check: lines(`^[-+],`, differingLines), script: func(p []place) string {
	return "qsv diff " + p[0].address() + " " + p[1].address()
}}

var pandas = tool{
	name:    "pandas",
	program: "python",
	check:   lines(record, differingLines),
	script: func(p []place) string {
		const program = `import sys, pandas
a, b = map(pandas.read_csv, sys.argv[1:])
a.merge(b, how="outer", indicator=True).query("_merge != 'both'").to_csv(sys.stdout, index=False)`
		return "python -c " + quote(program) + " " + p[0].address() + " " + p[1].address()
	},
}

func (p place) parsedURL() *url.URL {
	u, _ := url.Parse(p.url) // It was made from a parsed one.
	return u
}
