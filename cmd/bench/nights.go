package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

// largeRows has rows of about 1 KB.
var largeRows = shape{
	name: "large_rows", key: "id",
	columns: orders.columns + ", (SELECT string_agg(md5((i + j)::text), '') FROM generate_series(1, 28) j) note",
}

// nights edits a benchmark's tables before each run of its job, as a day's work would.
type nights struct {
	// updates and appends are the rows that both sides get each day.
	updates, appends int
	// index is the column that needs an index, if any.
	index string
	// passed counts the days so far.
	passed int
}

// lateRows is the number of rows that only the source gets each day, which every run must find.
const lateRows = 10

// nightlyBenchmarks returns the jobs that do less than a full run, each beside the same job in full.
func nightlyBenchmarks(rows int) []benchmark {
	const byTime, byID = "incremental: {column: created_at}", "incremental: {column: id}"
	nightly := func(name, engine string, s shape, size int, setting string, n nights) benchmark {
		full := n.job("full run", "")
		standing := sparse(size)
		if size < rows { // A table of fewer rows has its share of the drift.
			standing = drift{"share", standing.changed * size / rows, standing.missing * size / rows}
		}
		b := diff("nightly/"+name, s, size, engine, engine, standing, full)
		b.ours, b.nights = n.job("reconcile", setting), &n
		return b
	}
	usual := nights{updates: rows / 1000, appends: rows / 1000}
	indexed := nights{updates: usual.updates, appends: usual.appends, index: "created_at"}
	return []benchmark{
		nightly("versions", postgres, orders, rows, "incremental: true", usual),
		nightly("versions-1KB", postgres, largeRows, rows/5, "incremental: true",
			nights{updates: rows / 5000, appends: rows / 5000}),
		nightly("column/postgres", postgres, orders, rows, byTime, indexed),
		nightly("column/mariadb", mariadb, orders, rows, byTime, indexed),
		nightly("id/postgres", postgres, orders, rows, byID, nights{appends: usual.appends}),
		nightly("keys/postgres", postgres, orders, rows, "keys_only: true", usual),
		nightly("keys/mariadb", mariadb, orders, rows, "keys_only: true", usual),
		nightly("large/column/postgres", postgres, orders, 10*rows, byTime, indexed),
	}
}

// job returns the tool that runs a job with a setting. The job has the tool's name, and so its own marks.
func (n *nights) job(name, setting string) tool {
	script := func(locs []location) string {
		config := fmt.Sprintf("state: %s\njobs:\n  %s:\n    source: %q\n    target: %q\n    settle: 0s\n    %s\n",
			stateFolder(locs), name, locs[0].url+"#"+locs[0].table, locs[1].url+"#"+locs[1].table, setting)
		return "echo " + quote(config) + " >job.yaml; reconcile run -c job.yaml --format json --limit 20"
	}
	check := func(out io.Reader, locs []location) error {
		var report struct {
			Pairs []struct {
				Scope  string
				Counts struct{ Changed, Missing int }
			}
		}
		if err := json.NewDecoder(out).Decode(&report); err != nil {
			return err
		}
		pair, drift := report.Pairs[0], locs[1].drift
		if pair.Scope == "keys" {
			drift.changed = 0
		}
		if (pair.Scope == "full") != (setting == "") {
			return fmt.Errorf("the run's scope was %s", pair.Scope)
		}
		return cmp.Or(checkCount("changed rows", pair.Counts.Changed, drift.changed),
			checkCount("missing rows", pair.Counts.Missing, drift.missing+n.passed*lateRows))
	}
	return tool{name: name, diffStatus: 1, script: script, check: check}
}

// setUpNights returns copies of the tables that may be edited.
func (h *harness) setUpNights(b benchmark, originals []location) (copies []location, err error) {
	for i, loc := range originals {
		loc, err = h.freshCopy(loc, fmt.Sprint("nightly_", i))
		if err == nil && b.nights.index != "" {
			_, err = loc.db.SQL.Exec(fmt.Sprintf("CREATE INDEX by_change ON %s (%s)", loc.table, b.nights.index))
		}
		if err != nil {
			return nil, err
		}
		copies = append(copies, loc)
	}
	return copies, h.runScript("rm -rf state-*")
}

// stateFolder names the state folder for a route to the servers, since a job with other addresses starts afresh.
func stateFolder(locs []location) string { return "state-" + locs[0].parsedURL().Port() }

// ensureMarks gives a nightly job its first run by a route, if it has had none.
func (h *harness) ensureMarks(b benchmark, locs []location) error {
	if b.nights == nil {
		return nil
	}
	return h.runScript(fmt.Sprintf("[ -d %s ] || { %s; } || [ $? = 1 ]", stateFolder(locs), b.ours.script(locs)))
}

// passDay updates rows all over both tables, and appends some.
func (n *nights) passDay(locs []location) error {
	n.passed++
	for side, loc := range locs {
		day := time.Date(2025, time.January, n.passed, 0, 0, 0, 0, time.UTC).Format(time.DateTime)
		stamp := "TIMESTAMP '" + day + "' + id * 41 % 86400 * interval '1 second'"
		if loc.db.Engine != dialecttest.Postgres {
			stamp = "TIMESTAMP '" + day + "' + INTERVAL id * 41 % 86400 SECOND"
		}
		ids := []string{"0"}
		for i := range n.updates {
			ids = append(ids, strconv.Itoa(i*(loc.rows/n.updates)+1+n.passed))
		}
		rows, err := loc.db.SQL.Query("SELECT * FROM " + loc.table + " LIMIT 0")
		if err != nil {
			return err
		}
		columns, err := rows.Columns()
		if err := cmp.Or(err, rows.Err(), rows.Close()); err != nil {
			return err
		}
		columns[slices.Index(columns, "id")] = fmt.Sprint("id + ", loc.rows+(n.passed-1)*(n.appends+lateRows))
		columns[slices.Index(columns, "created_at")] = stamp
		_, err = loc.db.SQL.Exec(fmt.Sprintf(`UPDATE %[1]s SET quantity = quantity + 1, created_at = %s
			WHERE id IN (%s);
			INSERT INTO %[1]s SELECT %[4]s FROM %[1]s WHERE id <= %[5]d`,
			loc.table, stamp, strings.Join(ids, ","), strings.Join(columns, ", "), n.appends+lateRows*(1-side)))
		if err != nil {
			return err
		}
	}
	return nil
}
