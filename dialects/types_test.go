package dialects_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// column is a type and some values that all differ, as SQL literals with " | " between them.
type column struct {
	on       engines
	declared string
	values   string
}

func (c column) literals() []string { return strings.Split(c.values, " | ") }

// meeting sets each value of a column, and NULL, against each of another, a row to a range.
// Values at the same position must be equal, and all others must differ.
func meeting(a, b column) scenario {
	b.values = cmp.Or(b.values, a.values)
	var (
		sourceRows, targetRows []string
		changed                []int
	)
	for i, x := range append(a.literals(), "NULL") {
		for j, y := range append(b.literals(), "NULL") {
			n := len(sourceRows)
			sourceRows = append(sourceRows, fmt.Sprintf("(%d,%s)", n, x))
			targetRows = append(targetRows, fmt.Sprintf("(%d,%s)", n, y))
			if i != j {
				changed = append(changed, n)
			}
		}
	}
	side := func(c column, rows []string) table {
		return table{on: c.on, columns: id + "v " + c.declared, rows: strings.Join(rows, ",")}
	}
	return scenario{
		name: a.declared + " with " + b.declared, source: side(a, sourceRows), target: side(b, targetRows),
		pair: reconcile.Pair{ChunkRows: 1}, want: fmt.Sprint(len(sourceRows)-len(changed), " equal, changed ", changed),
	}
}

// everyColumnType has awkward values of each type of each engine.
var everyColumnType = []column{
	{servers, "smallint", "-32768 | 0 | 32767"},
	{servers, "numeric(38,10)", "5000000000000.0000000001 | 5000000000000.0000000002 | 5 | -5"},
	{servers, "char(6)", "'ab' | 'AB' | '' | ' ab'"},
	{nil, "varchar(9)", "'y' | 'y ' | 'Y' | '' | 'é' | 'e' | '😀' | '😁'"},

	{pg, "numeric", "'NaN' | 'Infinity' | '-Infinity' | 1e-40 | 1e40 | 0"},
	{pg, "float8", "'NaN' | 'Infinity' | '-Infinity' | 5e-324 | 0"},
	{pg, "real", "'NaN' | 0.1 | 16777216 | 16777218"},
	{pg, "money", "1.01 | -1.01 | 1000"},
	{pg, "oid", "1 | 4294967295"},
	{pg, `"char"`, "'a' | 'A' | ''"},
	{pg, "name", "'a' | 'A' | ''"},
	{pg, "text", `'\x41' | 'A' | '\\' | '\'`},
	{pg, "date", "'infinity' | '-infinity' | '0044-03-15 BC' | '0044-03-15' | '12345-01-01'"},
	{pg, "timestamp", "'infinity' | '-infinity' | '0044-03-15 12:00 BC' | '0044-03-15 12:00'"},
	{
		pg,
		"timestamptz",
		"'infinity' | '0044-03-15 12:00Z BC' | '0044-03-15 12:00Z' | '2024-10-27 02:30+01' | '2024-10-27 02:30+02'",
	},
	{pg, "time", "'00:00' | '24:00' | '00:00:00.000001'"},
	{pg, "timetz", "'10:00+01' | '10:00+02'"},
	{pg, "interval", "'1 month' | '1 day' | '-1 day' | '1.000001 s' | '1 s'"},
	{pg, "json", `'null' | '"null"' | '[1,2]' | '[2,1]' | '{"a":1}' | '{"a":"1"}' | '{"a":1,"a":2}'`},
	{pg, "jsonb", `'null' | '{}' | '[]' | '9007199254740993' | '9007199254740992'`},
	{pg, "xml", "'<a/>' | '<a>1</a>'"},
	{pg, "int[]", "'{}' | '{NULL}' | '{1,2}' | '{2,1}' | '{{1,2}}' | '[0:1]={1,2}'"},
	{pg, "text[]", `'{NULL}' | '{"NULL"}' | '{"a,b"}' | '{a,b}' | '{""}' | '{}'`},
	{pg, "float8[]", "'{0.3}' | '{0.30000000000000004}' | '{NaN}'"},
	{pg, "box[]", "'{(1,1),(0,0);(2,2),(0,0)}' | '{(1,1),(0,0)}'"},
	{pg, "int4range", "'empty' | '[1,2)' | '[1,2]' | '(,)'"},
	{pg, "tstzmultirange", "'{}' | '{[2024-01-01,2024-02-01)}'"},
	{pg, "bit(3)", "'001' | '100' | '000'"},
	{pg, "varbit", "'' | '0' | '00' | '1' | '01'"},
	{pg, "inet", "'10.0.0.1' | '10.0.0.1/8' | '::1'"},
	{pg, "macaddr", "'08:00:2b:01:02:03' | '08:00:2b:01:02:04'"},
	{pg, "point", "'(0.3,1)' | '(0.30000000000000004,1)'"},
	{pg, "polygon", "'((0,0),(1,1),(1,0))' | '((0,0),(1,1),(0,1))'"},
	{pg, "tsvector", "'a b' | 'a:1 b'"},
	{pg, "pg_lsn", "'0/1' | '1/0'"},

	{my, "bigint unsigned", "0 | 18446744073709551615 | 18446744073709551614"},
	{my, "mediumint(6) zerofill", "0 | 7 | 70"},
	{my, "decimal(8,2) zerofill", "0 | 7 | 0.07"},
	{my, "tinyint(1)", "0 | 1 | 2 | -1"},
	{my, "float", "0.1 | 16777216 | 16777218 | 1e-38"},
	{my, "double", "1.7976931348623157e308 | -1.2345678901234568e-15 | -1.2345678901234566e-15 | 0"},
	{my, "double(10,2)", "0.01 | 0.02 | -99999999.99"},
	{my, "bit(1)", "0 | 1"},
	{my, "bit(64)", "0 | 48 | 18446744073709551615 | 18446744073709551614"},
	{my, "year", "0 | 1901 | 2155"},
	{my, "time(6)", "'-838:59:59' | '838:59:59' | '00:00:00' | '-00:00:00.000001' | '00:00:00.000001'"},
	{my, "timestamp(6) null", "'1970-01-01 00:00:01' | '2024-10-27 00:30:00' | '2024-10-27 01:30:00'"},
	{my, "enum('', 'b', 'a')", "'' | 'a' | 'b'"},
	{my, "set('a', 'b', 'ab')", "'' | 'a' | 'a,b' | 'ab'"},
	{my, "binary(2)", "x'0000' | x'ff00' | x'fe00' | '?'"},
	{my, "mediumblob", "'' | x'00' | x'ff' | x'fe' | '?'"},
	{my, "text character set latin1", "'é' | 'Ã©' | '€' | '?' | x'81'"},
	{my, "text character set utf16", "'a' | '😀' | '😁' | ''"},
	{my, "text character set sjis", "'日' | '本' | '?'"},
	{my, "text character set cp1250", "'?' | x'81' | x'83'"},
	{my, "json", `'null' | '"null"' | '[1,2]' | '[2,1]' | '9007199254740993' | '9007199254740992'`},
	{my, "geometry", "point(0.3, 1) | point(0.30000000000000004e0, 1) | ST_GeomFromText('POINT(0.3 1)', 3857)"},
	{maria, "date", "'0000-00-00' | '2024-00-00' | '2024-01-00' | '2024-01-01'"},
	{maria, "datetime(3)", "'0000-00-00' | '0000-00-00 00:00:01' | '0001-01-01'"},
	{maria, "inet6", "'::1' | '::2'"},

	{lite, "", "1 | '1' | x'31' | 1.5 | '' | x''"},
	{lite, "integer", "1 | 'one' | 9007199254740993 | 9007199254740992 | 1.5"},
	{lite, "real", "0.3 | 0.30000000000000004 | 9e999 | -9e999"},
	{lite, "text", "'a' | x'61' | 'a' || char(0) || 'b' | 'a' || char(0) || 'c'"},
	{lite, "boolean", "0 | 1 | 2"},
	{lite, "datetime", "'2024-01-15 10:00:00' | '2024-01-15 10:00:00.000000001' | 'soon' | 1705312801"},
}

func TestEveryColumnType(t *testing.T) {
	var scenarios []scenario
	for _, c := range everyColumnType {
		scenarios = append(scenarios, meeting(c, c))
	}
	runScenarios(t, scenarios)
}

func TestOneValueInTwoTypes(t *testing.T) {
	const uuids = "'00000000-0000-0000-0000-00000000000a' | 'ffffffff-0000-0000-0000-00000000000a'"
	var scenarios []scenario
	for _, c := range [][2]column{
		{{nil, "numeric(10,2)", "1.50 | 15 | 0 | 100"}, {nil, "numeric(12,4)", "1.5000 | 15 | 0 | 100"}},
		{{nil, "int", "7 | 0 | 70"}, {nil, "bigint", ""}},
		{{nil, "int", "7 | 0 | 70"}, {nil, "numeric(6,2)", ""}},
		{{pg, "numeric", "1.50 | 100 | 0.0"}, {pg, "numeric", "1.5 | 1e2 | 0"}},
		{{pg, "numeric", "1 | 10 | 100.00 | 0.10 | 0.01 | 0.0 | 'NaN'"}, {pg, "numeric(9,3)", ""}},
		{{pg, "boolean", "true | false"}, {my, "tinyint(1)", "1 | 0"}},
		{{pg, "boolean", "true | false"}, {my, "bit(1)", "1 | 0"}},
		{{my, "float", "0.1 | 0.5"}, {pg, "float8", ""}},
		{{my, "float", "0.1 | 0.5"}, {pg, "float8", "0.10000000149011612 | 0.5"}},
		{{my, "float", "0.1 | 16777216 | 16777218"}, {pg, "real", ""}},
		{{my, "set('a','b')", "'a,b' | 'a' | ''"}, {pg, "text[]", "'{b,a}' | '{a}' | '{}'"}},
		{{my, "enum('b','a')", "'a' | 'b'"}, {nil, "text", ""}},
		{{my, "bit(3)", "b'001' | b'100'"}, {pg, "bit(3)", ""}},
		{{pg, "char(6)", "'ab' | 'AB'"}, {nil, "varchar(6)", ""}},
		{{pg, "uuid", uuids}, {my, "char(36)", ""}},
		{{pg, "uuid", uuids}, {maria, "uuid", ""}},
		{
			{pg, "timestamp(6)", "'2024-01-15 10:00:00.120000' | '2024-01-15 10:00:00'"},
			{my, "datetime(3)", "'2024-01-15 10:00:00.120' | '2024-01-15 10:00:00'"},
		},
		{
			{nil, "date", "'2024-01-15' | '2024-01-16'"},
			{nil, "timestamp null", "'2024-01-15 00:00:00' | '2024-01-16 00:00:00'"},
		},
		{
			{pg, "timestamptz", "'2024-01-15 12:00:00+02' | '2024-01-15 12:00:00Z'"},
			{my, "timestamp null", "'2024-01-15 10:00:00' | '2024-01-15 12:00:00'"},
		},
		{{pg, "time", "'10:00:00.5' | '24:00:00'"}, {my, "time(3)", ""}},
		{
			{nil, "json", `'{"b":1,"a":[1,2]}' | '{"b":1,"a":[2,1]}' | 'null'`},
			{nil, "json", `'{"a": [1, 2], "b": 1}' | '{"a": [2, 1], "b": 1}' | 'null'`},
		},
	} {
		scenarios = append(scenarios, meeting(c[0], c[1]))
	}
	runScenarios(t, scenarios)
}

func TestValuesThatTheOtherTypeCannotHold(t *testing.T) {
	var scenarios []scenario
	for _, c := range [][2]column{
		{{pg, "boolean", "true"}, {my, "tinyint(1)", "2"}},
		{{pg, "timestamp(6)", "'2024-01-15 10:00:00.120001'"}, {my, "datetime(3)", "'2024-01-15 10:00:00.120'"}},
		{{pg, "date", "'0044-03-15 BC'"}, {my, "date", "'0044-03-15'"}},
		{{pg, "date", "'infinity'"}, {my, "date", "NULL"}},
		{{pg, "numeric(6,2)", "'NaN'"}, {my, "numeric(6,2)", "NULL"}},
		{{nil, "date", "'2024-01-15'"}, {nil, "timestamp null", "'2024-01-15 00:00:01'"}},
		{{nil, "numeric(12,4)", "1.2345"}, {nil, "numeric(10,2)", "1.23"}},
		{{nil, "bigint", "9007199254740993"}, {nil, "double precision", "9007199254740992"}},
		{{my, "float", "0.1"}, {pg, "float8", "0.100000001"}},
		{{pg, "char(6)", "'ab'"}, {nil, "varchar(6)", "'ab '"}},
	} {
		scenarios = append(scenarios, scenario{
			name:   c[0].declared + " with " + c[1].declared,
			source: table{on: c[0].on, columns: id + "v " + c[0].declared, rows: "(1," + c[0].values + ")"},
			target: table{on: c[1].on, columns: id + "v " + c[1].declared, rows: "(1," + c[1].values + ")"},
			want:   "0 equal, changed [1]",
		})
	}
	runScenarios(t, scenarios)
}

func TestTypesThatUsersDefine(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	if db.Before(dialecttest.Postgres, 13) {
		t.Skip("conda-forge builds this version without ICU")
	}
	db.Exec(
		`CREATE TYPE mood AS ENUM ('sad', 'ok', 'fine', 'Ok'); CREATE TYPE duo AS (a int, b text);
		CREATE DOMAIN price AS numeric(8,2);
		CREATE EXTENSION citext; CREATE EXTENSION hstore;
		CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)`,
	)
	const moods, words = "'sad' | 'ok' | 'fine' | 'Ok'", "'a' | 'A' | 'á'"
	scenarios := []scenario{
		keyed(column{pg, "mood", moods}, column{pg, "mood", ""}, wherever),
		keyed(column{pg, "mood", moods}, column{pg, "text", ""}, nowhere),
	}
	for _, c := range []column{
		{pg, "mood", moods}, {pg, "mood[]", "'{ok}' | '{Ok}'"}, {pg, "price", "1 | -1"},
		{pg, "citext", words}, {pg, "text collate blind", words},
		{pg, "duo", `'(,)' | '(1,)' | '(1,"")'`}, {pg, "hstore", "'a=>1' | 'a=>NULL' | ''"},
	} {
		scenarios = append(scenarios, meeting(c, c))
	}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { s.run(t, db.For(t), db.For(t)) })
	}
}
