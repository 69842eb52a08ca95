package sqltable_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// column is a type, and SQL for values of it that all differ.
type column struct {
	sqlType string
	values  []string
}

func of(sqlType string, values ...string) column { return column{sqlType, values} }

// wantSharpDigests checks that the digests of a value and its counterpart agree, and that those of any two others do
// not.
func wantSharpDigests(t *testing.T, dbA, dbB *dialecttest.DB, name string, a, b column) {
	t.Helper()
	if b.values == nil {
		b.values = a.values
	}
	var left, right []string
	for _, x := range append(a.values, "NULL") {
		for _, y := range append(b.values, "NULL") {
			left, right = append(left, x), append(right, y)
		}
	}
	fill(dbA.For(t), name+"a", a.sqlType, left...)
	fill(dbB.For(t), name+"b", b.sqlType, right...)
	ranges := make([]dataset.Range, len(left))
	for i := range ranges {
		ranges[i] = dataset.Range{From: value.Row(dialecttest.Int(i)), To: value.Row(dialecttest.Int(i + 1))}
	}
	source, target := connect(t, dbA).Table("", name+"a"), connect(t, dbB).Table("", name+"b")
	for way, agree := range map[string][]bool{
		"ranges":  digestsAgree(t, split(t, source, target, pair), ranges...),
		"buckets": bucketsAgree(t, source, target, pair, len(ranges)),
	} {
		for i, n := 0, len(a.values)+1; i < len(agree); i++ {
			if agree[i] != (i/n == i%n) {
				t.Errorf("%.60s against %.60s: the digests of %s agree: %v", left[i], right[i], way, agree[i])
			}
		}
	}
}

// bucketsAgree compares the buckets of two tables. Each integer key below count has a bucket of its own.
func bucketsAgree(t *testing.T, source, target dataset.Dataset, sel dataset.Selection, count int) []bool {
	t.Helper()
	readers := bucket(t, source, target, sel, count).Readers
	a, err := readers[0].Digests(t.Context(), dataset.PassOptions{})
	must(t, err)
	b, err := readers[1].Digests(t.Context(), dataset.PassOptions{})
	must(t, err)
	agree := make([]bool, count)
	for i := range agree {
		agree[i] = a[i] == b[i]
	}
	return agree
}

func digestsAgree(t *testing.T, s dataset.Chunking, ranges ...dataset.Range) []bool {
	t.Helper()
	if !s.Digests {
		t.Fatalf("no digests: %s", s.Why)
	}
	a, err := s.Readers[0].Digests(t.Context(), ranges, 10)
	must(t, err)
	b, err := s.Readers[1].Digests(t.Context(), ranges, 10)
	must(t, err)
	agree := make([]bool, len(ranges))
	for i := range agree {
		agree[i] = a[i].Sum != "" && a[i].Sum == b[i].Sum && a[i].Rows == b[i].Rows
	}
	return agree
}

func checkDigests(t *testing.T, a, b *dialecttest.DB, cases [][2]column) {
	for i, c := range cases {
		t.Run(
			c[0].sqlType+" and "+c[1].sqlType,
			func(t *testing.T) { wantSharpDigests(t, a, b, fmt.Sprint("t", i), c[0], c[1]) },
		)
	}
}

func alike(columns ...column) (cases [][2]column) {
	for _, c := range columns {
		cases = append(cases, [2]column{c, c})
	}
	return cases
}

var (
	texts    = []string{"''", "' '", "'a'", "'A'", "'a '", "'é'", "'Ã©'", "'NULL'"}
	longText = []string{"repeat('x', 16384)", "repeat('x', 20000)", "concat(repeat('x', 19999), 'y')"}
	times    = []string{
		"'2024-01-10 00:00:00'",
		"'2024-01-10 00:00:00.1'",
		"'2024-01-10 00:00:10'",
		"'1999-12-31 23:59:59.999'",
	}
	decimals = []string{"0", "100", "1", "-1.5", "1.05", "0.1"}
)

func TestPostgresDigests(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec(
		"CREATE TYPE mood AS ENUM ('a', 'b'); CREATE TYPE couple AS (a int, b text); CREATE DOMAIN code AS varchar(5)",
	)
	checkDigests(t, db, db, append(alike(
		of(
			"bigint",
			"0",
			"4294967297",
			"5",
			"-5",
		),
		of("numeric", "5", "-5", "'NaN'"),
		of("real", "16777216", "16777218", "'Infinity'"),
		of(
			"text",
			append(texts, longText...)...),
		of("char(4)", "'a'", "''"),
		of("mood", "'a'", "'b'"),
		of("code", "'a'", "''"),
		of(
			"bytea",
			`'\x00'`,
			`'\x'`,
			`'\x5c30'`,
			"convert_to(repeat('x', 20000), 'UTF8')",
		),
		of("couple", "'(,)'", "'(1,)'", `'(1,"")'`),
		of(
			"date",
			"'0044-03-15 BC'",
			"'0044-03-15'",
			"'infinity'",
		),
		of("timestamptz", times...),
		of("interval", "'1 mon'", "'30 days'"),
		of(
			"jsonb",
			"'null'",
			"'[1,2]'",
			"'[2,1]'",
		),
		of("int[]", "'{}'", "'{NULL}'", "'{1}'", "'[0:0]={1}'"),
		of("varbit", "B'01'", "B'1'"),
		of(
			"money",
			"1.5",
			"15",
		),
		of("inet", "'127.0.0.1'", "'127.0.0.1/8'"),
		of("timetz", "'10:00+01'", "'09:00+00'"),
		of("oid", "1", "2"),
	), [][2]column{
		{
			of("int", "7", "-7"),
			of("bigint"),
		},
		{of("numeric(10,2)", decimals...), of("numeric(12,4)")},
		{of("int", "10", "1"), of("numeric")},
		{of("timestamp", times...), of("timestamptz")},
		{of("date", "'2024-01-10'", "'2024-01-11'"), of("timestamp")},
	}...))
}

func TestMySQLDigests(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.MySQLs, func(t *testing.T, db *dialecttest.DB) {
		checkDigests(t, db, db, append(alike(
			of(
				"double",
				"-0.000012345678901234568",
				"-0.000012345678901234567e1",
				"-1.2345678901234568e-15",
				"-1.2345678901234566e-15",
				"1e300",
			),
			of(
				"float",
				"16777216",
				"16777218",
			),
			of("tinyint(1) ", "-128", "-127"),
			of("int(1)", "-2147483648", "-2147483647"),
			of(
				"bigint(2) unsigned zerofill",
				"18446744073709551615",
				"18446744073709551614",
			),
			of("year", "2001", "2002"),
			of(
				"decimal(65,30)",
				"-0."+strings.Repeat("1", 30),
				"-0."+strings.Repeat("1", 29),
			),
			of("time(6)", "'-838:59:58.000001'", "'-838:59:58.000002'"),
			of(
				"text",
				append(texts, longText...)...),
			of("varbinary(4)", "X'00'", "X''", "X'FF'", "X'FE'"),
			of("bit(64)", "1", "18446744073709551615"),
			of(
				"enum('a','b')",
				"'a'",
				"'b'",
			),
			of("set('a','b')", "'a'", "''", "'a,b'"),
			of("json", "'null'", "'[1, 2]'"),
			of("point", "POINT(1, 2)", "POINT(2, 1)"),
			of("varchar(3) CHARSET cp1251", "'ж'", "'?'"),
		), [][2]column{
			{
				of("varchar(9) CHARSET latin1", texts...),
				of("varchar(9) CHARSET utf8mb4"),
			},
			{of("varchar(9) CHARSET utf16", texts...), of("text")},
			{
				of("decimal(10,2)", decimals...),
				of("decimal(12,4)"),
			},
			{of("datetime(3)", times...), of("timestamp(6) NULL")},
		}...))
	})
}

func TestDigestsAcrossEngines(t *testing.T) {
	t.Parallel()
	const id = "'123e4567-e89b-12d3-a456-426614174000'"
	dialecttest.Each(t, dialecttest.MySQLs, func(t *testing.T, db *dialecttest.DB) {
		checkDigests(t, dialecttest.New(t, dialecttest.Postgres), db, [][2]column{
			{
				of("bigint", "0", "-9223372036854775808"),
				of("bigint"),
			},
			{of("numeric(10,2)", decimals...), of("decimal(10,2)")},
			{of("numeric", decimals...), of("decimal(12,4)")},
			{of("int", "100", "1"), of("decimal(12,4)")},
			{of("boolean", "true", "false"), of("tinyint(1)")},
			{of("boolean", "true", "false"), of("bit(1)")},
			{
				of("float8", "0.1", "0.30000000000000004", "-7"),
				of("double"),
			},
			{of("real", "0.1", "16777216", "16777218"), of("float")},
			{
				of("text", append(texts, longText...)...),
				of("mediumtext"),
			},
			{of("char(9)", "'é'", "''"), of("varchar(9) CHARSET latin1")},
			{of("timestamp", times...), of("datetime(3)")},
			{of("timestamp", times[0], times[2]), of("datetime")},
			{
				of("date", "'2024-01-10'", "'2024-01-20'"),
				of("date"),
			},
			{of("date", "'2024-01-10'", "'2024-01-20'"), of("datetime(6)")},
			{of("time", "'10:00:00'", "'10:00:00.01'"), of("time(6)")},
			{of("uuid", id), of("char(36)")},
			{
				of("uuid", id),
				of("binary(16)", "X'123e4567e89b12d3a456426614174000'"),
			},
			{of("jsonb", `'{"a": [1, 2]}'`, "'null'"), of("json")},
			{
				of("bytea", `'\x00ff'`, `'\x'`, "convert_to(repeat('x', 20000), 'UTF8')"),
				of("blob", "X'00FF'", "X''", "repeat('x', 20000)"),
			},
		})
	})
}

func TestWideRowsAreDigested(t *testing.T) {
	t.Parallel()
	f := dialecttest.Numbered(3, names(150)...)
	sel := dataset.Selection{Columns: f.Names(), Key: []int{0}}
	source, target := dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.MySQL)
	source.Load("t", f)
	target.Load("t", f)
	chunking := split(t, connect(t, source).Table("", "t"), connect(t, target).Table("", "t"), sel)
	if !digestsAgree(t, chunking, dataset.Range{})[0] {
		t.Error("the digests of equal tables differ")
	}
}

func names(n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprint("c", i)
	}
	return all
}

func TestInputThatTheServerCutsHasNoDigest(t *testing.T) {
	t.Parallel()
	db := dialecttest.Start(t, dialecttest.MariaDB, "--max-allowed-packet=1M").New(t)
	db.Exec(`CREATE TABLE t (id int PRIMARY KEY, v longblob, w longblob);
		INSERT INTO t VALUES (0, repeat('x', 600000), repeat('x', 600000)),
			(1, repeat('x', 600000), ''), (2, repeat('x', 600000), ''), (3, 'x', '')`)
	table, key := connect(t, db).Table("", "t"), func(n int) value.Cells { return value.Row(dialecttest.Int(n)) }
	sel := dataset.Selection{Columns: []string{"id", "v", "w"}, Key: []int{0}}
	if agree := bucketsAgree(t, table, table, sel, 4); agree[0] || !agree[3] {
		t.Errorf("the buckets of a long row and of a short one agree: %v and %v", agree[0], agree[3])
	}
	s := split(t, table, table, sel)
	agree := digestsAgree(
		t,
		s,
		dataset.Range{To: key(1)},
		dataset.Range{From: key(1), To: key(3)},
		dataset.Range{From: key(3)},
	)
	if got := fmt.Sprint(agree); got != "[false false true]" {
		t.Errorf("a long row, a long range and a short one agree: %s", got)
	}
}

// The server cuts a row at the sum of its columns' declared widths, which a value can pass.
func TestValuesWiderThanDeclaredAreHashedWhole(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.MySQLs, func(t *testing.T, db *dialecttest.DB) {
		tables, sel := connect(t, db), dataset.Selection{Columns: append([]string{"id"}, names(30)...), Key: []int{0}}
		for i, c := range []column{
			of("tinyint(1)", "-127", "-128"), of("int(1)", "-2147483647", "-2147483648"),
			of("decimal(2,2)", "-0.98", "-0.99"),
			of("decimal(2,2) unsigned", "0.98", "0.99"), of("time(6)", "'-838:59:58.000001'", "'-838:59:58.000002'"),
			of("bit(3)", "6", "7"),
			of("mediumint(1) unsigned zerofill", "16777214", "16777215"), of("char(1) CHARSET latin1", "'€'", "'™'"),
			of("double", "-1.2345678901234568e-15", "-1.2345678901234566e-15"), of("enum('€','₭')", "'€'", "'₭'"),
		} {
			for side, last := range c.values {
				db.Exec(
					fmt.Sprintf(
						"CREATE TABLE t%[1]d_%[2]d (id tinyint PRIMARY KEY, %[3]s %[4]s NOT NULL); "+
							"INSERT INTO t%[1]d_%[2]d VALUES (-128, %[5]s %[6]s)",
						i,
						side,
						strings.Join(names(30), " "+c.sqlType+" NOT NULL, "),
						c.sqlType,
						strings.Repeat(c.values[0]+", ", 29),
						last,
					),
				)
			}
			source, target := tables.Table("", fmt.Sprint("t", i, "_0")), tables.Table("", fmt.Sprint("t", i, "_1"))
			if digestsAgree(t, split(t, source, target, sel), dataset.Range{})[0] ||
				bucketsAgree(t, source, target, sel, 1)[0] {
				t.Errorf("%s: the end of the row was not hashed", c.sqlType)
			}
		}
	})
}

func TestOvergrownRangeHasNoDigest(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Load("t", dialecttest.Numbered(500, "v"))
	table := connect(t, db).Table("", "t")
	if digestsAgree(t, split(t, table, table, pair), dataset.Range{})[0] {
		t.Error("a range of 50 times its size was hashed")
	}
}

func TestOneTextOfTwoKindsIsNotDigested(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	fill(db, "a", "int[]", "'{}'")
	fill(db, "b", "jsonb", "'{}'")
	tables := connect(t, db)
	if s := split(
		t,
		tables.Table("", "a"),
		tables.Table("", "b"),
		pair,
	); s.Digests || s.Readers[0] == nil ||
		!strings.Contains(s.Why, " v ") {
		t.Errorf("Split = %+v", s)
	}
}
