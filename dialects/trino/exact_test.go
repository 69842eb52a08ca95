//go:build trino

package trino_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// lookalike is a remote type and two different values. A connector reads them as one, or fails on them, or gives
// the column another type in a pass-through query.
type lookalike struct{ native, a, b string }

var mysqlLookalikes = []lookalike{
	{"float", "16777216", "16777218"},
	{"double(30,2)", "1.1", "1.11"},
	{"date", "'0000-00-00'", "NULL"},
	{"date", "'2024-00-10'", "'2024-02-31'"},
	{"date", "'0000-01-01'", "'2024-01-01'"},
	{"datetime(3)", "'0000-00-00'", "NULL"},
	{"timestamp(3) NULL", "'0000-00-00'", "NULL"},
	{"timestamp(6) NULL", "'2024-10-27 00:30:00.123456'", "'2024-10-27 01:30:00.123456'"},
	{"time(2)", "'-100:00:00'", "'20:00:00'"},
	{"time", "'24:00:00'", "'00:00:00'"},
	{"bit(1)", "0", "1"},
	{"bit(64)", "18446744073709551615", "1"},
	{"year", "0", "2000"},
	{"geometry", "point(1, 2)", "point(1.0625, 2)"},
	{"json", "JSON_ARRAY(0.12345678901234567890)", "JSON_ARRAY(0.12345678901234567891)"},
	{"varchar(3) CHARSET cp932", "X'8790'", "X'81E0'"},
	{"char(3) CHARSET latin1", "X'81'", "X'8D'"},
	{"text CHARSET latin1", "X'E9'", "X'81'"},
	{"tinyint(1)", "1", "2"},
	{"int(5) zerofill", "1", "2"},
	{"bigint unsigned", "18446744073709551615", "0"},
	{"enum('a', 'long')", "'a'", "'long'"},
	{"longtext CHARSET utf8mb4", "'é😀 '", "'é😀'"},
	{"longblob", "X'FE'", "X'FF'"},
	{"decimal(50,2)", "1.5", "1.51"},
}

var postgresLookalikes = []lookalike{
	{"time", "'24:00:00'", "'23:59:59.999999'"},
	{"jsonb", "'[0.12345678901234567890]'", "'[0.12345678901234567891]'"},
	{"json", `'{"a": 0.12345678901234567890}'`, `'{"a": 0.12345678901234567891}'`},
	{"timestamp", "'infinity'", "'-infinity'"},
	{"timestamp(0)", "'0044-03-15 10:00:00 BC'", "'0044-03-15 10:00:00'"},
	{"timestamptz", "'infinity'", "'2024-01-01 10:00:00.5+02'"},
	{"date", "'infinity'", "'0044-03-15 BC'"},
	{"document", "'[0.12345678901234567890]'", "'[0.12345678901234567891]'"},
}

// remote is a database, and its address through Trino.
type remote struct {
	*dialecttest.DB
	path       string
	lookalikes []lookalike
}

func (c *cluster) eachRemote(t *testing.T, test func(*testing.T, remote)) {
	for _, r := range []remote{
		{c.MariaDB, "maria/" + c.MariaDB.Name, mysqlLookalikes},
		{c.MySQL, "mysql/" + c.MySQL.Name, mysqlLookalikes},
		{c.Postgres, "pg/public", postgresLookalikes},
	} {
		t.Run(string(r.Engine), func(t *testing.T) {
			r.DB = r.For(t)
			test(t, r)
		})
	}
}

// exec lets MySQL store invalid dates.
func (r remote) exec(script string) {
	if r.Engine != dialecttest.Postgres {
		script = "SET sql_mode = 'ALLOW_INVALID_DATES'; " + script + "; SET sql_mode = DEFAULT"
	}
	r.Exec(script)
}

// readsLossyTypesExactly has a row for each type, in which only that column differs between two tables.
func (c *cluster) readsLossyTypesExactly(t *testing.T) {
	c.Postgres.For(t).Exec("CREATE DOMAIN document AS jsonb")
	c.eachRemote(t, func(t *testing.T, r remote) {
		columns, inserts := "id int", ""
		for i, l := range r.lookalikes {
			columns += fmt.Sprintf(", v%d %s", i, l.native)
			inserts += fmt.Sprintf("; INSERT INTO exact_a (id, v%d) VALUES (%[1]d, %s)", i, l.a)
			inserts += fmt.Sprintf("; INSERT INTO exact_b (id, v%d) VALUES (%[1]d, %s)", i, l.b)
		}
		r.exec(fmt.Sprintf("CREATE TABLE exact_a (%s); CREATE TABLE exact_b (%[1]s)%s", columns, inserts))
		through, direct, rows := open(t, c.url(r.path)), open(t, r.URL), int64(len(r.lookalikes))
		a, b := through.Table("", "exact_a"), through.Table("", "exact_b")
		wantCounts(t, bothWays(t, pairOf(a, b, "id")), 0, rows, 0, 0)
		for name, table := range map[string]dataset.Dataset{"exact_a": a, "exact_b": b} {
			result := run(t, pairOf(table, direct.Table("", name), "id"))
			if result.Counts.Equal != rows {
				t.Errorf("%s differs from a direct reading:\n%s", name, listing(t, result))
			}
		}
	})
}

// findsLossyKeys looks up each row by its own key, and joins two tables whose keys only look alike.
func (c *cluster) findsLossyKeys(t *testing.T) {
	c.eachRemote(t, func(t *testing.T, r remote) {
		columns, a, b := []string{}, []string{}, []string{}
		var sel dataset.Selection
		for i, l := range r.lookalikes {
			if !strings.HasPrefix(l.native, "json") && l.native != "document" {
				sel.Key, sel.Columns = append(sel.Key, len(columns)), append(sel.Columns, fmt.Sprint("v", i))
				columns, a, b = append(columns, fmt.Sprint("v", i, " ", l.native)), append(a, l.a), append(b, l.b)
			}
		}
		r.exec(fmt.Sprintf(`CREATE TABLE keys_a (%s); INSERT INTO keys_a VALUES (%s), (%s);
			CREATE TABLE keys_b (%[1]s); INSERT INTO keys_b VALUES (%[3]s)`,
			strings.Join(columns, ", "), strings.Join(a, ", "), strings.Join(b, ", ")))
		db := open(t, c.url(r.path))
		table := db.Table("", "keys_a")
		var keys []value.Cells
		must(t, table.Scan(t.Context(), sel, func(row value.Cells) error {
			keys = append(keys, slices.Clone(row))
			return nil
		}))
		for _, key := range keys {
			found := false
			must(t, table.(dataset.Finder).Find(t.Context(), sel, []value.Cells{key}, func(row value.Cells) error {
				found = found || slices.Equal(row, key)
				return nil
			}))
			if !found {
				t.Errorf("did not find %v", key.Values(nil))
			}
		}
		wantCounts(t, bothWays(t, pairOf(table, db.Table("", "keys_b"), sel.Columns...)), 1, 0, 1, 0)
	})
}

// provesOrdinaryValues checks that pass-through keeps filters working, and equal rows inside the cluster.
func (c *cluster) provesOrdinaryValues(t *testing.T) {
	c.exec(t, `CREATE TABLE ordinary AS SELECT 1 id, DATE '2024-01-10' "day's",
		TIMESTAMP '2024-01-10 10:00:00.120' seen, TIME '10:00:00' opens, REAL '1.0000001' ratio,
		TIMESTAMP '2024-01-10 10:00:00 UTC' paid, 'é' name`)
	lake := open(t, c.url("memory")).Table("default", "ordinary")
	c.eachRemote(t, func(t *testing.T, r remote) {
		script := `SET time_zone = '+00:00'; CREATE TABLE %s (id int, %s date, seen datetime(3), opens time,
			ratio float, paid timestamp NULL, name varchar(9) CHARSET latin1)`
		if r.Engine == dialecttest.Postgres {
			script = `SET timezone = 'UTC'; CREATE TABLE %s (id int, %s date, seen timestamp(3), opens time, ratio real,
				paid timestamptz, name text)`
		}
		name := r.Engine.Quote("ordinary one?")
		r.exec(fmt.Sprintf(script+`; INSERT INTO %[1]s VALUES
			(1, '2024-01-10', '2024-01-10 10:00:00.12', '10:00:00', 1.0000001, '2024-01-10 10:00:00', 'é'),
			(2, '2023-01-10', NULL, NULL, NULL, NULL, NULL)`, name, r.Engine.Quote("Day's")))
		table := open(t, c.url(r.path)).Table("", "ordinary one?")
		sel := dataset.Selection{
			Columns: []string{"day's", "id", "seen", "opens", "ratio", "paid", "name"}, Key: []int{0},
			Where: `"day's" > DATE '2024-01-01' AND ratio > 1 AND paid = TIMESTAMP '2024-01-10 11:00:00 +01:00'`,
		}
		join, err := table.(dataset.Joiner).Join(t.Context(), sel, lake, sel)
		must(t, err)
		unproved := func(row value.Cells) error { return fmt.Errorf("not proved equal: %v", row.Values(nil)) }
		equal, err := join(t.Context(), [2]dataset.Sink{unproved, unproved}, func(int64) {})
		if equal != 1 || err != nil {
			t.Errorf("the cluster proved %d keys, want 1: %v", equal, err)
		}
	})
}

// namesUnreadableColumns covers each way of reading in which pass-through is not possible.
func (c *cluster) namesUnreadableColumns(t *testing.T) {
	c.MariaDB.For(t).Exec(`CREATE TABLE lossy (id int, secret int, f float, d date, g point, t time, s timestamp NULL);
		INSERT INTO lossy (id, f) VALUES (1, 1.0000001), (2, 1);
		CREATE TABLE filtered AS SELECT * FROM lossy; CREATE TABLE masked AS SELECT * FROM lossy`)
	c.MySQL.For(t).Exec("CREATE TABLE lossy (id int, d date, f float, b bit(3), y year, j json)")
	c.Postgres.For(t).Exec("CREATE TABLE lossy (id int, d date, t time, j jsonb, js jsonb[], n numeric)")
	lossy := "maria." + c.MariaDB.Name + ".lossy"
	c.exec(t, "CREATE VIEW lossy_view AS SELECT id, f * 2 twice, CAST(d AS varchar) born FROM "+lossy)
	c.exec(t, "CREATE VIEW rounded_view AS SELECT id, n FROM rounding.public.lossy")
	limited := func(path string) dataset.Dataset {
		return open(t, "trino://limited@"+c.Addr+"/"+path).Table("", "lossy")
	}
	memory, maria := open(t, c.url("memory/default")), open(t, c.url("maria/"+c.MariaDB.Name))
	arrays := open(t, c.url("pg/public?session_properties=pg.array_mapping:AS_JSON"))
	passThrough := "SELECT * FROM TABLE(maria.system.query('SELECT id, f, f * 1e0 e FROM " +
		c.MariaDB.Name + ".lossy'))"
	for name, test := range map[string]struct {
		dataset    dataset.Dataset
		unreadable string
	}{
		"MariaDB denied":    {limited("maria/" + c.MariaDB.Name), "f d g t s"},
		"MySQL denied":      {limited("mysql/" + c.MySQL.Name), "f b y j"},
		"PostgreSQL denied": {limited("pg/public"), "t j"},
		"row filter":        {maria.Table("", "filtered"), "f d g t s"},
		"column mask":       {maria.Table("", "masked"), "f d g t s"},
		"array":             {arrays.Table("", "lossy"), "t j js"},
		"view":              {memory.Table("", "lossy_view"), "twice born"},
		"rounding view":     {memory.Table("", "rounded_view"), "n"},
		"rounding table":    {open(t, c.url("rounding/public")).Table("", "lossy"), ""},
		"query":             {memory.Query("SELECT id, g, REAL '1' own FROM " + lossy), "g"},
		"query of a view":   {memory.Query("SELECT id, twice FROM lossy_view"), "twice"},
		"aggregate":         {maria.Query("SELECT id, max(f) most FROM lossy GROUP BY id"), "most"},
		"pass-through":      {memory.Query(passThrough), "f"},
	} {
		schema, err := test.dataset.Describe(t.Context())
		must(t, err)
		var unreadable []string
		for _, column := range schema.Columns {
			sel := dataset.Selection{Columns: []string{column.Name}}
			err := test.dataset.Scan(t.Context(), sel, func(value.Cells) error { return nil })
			if err != nil {
				wantError(t, err, "can hide a difference")
				unreadable = append(unreadable, column.Name)
			}
		}
		if strings.Join(unreadable, " ") != test.unreadable {
			t.Errorf("%s: unreadable columns = %v, want %s", name, unreadable, test.unreadable)
		}
	}

	pair := pairOf(maria.Query("SELECT id, f FROM lossy"), memory.Query("SELECT id, REAL '1' f FROM "+lossy), "id")
	wantError(t, run(t, pair).Err, `column "f"`)
	pair.Ignore = []string{"f"}
	wantCounts(t, run(t, pair), 2, 0, 0, 0)
}

func (c *cluster) readsZeroDatesAsNull(t *testing.T) {
	remote{DB: c.MariaDB.For(t)}.exec(`CREATE TABLE zero (id int, d date NOT NULL); CREATE TABLE unset (id int, d date);
		INSERT INTO zero VALUES (1, '0000-00-00'); INSERT INTO unset VALUES (1, NULL)`)
	db := openConnection(t, dataset.Connection{URL: c.url("maria/" + c.MariaDB.Name), ZeroDatesNull: true})
	for _, source := range []dataset.Dataset{db.Table("", "zero"), db.Query("SELECT * FROM zero")} {
		wantCounts(t, bothWays(t, pairOf(source, db.Table("", "unset"), "id", "d")), 1, 0, 0, 0)
	}
}
