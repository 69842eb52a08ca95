package dialects_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

type engines = []dialecttest.Engine

var (
	pg      = engines{dialecttest.Postgres}
	maria   = engines{dialecttest.MariaDB}
	lite    = engines{dialecttest.SQLite}
	my      = dialecttest.MySQLs
	servers = dialecttest.Servers
)

// pairing is the engines of a source and a target.
type pairing [2]dialecttest.Engine

// usualPairings has each engine against itself, and one way round for each way in which engines differ.
var usualPairings = []pairing{
	{dialecttest.Postgres, dialecttest.Postgres},
	{dialecttest.MariaDB, dialecttest.MariaDB},
	{dialecttest.MySQL, dialecttest.MySQL},
	{dialecttest.SQLite, dialecttest.SQLite},
	{dialecttest.Postgres, dialecttest.MySQL},
	{dialecttest.MariaDB, dialecttest.Postgres},
	{dialecttest.MySQL, dialecttest.MariaDB},
	{dialecttest.SQLite, dialecttest.Postgres},
	{dialecttest.MariaDB, dialecttest.SQLite},
}

func (p pairing) String() string { return fmt.Sprintf("%s-%s", p[0], p[1]) }

// eachPairing runs a parallel subtest for each pairing. Each side has a database of its own.
func eachPairing(t *testing.T, pairings []pairing, test func(t *testing.T, source, target *dialecttest.DB)) {
	t.Parallel()
	for _, p := range pairings {
		t.Run(p.String(), func(t *testing.T) {
			t.Parallel()
			test(t, dialecttest.New(t, p[0]), dialecttest.New(t, p[1]))
		})
	}
}

// table is one side of a scenario.
type table struct {
	// on lists the engines that take this SQL. Nil is all of them.
	on engines
	// columns and rows go into CREATE TABLE and INSERT. Then comes after, in which {t} is the table.
	columns, rows, after string
}

func (tb table) suits(engine dialecttest.Engine) bool {
	return tb.on == nil || slices.Contains(tb.on, engine)
}

// The SQL of test tables that the oldest servers lack.
var (
	needsPostgres14 = regexp.MustCompile(`multirange|numeric.*'Infinity'`)
	// conda-forge builds PostgreSQL 12 without ICU.
	needsICU    = regexp.MustCompile(`-x-icu`)
	needsMySQL8 = regexp.MustCompile(`(?i)\bcheck \(`)
)

// fits reports whether the table suits the engine, and the server is new enough for it.
func (tb table) fits(db *dialecttest.DB) bool {
	sql := tb.columns + " " + tb.rows + " " + tb.after
	tooOld := needsPostgres14.MatchString(sql) && db.Before(dialecttest.Postgres, 14) ||
		needsICU.MatchString(sql) && db.Before(dialecttest.Postgres, 13) ||
		needsMySQL8.MatchString(sql) && db.Before(dialecttest.MySQL, 8)
	return tb.suits(db.Engine) && !tooOld
}

var tableCount atomic.Int64

func newName() string { return fmt.Sprint("t", tableCount.Add(1)) }

// create makes the table and returns its name.
func (tb table) create(db *dialecttest.DB) string {
	name := newName()
	db.Exec("CREATE TABLE " + name + " (" + tb.columns + ")")
	if tb.rows != "" {
		db.Exec("INSERT INTO " + name + " VALUES " + tb.rows)
	}
	if tb.after != "" {
		db.Exec(strings.ReplaceAll(tb.after, "{t}", name))
	}
	return name
}

// reach says which pairings must be able to use ranges.
type reach int

const (
	anyServers reach = iota
	oneServerEngine
	// nowhere is for what ranges would get wrong, or could not find by an index.
	nowhere
	// wherever leaves the choice to the engines.
	wherever
)

// strategy returns Ranges where they must be possible, Scan where they must be refused, and else Auto.
func (r reach) strategy(p pairing) reconcile.Strategy {
	onServers := !slices.Contains(p[:], dialecttest.SQLite)
	switch {
	case r == nowhere:
		return reconcile.Scan
	case onServers && (r == anyServers || r == oneServerEngine && p[0] == p[1]):
		return reconcile.Ranges
	}
	return reconcile.Auto
}

// scenario is two small tables and the right answer for them.
type scenario struct {
	name string
	// The target's columns default to the source's, and then so do its engines.
	source, target table
	pair           reconcile.Pair
	// connection holds the settings of both sides.
	connection reconcile.Connection
	ranges     reach
	// want is as [outcome] spells it.
	want string
}

// runScenarios runs each scenario on each of the usual pairings that its tables suit, either way round.
func runScenarios(t *testing.T, scenarios []scenario) {
	for i := range scenarios {
		s := &scenarios[i]
		if s.target.columns == "" {
			s.target.columns, s.target.on, s.target.after = s.source.columns, s.source.on, s.source.after
		}
	}
	eachPairing(t, usualPairings, func(t *testing.T, a, b *dialecttest.DB) {
		for _, s := range scenarios {
			source, target := a, b
			if !s.source.suits(source.Engine) || !s.target.suits(target.Engine) {
				source, target = b, a
			}
			if s.source.fits(source) && s.target.fits(target) {
				t.Run(s.name, func(t *testing.T) { s.run(t, source.For(t), target.For(t)) })
			}
		}
	})
}

func (s scenario) run(t *testing.T, source, target *dialecttest.DB) {
	input := func(db *dialecttest.DB, tb table) reconcile.Dataset {
		s.connection.URL = db.URL
		return connect(t, s.connection).Table("", tb.create(db))
	}
	s.pair.Source.Dataset, s.pair.Target.Dataset = input(source, s.source), input(target, s.target)
	s.pair.ChunkRows = cmp.Or(s.pair.ChunkRows, 2)
	everyWay(t, s.pair, s.ranges.strategy(pairing{source.Engine, target.Engine}), s.want)
}

// everyWay checks the answer by ranges, by buckets, by scan, and after the differing rows are read again.
func everyWay(t *testing.T, pair reconcile.Pair, byRanges reconcile.Strategy, want string) {
	t.Helper()
	for _, way := range []struct {
		strategy reconcile.Strategy
		settle   time.Duration
	}{
		{reconcile.Ranges, 0},
		{reconcile.Buckets, 0},
		{reconcile.Scan, 0},
		{reconcile.Scan, time.Nanosecond},
	} {
		pair.Strategy, pair.Settle = way.strategy, way.settle
		result := run(t, pair, reconcile.Tuning{Workers: 2})
		switch {
		case way.strategy == reconcile.Buckets && refused(result) && ruleOutBuckets.MatchString(result.Error):
			continue
		case way.strategy == reconcile.Ranges && refused(result) && byRanges != reconcile.Ranges:
			continue
		case way.strategy == reconcile.Ranges && byRanges == reconcile.Scan:
			t.Errorf("ranges were not refused: %s", result.Error)
		}
		if got := outcome(t, result); got != want {
			t.Fatalf("by %s, settling %v:\n got %s\nwant %s", way.strategy, way.settle, got, want)
		}
	}
}

// refused reports whether a pair failed because the strategy that was asked for cannot read it.
func refused(result *reconcile.PairResult) bool {
	return strings.Contains(result.Error, "which cannot read this pair")
}

// ruleOutBuckets matches the reasons for which buckets may be refused.
var ruleOutBuckets = regexp.MustCompile(
	`cannot hash|a file is read whole|the key is trimmed|needs every key|can tell which keys|equal rows are listed`)

func connect(t *testing.T, connection reconcile.Connection) reconcile.Database {
	t.Helper()
	database, err := dialects.OpenDatabase(connection)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = database.Close() })
	return database
}

// input returns a table of the database at a URL.
func input(t *testing.T, url, name string) reconcile.Input {
	t.Helper()
	return reconcile.Input{Dataset: connect(t, reconcile.Connection{URL: url}).Table("", name)}
}

func run(t *testing.T, pair reconcile.Pair, tuning reconcile.Tuning) *reconcile.PairResult {
	result := reconcile.Run(t.Context(), []reconcile.Pair{pair}, tuning)
	t.Cleanup(result.Close)
	return result.Pairs[0]
}

func explain(t *testing.T, pair reconcile.Pair) reconcile.Explanation {
	return reconcile.Explain(t.Context(), []reconcile.Pair{pair}, reconcile.Tuning{})[0]
}

// outcome spells a result as "2 equal, changed [3 4], missing [5], extra [6], 1 repeated",
// with each row named by its first column. It checks that the counts agree with the rows.
func outcome(t *testing.T, result *reconcile.PairResult) string {
	t.Helper()
	if result.Err != nil {
		return "error: " + result.Error
	}
	rows := map[reconcile.Drift][]string{}
	for finding, err := range result.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		row := finding.Source
		if row == nil {
			row = finding.Target
		}
		rows[finding.Status] = append(rows[finding.Status], row.At(0).String())
	}
	got := result.Counts
	count := func(kind reconcile.Drift) int64 { return int64(len(rows[kind])) }
	changed, missing, extra := count(reconcile.Changed), count(reconcile.Missing), count(reconcile.Extra)
	if got != (reconcile.Counts{
		Source: got.Equal + changed + missing, Target: got.Equal + changed + extra,
		Equal: got.Equal, Changed: changed, Missing: missing, Extra: extra, DuplicateKeys: got.DuplicateKeys,
	}) {
		t.Errorf("the counts %+v do not fit the rows %.200v", got, rows)
	}
	text := fmt.Sprint(got.Equal, " equal")
	for _, status := range []reconcile.Drift{reconcile.Changed, reconcile.Missing, reconcile.Extra} {
		if rows[status] != nil {
			text += fmt.Sprintf(", %s %s", status, rows[status])
		}
	}
	if got.DuplicateKeys > 0 {
		text += fmt.Sprint(", ", got.DuplicateKeys, " repeated")
	}
	return text
}

// eventually waits for something that a server does in its own time.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
