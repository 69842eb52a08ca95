package main

import (
	"fmt"
	"slices"
	"strings"
)

const shardCount = 4

var (
	// merged has the rows of the shards as a warehouse would store them, in batches of 1,000 from each in turn.
	merged = shape{
		name: "merged", key: "shard, id",
		columns: fmt.Sprintf("i / 1000 %% %d + 1 shard, i::bigint / %d * 1000 + i %% 1000 + 1 id, %s",
			shardCount, 1000*shardCount, orderColumns),
	}
	sharded = shape{name: "sharded", key: merged.key, columns: merged.columns, shards: shardCount}
)

// shardStatements returns those that copy each shard's rows of a PostgreSQL table to a table without the shard column.
func shardStatements(table string, shards int) (statements []string) {
	for n := 1; n <= shards; n++ {
		shard := fmt.Sprint(table, "_", n)
		statements = append(statements,
			fmt.Sprintf("DROP TABLE IF EXISTS %[1]s; "+
				"CREATE TABLE %[1]s AS SELECT * FROM %s WHERE shard = %d ORDER BY id; "+
				"ALTER TABLE %[1]s DROP shard, ADD PRIMARY KEY (id)", shard, table, n),
			"VACUUM (FULL, FREEZE, ANALYZE) "+shard, "VACUUM "+shard)
	}
	return statements
}

// shardBenchmarks returns the shards against one table, each beside the usual pair of the same engines.
func shardBenchmarks(rows int) (all []benchmark) {
	job := tool{name: "reconcile", diffStatus: 1, check: reportsTheDrift, script: func(locs []location) string {
		var sources []string
		for n := 1; n <= shardCount; n++ {
			address := fmt.Sprint(locs[0].url, "#", locs[0].table, "_", n)
			sources = append(sources, fmt.Sprintf("{from: %q, set: {shard: %d}}", address, n))
		}
		config := fmt.Sprintf("jobs:\n  shards:\n    sources: [%s]\n    target: %q\n    settle: 0s\n",
			strings.Join(sources, ", "), locs[1].url+"#"+locs[1].table)
		return "echo " + quote(config) + " >job.yaml; reconcile diff -c job.yaml --job shards --format json --limit 20"
	}}
	usual := ourDiff("")
	usual.name, usual.script = "the usual pair", func(locs []location) string { return ourDiff("").script(locs[2:]) }
	for _, engine := range []string{postgres, mysql} {
		b := diff("shards/postgres-"+engine, merged, rows, postgres, engine, sparse(rows), usual).withTool(job)
		b.peerData = slices.Clone(b.data)
		b.data[0].shape, b.peerData[0].shape, b.peerData[1].shape = sharded, orders, orders
		all = append(all, b)
	}
	return all
}
