//go:build trino

package trino_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// conforms reads PostgreSQL's tables through its connector. Trino has names in lower case only.
func (c *cluster) conforms(t *testing.T) {
	db := open(t, c.url("pg/public"))
	load := func(t *testing.T, f dialecttest.Fixture) dataset.Dataset {
		name := fmt.Sprint("t", c.tables.Add(1))
		c.Postgres.For(t).Load(name, f)
		return db.Table("", name)
	}
	dialecttest.ConformReading(t, dialecttest.Subject{Cannot: []string{"names"}, Open: load})
	names := []string{"Order", `a"b`, "a`b", "Größe", "x?", "a:b", "two words"}
	c.Postgres.For(t).Load("odd names", dialecttest.Numbered(3, names...))
	c.Postgres.For(t).Load("odd'names", dialecttest.Numbered(2, names...))
	wantCounts(t, bothWays(t, pairOf(db.Table("Public", "Odd Names"), db.Table("", "odd'names"), "id")), 2, 0, 1, 0)
}

// everyType has an expression, and the kind and spelling that it is read as.
var everyType = [][2]string{
	{"TINYINT '-128'", "number -128"},
	{"DECIMAL '-9999999999999999999999999999.9999999999'", "number -9999999999999999999999999999.9999999999"},
	{"REAL '16777218'", "float32 16777218"},
	{"REAL '0.1'", "float32 0.1"},
	{"nan()", "float NaN"},
	{"-infinity()", "float -Infinity"},
	{"0.30000000000000004e0", "float 0.30000000000000004"},
	{"CAST('a' AS char(3))", "text a"},
	{"'it''s '", "text it's "},
	{"X''", "binary "},
	{"X'00ff'", "binary \x00\xff"},
	{"false", "boolean false"},
	{"UUID '12151FD2-7586-11E9-8F9E-2A86E4085A59'", "uuid 12151fd2-7586-11e9-8f9e-2a86e4085a59"},
	{"DATE '-0043-03-15'", "date 0044-03-15 BC"},
	{"DATE '0000-01-01'", "date 0001-01-01 BC"},
	{"TIMESTAMP '12345-01-01 00:00:00'", "timestamp 12345-01-01 00:00:00"},
	{"TIMESTAMP '2024-03-31 02:30:00.123456789012'", "timestamp 2024-03-31 02:30:00.123456789012"},
	{"TIMESTAMP '2024-01-01 00:30:00.000000000001 Europe/Berlin'", "instant 2023-12-31 23:30:00.000000000001"},
	{"TIME '23:59:59.999999999999'", "time 23:59:59.999999999999"},
	{"TIME '10:00:00+02:00'", "other 10:00:00+02:00"},
	{"INTERVAL '1' DAY", "other 1 00:00:00.000"},
	{"INTERVAL '14' MONTH", "other 1-2"},
	{"IPADDRESS '::1'", "other ::1"},
	{`JSON '{"a": [9007199254740993, null]}'`, `json {"a":[9007199254740993,null]}`},
	{"ARRAY[ARRAY[REAL '16777218', NULL], NULL]", "json [[1.6777218E7,null],null]"},
	{"ARRAY[JSON 'null', NULL]", `json ["null",null]`},
	{"MAP(ARRAY[REAL '16777218', 1], ARRAY[X'ff', NULL])", `json {"1.0":null,"1.6777218E7":"\\xff"}`},
	{
		"ROW(1.50, TIMESTAMP '2024-01-01 01:00:00.120 +01:00', INTERVAL '1' DAY)",
		`json [1.50,"2024-01-01 00:00:00.12","1 00:00:00.000"]`,
	},
	{
		`CAST(ROW(ARRAY[ROW(1), NULL], NULL) AS ROW("a b" ARRAY(ROW(date integer)), c uuid))`,
		`json {"a b":[{"date":1},null],"c":null}`,
	},
	{"NULL", "null "},
}

func (c *cluster) everyType(t *testing.T) (dataset.Dataset, dataset.Selection) {
	var sel dataset.Selection
	var expressions []string
	for i, sample := range everyType {
		sel.Columns = append(sel.Columns, fmt.Sprint("c", i))
		expressions = append(expressions, fmt.Sprint(sample[0], " c", i))
	}
	return open(t, c.url("memory")).Query("SELECT " + strings.Join(expressions, ", ")), sel
}

func (c *cluster) readsEveryType(t *testing.T) {
	dataset, sel := c.everyType(t)
	var row value.Cells
	must(t, dataset.Scan(t.Context(), sel, func(cells value.Cells) error { row = slices.Clone(cells); return nil }))
	for i, sample := range everyType {
		v := row.At(i)
		if v.Kind.String()+" "+string(v.Bytes) != sample[1] {
			t.Errorf("%s was read as %s %s, want %s", sample[0], v.Kind, v.Bytes, sample[1])
		}
	}
	twin, _ := c.everyType(t)
	wantCounts(t, bothWays(t, pairOf(dataset, twin)), 1, 0, 0, 0)
}

// findsEveryKey looks a row up by all the columns that can be searched.
func (c *cluster) findsEveryKey(t *testing.T) {
	data, sel := c.everyType(t)
	for i, sample := range everyType {
		kind, _, _ := strings.Cut(sample[1], " ")
		if kind != "json" && kind != "other" && kind != "null" && sample[0] != "nan()" {
			sel.Key = append(sel.Key, i)
		}
	}
	var keys []value.Cells
	must(t, data.Scan(t.Context(), sel, func(row value.Cells) error {
		keys = append(keys, row.Pick(nil, sel.Key))
		return nil
	}))
	found := 0
	must(t, data.(dataset.Finder).Find(t.Context(), sel, keys, func(value.Cells) error { found++; return nil }))
	if found != 1 {
		t.Errorf("found %d rows, want 1", found)
	}
}

func (c *cluster) hidesNothing(t *testing.T) {
	c.Postgres.For(t).Exec(`CREATE TABLE wide (id int, n numeric, p point, a int[]); CREATE TABLE wide2 (LIKE wide);
		INSERT INTO wide VALUES (1, 1e-50, '(1,2)', '{1}'), (2, 1, '(1,2)', '{1}'), (3, 1, '(1,2)', '{1}');
		INSERT INTO wide2 VALUES (1, 2e-50, '(1,2)', '{1}'), (2, 1, '(1,3)', '{1}'), (3, 1, '(1,2)', '{2}')`)
	pg := open(t, c.url("pg/public"))
	wantCounts(t, bothWays(t, pairOf(pg.Table("", "wide"), pg.Table("", "wide2"), "id")), 0, 3, 0, 0)

	hiding := open(t, c.url("pg/public?session_properties=pg.unsupported_type_handling:IGNORE"))
	wantCounts(t, run(t, pairOf(hiding.Table("", "wide"), hiding.Table("", "wide2"), "id")), 0, 3, 0, 0)

	c.exec(t, "CREATE TABLE guarded AS SELECT 1 id, 2 secret")
	_, err := open(t, "trino://limited@"+c.Addr+"/memory").Table("default", "guarded").Describe(t.Context())
	wantError(t, err, "Access Denied")
}

func (c *cluster) refuses(t *testing.T) {
	db := open(t, c.url("tpch"))
	nation := db.Table("tiny", "nation")
	for want, source := range map[string]reconcile.Input{
		`did you mean "nation"?`: {Dataset: db.Table("tiny", "natoin")},
		"name the schema":        {Dataset: db.Table("", "nation")},
		"after the port":         {Dataset: open(t, c.url("tcph")).Table("tiny", "nation")},
		"the same table":         {Dataset: open(t, "trino://other@"+c.Addr+"/TPCH/tiny").Table("", "NATION")},
		"one SQL condition":      {Dataset: db.Table("sf1", "nation"), Where: "true) OR (true"},
		"one SELECT statement":   {Dataset: db.Query("CREATE TABLE memory.default.written AS SELECT 1 a")},
	} {
		wantError(t, run(t, reconcile.Pair{Source: source, Target: reconcile.Input{Dataset: nation}}).Err, want)
	}
	if c.count(t, "information_schema.tables WHERE table_name = 'written'") != 0 {
		t.Error("a query made a table")
	}
}
