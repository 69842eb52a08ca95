package dialects_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

// inHonolulu returns a database whose server is ten hours behind UTC.
func inHonolulu(t *testing.T, engine dialecttest.Engine) *dialecttest.DB {
	if engine != dialecttest.Postgres {
		return dialecttest.Start(t, engine, "--default-time-zone=-10:00").New(t)
	}
	db := dialecttest.New(t, engine)
	db.Exec("SELECT 1", "ALTER DATABASE "+db.Name+" SET timezone = 'Pacific/Honolulu'")
	return db
}

// zonedTable has rows that are ten minutes and three hours old, by a local column and by an instant.
func zonedTable(engine dialecttest.Engine, local *time.Location, v int) table {
	columns, utc := id+"wall datetime, at timestamp(3) NULL, v int", ""
	if engine == dialecttest.Postgres {
		columns, utc = id+"wall timestamp, at timestamptz, v int", "Z"
	}
	row := func(key int, age time.Duration) string {
		at := time.Now().Add(-age).Truncate(10 * time.Minute)
		return fmt.Sprintf("(%d,'%s','%s.25%s',%d)", key, at.In(local).Format(time.DateTime),
			at.UTC().Format(time.DateTime), utc, v)
	}
	return table{columns: columns, rows: row(1, 10*time.Minute) + "," + row(2, 3*time.Hour)}
}

const lastHour = " > now() - interval '1' hour"

func TestFiltersRunInTheLocalZone(t *testing.T) {
	t.Parallel()
	honolulu, tokyo := zone(t, "Pacific/Honolulu"), zone(t, "Asia/Tokyo")
	dialecttest.Each(t, servers, func(t *testing.T, inUTC *dialecttest.DB) {
		local := inHonolulu(t, inUTC.Engine)
		open := func(db *dialecttest.DB, stored, configured *time.Location, v int) reconcile.Input {
			database := connect(t, reconcile.Connection{URL: db.URL, Zone: configured})
			return reconcile.Input{Dataset: database.Table("", zonedTable(db.Engine, stored, v).create(db))}
		}
		recent := &reconcile.Since{Column: "wall", Cutoff: time.Now().Add(-time.Hour)}
		for _, pair := range []reconcile.Pair{{Where: "wall" + lastHour}, {Where: "at" + lastHour}, {Since: recent},
			{Since: &reconcile.Since{Column: "at", Cutoff: recent.Cutoff}, Where: "v > 0"}} {
			pair.Ignore = []string{"wall", "at"}
			for _, sides := range [][2]reconcile.Input{
				{open(local, honolulu, nil, 1), open(local, honolulu, nil, 2)},
				{open(local, honolulu, honolulu, 1), open(inUTC, tokyo, tokyo, 2)},
			} {
				pair.Source, pair.Target = sides[0], sides[1]
				everyWay(t, pair, reconcile.Ranges, "0 equal, changed [1]")
			}
		}

		// Values stay exact instants, and are written as such.
		pair := reconcile.Pair{
			Source: open(local, honolulu, nil, 1),
			Target: open(inUTC, honolulu, nil, 1),
			Where:  "v > 0",
			Write:  mirror(t),
		}
		pair.Target.Dataset = connect(t, reconcile.Connection{URL: inUTC.URL}).Table("", "copy")
		wantWritten(t, run(t, pair, reconcile.Tuning{}), "repaired: 2 inserted")
		back := reconcile.Pair{
			Source: pair.Target,
			Target: input(t, local.URL, "copy"),
			Where:  "v > 0",
			Write:  mirror(t),
		}
		wantWritten(t, run(t, back, reconcile.Tuning{}), "repaired: 2 inserted")
		everyWay(t, reconcile.Pair{Source: pair.Source, Target: back.Target}, reconcile.Ranges, "2 equal")

		pair.Write = nil
		checkSharedFilters(t, pair, local.Engine)
		checkViewsAndQueries(t, local, zonedTable(local.Engine, honolulu, 1).create(local))
		checkLocalDefaults(t, local)

		pair.Where, pair.Since = "", &reconcile.Since{Column: "at", Cutoff: january.Cutoff, Local: true}
		got := run(t, pair, reconcile.Tuning{})
		if got.Err != nil || !got.Since.Cutoff.Equal(january.Cutoff.Add(10*time.Hour)) {
			t.Errorf("a local cutoff is %+v: %v", got.Since, got.Err)
		}
	})
}

// checkSharedFilters takes a pair of zoned tables on servers in different zones.
func checkSharedFilters(t *testing.T, pair reconcile.Pair, engine dialecttest.Engine) {
	for where, fails := range map[string]bool{
		"v > 0 AND wall IS NOT NULL":       false,
		"at" + lastHour:                    false,
		"wall > '2024-01-01'":              false,
		"wall" + lastHour:                  true,
		"at >= '2024-01-01'":               true,
		"at > current_date":                true,
		"extract(hour FROM at) = 3":        true,
		"at > '2024-01-01 00:00:00+00:00'": engine != dialecttest.Postgres,
	} {
		pair.Where = where
		got := run(t, pair, reconcile.Tuning{})
		if strings.Contains(got.Error, "different time zones") != fails || !fails && got.Err != nil {
			t.Errorf("%s: %s %s", where, got.Status, got.Error)
		}
	}
}

func checkViewsAndQueries(t *testing.T, local *dialecttest.DB, name string) {
	latest := "SELECT * FROM " + name + " WHERE wall" + lastHour
	local.Exec("CREATE VIEW latest AS " + latest)
	query := connect(t, reconcile.Connection{URL: local.URL}).Query(latest)
	derived := reconcile.Pair{Source: input(t, local.URL, "latest"), Target: reconcile.Input{Dataset: query}}
	everyWay(t, derived, reconcile.Scan, "1 equal")
}

// checkLocalDefaults takes a database in Honolulu. One row is rejected, so that the others follow a rollback.
func checkLocalDefaults(t *testing.T, local *dialecttest.DB) {
	columns, loaded, at := id+"at datetime", "datetime", "'2024-01-01 00:00:00'"
	if local.Engine == dialecttest.Postgres {
		columns, loaded = id+"at timestamptz", "timestamp"
	}
	from := table{columns: columns, rows: strings.ReplaceAll(ids(1, 20), ")", ","+at+")")}.create(local)
	inserted, after := "19", "19 equal, missing [2]"
	if local.Before(dialecttest.MySQL, 8) { // It ignores a CHECK.
		inserted, after = "20", "20 equal"
	}
	for _, write := range []func(reconcile.Pair){
		func(pair reconcile.Pair) { run(t, pair, reconcile.Tuning{}) },
		func(pair reconcile.Pair) { script(t, local, pair) },
	} {
		to := table{columns: columns + ", loaded " + loaded +
			" DEFAULT CURRENT_TIMESTAMP, CHECK (id <> 2)"}.create(local)
		pair := pairOf(t, local, from, local, to, &reconcile.WriteOptions{})
		pair.Ignore = []string{"loaded"}
		write(pair)
		clock := time.Now().UTC().Add(-10 * time.Hour)
		spelt := func(d time.Duration) string { return clock.Add(d).Format(time.DateTime) }
		got := local.Rows(fmt.Sprintf("SELECT count(*) FROM %s WHERE loaded BETWEEN '%s' AND '%s'",
			to, spelt(-time.Hour), spelt(time.Hour)))
		if got[0] != inserted {
			t.Errorf("%s rows have the local time: %s", got[0], contents(local, to))
		}
		pair.Write = nil
		everyWay(t, pair, reconcile.Ranges, after)
	}
}

func TestChecksRunInTheLocalZone(t *testing.T) {
	t.Parallel()
	db := inHonolulu(t, dialecttest.Postgres)
	const columns = id + "at timestamptz, day date"
	from := table{columns: columns, rows: "(1,'2024-01-02 03:00Z','2024-01-01')"}.create(db)
	to := table{columns: columns + ", CHECK (day = at::date)"}.create(db)
	db.Exec("SET LOCAL timezone = 'Pacific/Honolulu'; INSERT INTO " + to +
		" VALUES (2,'2024-01-03 03:00Z','2024-01-02')")
	before, pair := contents(db, to), pairOf(t, db, from, db, to, mirror(t))
	pair.Write.DryRun = true
	wantWritten(t, run(t, pair, reconcile.Tuning{}), "drift: 1 inserted, 1 deleted")
	pair.Write.DryRun = false
	result := run(t, pair, reconcile.Tuning{})
	wantWritten(t, result, "repaired: 1 inserted, 1 deleted")
	undo(t, db, result)
	wantContents(t, db, to, before)
}

func TestSinceFindsUTCTimesWithoutAZoneOnAServerAheadOfUTC(t *testing.T) {
	t.Parallel()
	source, target := dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres)
	target.Exec("SELECT 1", "ALTER DATABASE "+target.Name+" SET timezone = 'Asia/Tokyo'")
	from := table{columns: id + "at timestamptz"}.create(source)
	to := table{columns: id + "at timestamp",
		rows: "(1,'2024-01-10 12:00:00'),(2,'2024-01-10 11:59:59')"}.create(target)
	pair := pairOf(t, source, from, target, to, nil)
	pair.Since = january
	everyWay(t, pair, reconcile.Ranges, "0 equal, extra [1]")
}

func TestInstantsInsideOtherTypesIgnoreTheFiltersZone(t *testing.T) {
	t.Parallel()
	source, target := inHonolulu(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres)
	spans := table{
		columns: "at timestamptz primary key, span tstzrange, times timestamptz[]",
		after: `INSERT INTO {t} SELECT at, tstzrange(at, NULL), ARRAY[at]
			FROM generate_series('2024-01-01Z'::timestamptz, '2024-01-01 09:00Z', '1 hour') at;
				INSERT INTO {t} VALUES ('0044-03-15Z BC')`,
	}
	pair := pairOf(t, source, spans.create(source), target, spans.create(target), nil)
	pair.Where, pair.ChunkRows = "true", 2
	everyWay(t, pair, reconcile.Ranges, "11 equal")
}

func TestAZoneThatMySQLDoesNotKnow(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, my, func(t *testing.T, db *dialecttest.DB) {
		if db.Rows("SELECT CONVERT_TZ('2020-01-01', '+00:00', 'Europe/Berlin')")[0] != "NULL" {
			t.Skip("the server has its time zone tables")
		}
		berlin := zone(t, "Europe/Berlin")
		database := connect(t, reconcile.Connection{URL: db.URL, Zone: berlin})
		open := func(v int) reconcile.Input {
			return reconcile.Input{Dataset: database.Table("", zonedTable(db.Engine, berlin, v).create(db))}
		}
		pair := reconcile.Pair{Source: open(1), Target: open(2), Where: "wall > now() - interval 1 hour"}
		everyWay(t, pair, reconcile.Ranges, "0 equal, changed [1]")
		pair.Where = "at > '2024-07-01'"
		wantWritten(t, run(t, pair, reconcile.Tuning{}), "error: load its time zone tables")
	})
}
