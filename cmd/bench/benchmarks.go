package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

// benchmark is one task to time, and one line of the printed table.
type benchmark struct {
	name  string
	data  []dataset
	ours  tool
	peers []tool
	// peerData is further datasets, which only the peers read.
	peerData []dataset
	// writes has the tools write to a fresh copy of the second dataset.
	writes bool
	// nights, if set, edits copies of the datasets before each run of ours.
	nights *nights
	// tenancy, if set, gives each of many tenants a copy of the datasets.
	tenancy tenancy
	// delay is the length of a round trip to the servers.
	delay time.Duration
	// link is the bits per second of each server's link, or 0 for no limit.
	link float64
	// counter, if set, shows how much the first run reads.
	counter *counter
}

const (
	postgres = string(dialecttest.Postgres)
	mariadb  = string(dialecttest.MariaDB)
	mysql    = string(dialecttest.MySQL)
	sqlite   = string(dialecttest.SQLite)
)

func isEngine(store string) bool {
	return slices.Contains(dialecttest.Engines, dialecttest.Engine(store))
}

// diff returns the benchmark that compares an original dataset with a drifted copy.
func diff(name string, s shape, rows int, from, to string, d drift, peers ...tool) benchmark {
	flags := ""
	if !isEngine(from) {
		flags = "--key id"
	}
	return benchmark{
		name:  name,
		ours:  ourDiff(flags),
		peers: peers,
		data: []dataset{
			{shape: s, rows: rows, drift: original, store: from}, {shape: s, rows: rows, drift: d, store: to},
		},
	}
}

func (b benchmark) withTool(t tool) benchmark { b.ours = t; return b }

func (b benchmark) writing(flags string) benchmark {
	b.ours, b.writes = ours(targetMatchesSource, "sync --limit 0 "+flags), true
	return b
}

func allBenchmarks(rows int) []benchmark {
	return slices.Concat(headlineBenchmarks(rows), nightlyBenchmarks(rows), plannerBenchmarks(rows), tenantBenchmarks(),
		shardBenchmarks(rows), keyBenchmarks(rows), otherBenchmarks(rows))
}

// headlineBenchmarks returns the benchmarks that have a performance target of their own.
func headlineBenchmarks(rows int) (all []benchmark) {
	for _, pair := range []struct {
		from, to string
		peers    []tool
	}{
		{postgres, postgres, []tool{dump, ace, reladiff}},
		{mariadb, mariadb, []tool{dump, ptTableSync}},
		{postgres, mysql, []tool{dump, reladiff}},
	} {
		for _, d := range []drift{equal, sparse(rows), dense(rows)} {
			name := fmt.Sprintf("tables/%s-%s/%s", pair.from, pair.to, d.name)
			all = append(all, diff(name, orders, rows, pair.from, pair.to, d, pair.peers...))
		}
		for _, d := range []drift{equal, sparse(rows)} {
			name := fmt.Sprintf("events/%s-%s/%s", pair.from, pair.to, d.name)
			all = append(all, diff(name, events, rows, pair.from, pair.to, d, pair.peers...))
		}
	}
	merge := diff("files/merge", orders, rows, "csv", "csv", sparse(rows), duckDBMerge)
	merge.ours = compare("merge", allRows)
	merge.data = append(merge.data, merge.data[1].with(dense(rows)))
	far := diff("latency/50ms", orders, rows, postgres, postgres, sparse(rows))
	far.delay = 50 * time.Millisecond
	return append(all,
		diff("files/csv", orders, rows, "csv", "csv", sparse(rows), duckDBJoin, qsv, pandas),
		diff("files/csv-european", european, rows, "csv", "csv", sparse(rows), duckDBJoin),
		diff("files/jsonl", orders, rows, "jsonl", "jsonl", sparse(rows), duckDBJoin),
		diff("files/parquet", orders, rows, "parquet", "parquet", sparse(rows), duckDBJoin),
		merge,
		diff("fill/postgres", orders, rows, postgres, postgres, allMissing(rows), copyPipe).writing(""),
		diff("fill/mariadb", orders, rows, mariadb, mariadb, allMissing(rows), dumpPipe).writing(""),
		far,
		diff("small/500-tables", many, 100, postgres, postgres, equal).withTool(ourDiff("--tables 'many_*'")),
		diff("small/10-rows", orders, 10, postgres, postgres, equal),
		diff("large/ranges", orders, 10*rows, postgres, postgres, sparse(rows)),
		diff("large/scan", orders, 10*rows, postgres, postgres, sparse(rows)).withTool(ourDiff("--strategy scan")),
	)
}

func compare(mode string, want expectation) tool {
	return ours(lines(record, want), "compare --on id --format csv --mode "+mode)
}

// otherBenchmarks returns the benchmarks that are judged by comparing their bytes per second with those of the
// headline ones.
func otherBenchmarks(rows int) (all []benchmark) {
	for _, to := range []string{postgres, mariadb} {
		for _, s := range []struct {
			shape
			rows int
		}{
			{uuidKey, rows}, {textKey, rows}, {composite, rows}, {keyless, rows},
			{wideShape(), rows / 10}, {floats, rows}, {documents, rows}, {blobs, max(rows/10_000, 20)},
		} {
			all = append(all, diff("shapes/"+to+"/"+s.name, s.shape, s.rows, to, to, sparse(s.rows)))
		}
	}
	collations := diff("shapes/postgres/two_collations", textKey, rows, postgres, postgres, sparse(rows))
	collations.data[0].shape = icuKey
	all = append(all, collations,
		diff("other/scan", orders, rows, postgres, postgres, sparse(rows)).withTool(ourDiff("--strategy scan")),
		diff("other/every-row-differs", orders, rows, postgres, postgres, everyRow(rows)),
		diff("other/sqlite", orders, rows, sqlite, sqlite, sparse(rows)),
		diff("other/csv-postgres", orders, rows, "csv", postgres, sparse(rows)),
	)
	for _, format := range []string{"tsv", "csv.gz", "json", "xml", "xlsx"} {
		size := rows
		if format == "xlsx" || format == "xml" {
			size = min(rows/10, 1_000_000)
		}
		all = append(all, diff("formats/"+format, orders, size, format, format, sparse(size)))
	}
	for _, format := range []string{"text", "json", "jsonl", "csv", "html"} {
		list := ours(listsEveryChange, fmt.Sprintf("diff --limit %d --format %s", rows, format))
		all = append(all, diff("output/"+format, orders, rows/4, postgres, postgres, everyRow(rows/4)).withTool(list))
	}
	script := ours(lines(`@example\.com`, missingRows), "diff --format sql")
	all = append(all, diff("output/sql", orders, rows/4, postgres, postgres, allMissing(rows/4)).withTool(script))

	for _, mode := range []struct {
		name string
		want expectation
	}{
		{"added", func(int, drift) int { return 0 }}, {"removed", missingRows}, {"diff", differingLines},
		{"intersect", sharedRows}, {"union", allRows}, {"analyze", differingRows},
	} {
		all = append(all,
			diff("compare/"+mode.name, orders, rows, "csv", "csv", dense(rows)).withTool(compare(mode.name, mode.want)))
	}
	for _, engine := range []string{postgres, mariadb} {
		b := diff("update-delete/"+engine, orders, rows, engine, engine, original).writing("--update --delete")
		b.data[0].drift = dense(rows)
		all = append(all, b)
	}
	return all
}
