package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

var (
	// collatedKey gets the server's default collation in MySQL and MariaDB too.
	collatedKey = shape{
		name: "collated_key", columns: textKey.columns, key: "id",
		mysqlAfter: "ALTER TABLE %s MODIFY id varchar(16) CHARACTER SET utf8mb4 NOT NULL",
	}
	viewed      = shape{name: "viewed", columns: orders.columns, key: "id", view: true}
	partitioned = shape{name: "partitioned", columns: orders.columns, key: "id", partitions: 1000}
	indexed     = shape{
		name: "indexed", columns: orders.columns, key: "id",
		postgresAfter: "CREATE INDEX ON %s (customer_id)", mysqlAfter: "CREATE INDEX by_customer ON %s (customer_id)",
	}
)

// slowLink is the speed, in bits per second, of each server's link on the lines that limit it.
const slowLink = 100e6

// plannerBenchmarks returns the pairs that ranges do not suit. Each is timed beside every strategy that can be forced.
func plannerBenchmarks(rows int) []benchmark {
	line := func(name string, s shape, to, flags string) benchmark {
		b := diff("planner/"+name, s, rows, postgres, to, sparse(rows))
		return b.withTool(ourDiff(flags)).besideForced()
	}
	// A temporary folder that cannot be used fails any run that needs one.
	far := func(b benchmark) benchmark {
		b.name, b.link, b.ours = b.name+"/100Mbit", slowLink, b.ours.withFlags("--temp-dir /dev/null")
		return b
	}
	uncached := line("uuid-past-cache", uuidKey, postgres, "")
	uncached.counter = &pagesRead
	uncached.data[0].smallCache, uncached.data[1].smallCache = true, true
	parted := line("1000-partitions", partitioned, postgres, "")
	filtered := func(engine string) benchmark {
		b := diff("planner/1%-filter/"+engine, indexed, rows, engine, engine, sparse(rows))
		b.counter = &rowsRead
		flags := fmt.Sprintf("diff --format json --limit 20 --where 'customer_id < %d'", filteredCustomers)
		return b.withTool(ours(reportsTheFilteredDrift, flags)).besideForced()
	}
	return []benchmark{
		uncached, far(uncached),
		far(line("text-key/postgres-mariadb", collatedKey, mariadb, "")),
		far(line("text-key/postgres-mysql", collatedKey, mysql, "")),
		far(line("view", viewed, postgres, "--key id")),
		far(line("no-key", keyless, postgres, "")),
		parted, far(parted),
		filtered(postgres), filtered(mysql),
	}
}

// besideForced adds a peer for each strategy, to a benchmark that compares two tables in servers.
func (b benchmark) besideForced() benchmark {
	onServer := func(d dataset) bool { return isEngine(d.store) && d.store != sqlite }
	if b.nights != nil || !onServer(b.data[0]) || !onServer(b.data[1]) ||
		slices.ContainsFunc(b.peers, func(t tool) bool { return t.forced }) {
		return b
	}
	b.peers = slices.Clone(b.peers)
	for _, strategy := range []string{"ranges", "buckets", "scan"} {
		peer := b.ours.withFlags("--strategy " + strategy)
		peer.name, peer.forced = strategy, true
		b.peers = append(b.peers, peer)
	}
	return b
}

func (t tool) withFlags(flags string) tool {
	script := t.script
	t.script = func(locations []location) string { return script(locations) + " " + flags }
	return t
}

// filteredCustomers is 1% of those of [orderColumns].
const filteredCustomers = 5000

func reportsTheFilteredDrift(out io.Reader, locations []location) error {
	target, want := locations[1], counts{}
	for i := range target.rows {
		switch {
		case i*7919%500_000 >= filteredCustomers:
		case target.chooses(i, target.drift.missing, missingOffset):
			want.Missing++
		case target.chooses(i, target.drift.changed, changedOffset):
			want.Changed++
		default:
			want.Equal++
		}
	}
	return reportsCounts(out, want, 1)
}

// counter is a statistic of the servers that shows how much of the tables a run has read.
type counter struct {
	unit string
	// done has, by engine, the query for the work done so far on a table, and size the query for its size in that unit.
	done map[dialecttest.Engine]string
	size string
}

var (
	pagesRead = counter{
		unit: "pages",
		done: map[dialecttest.Engine]string{
			dialecttest.Postgres: "SELECT heap_blks_read FROM pg_statio_user_tables WHERE relname = '%s'",
		},
		size: "SELECT pg_relation_size('%s') / 8192",
	}
	rowsRead = counter{
		unit: "rows",
		done: map[dialecttest.Engine]string{
			dialecttest.Postgres: "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = '%s'",
			dialecttest.MySQL: "SELECT count_fetch FROM performance_schema.table_io_waits_summary_by_table " +
				"WHERE object_schema = DATABASE() AND object_name = '%s'",
		},
		size: "SELECT count(*) FROM %s",
	}
)

// during describes how much of a table is read while run runs.
func (c *counter) during(loc location, run func() error) (string, error) {
	if c == nil {
		return "", run()
	}
	var size, before, after float64
	read := func(into *float64, query string) error {
		time.Sleep(time.Second / 2) // A PostgreSQL session reports its work as it ends.
		return loc.db.SQL.Get(into, fmt.Sprintf(query, loc.table))
	}
	for _, step := range []func() error{
		func() error { return read(&size, c.size) },
		func() error { return read(&before, c.done[loc.db.Engine]) },
		run,
		func() error { return read(&after, c.done[loc.db.Engine]) },
	} {
		if err := step(); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("read %.1f%% of the source's %s", 100*(after-before)/size, c.unit), nil
}
