package dialects_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// keyed makes two columns primary keys. Of their values, the first has a changed
// row, the second a missing one and the third an extra one.
func keyed(a, b column, ranges reach) scenario {
	b.values = cmp.Or(b.values, a.values)
	side := func(c column, without int) table {
		var rows []string
		for n, key := range c.literals() {
			switch n {
			case without:
			case 0:
				rows = append(rows, fmt.Sprintf("(0,%s,%d)", key, without))
			default:
				rows = append(rows, fmt.Sprintf("(%d,%s,0)", n, key))
			}
		}
		return table{on: c.on, columns: "n int, k " + c.declared + " primary key, v int", rows: strings.Join(rows, ",")}
	}
	return scenario{
		name:   a.declared + " with " + b.declared,
		source: side(a, 2),
		target: side(b, 1),
		pair:   reconcile.Pair{ChunkRows: 1},
		ranges: ranges,
		want:   fmt.Sprint(len(a.literals())-3, " equal, changed [0], missing [1], extra [2]"),
	}
}

const (
	wordKeys = `'a-z' | 'ab' | 'A1' | '_q' | 'b' | '' | 'x@y.z' | '日本' | 'it''s' | '?' | '😀' | 'Z'`
	uuidKeys = "'00000000-0000-1000-8000-00000000000f' | 'f0000000-0000-1000-8000-000000000001' | " +
		"'10000000-0000-4000-8000-00000000000a' | 'a0000000-ffff-1000-8000-000000000000' | " +
		"'0000000a-0000-7000-8000-000000000005'"
	decimalKeys = "1.0000000000000000001 | 1.0000000000000000002 | 1.0000000000000000003 | 1 | -10 | 9"
	timeKeys    = "'2024-10-27 00:30:00' | '2024-10-27 00:30:00.000001' | " +
		"'2024-10-27 01:30:00' | '1999-12-31 23:59:59.5'"
)

// everyKindOfKey has keys of each type, by the pairings that must read them by ranges.
var everyKindOfKey = map[reach][]column{
	anyServers: {
		{
			nil,
			"bigint",
			"9007199254740993 | 9007199254740992 | 9007199254740994 | -9223372036854775808 | 9223372036854775807",
		},
		{servers, "decimal(30,19)", decimalKeys},
		{nil, "date", "'2024-02-29' | '1000-01-01' | '9999-12-31' | '1969-12-31'"},
		{my, "bigint unsigned", "18446744073709551615 | 18446744073709551614 | 9223372036854775808 | 0 | 1"},
		{my, "datetime(6)", timeKeys},
		{pg, "timestamptz", timeKeys},
	},
	oneServerEngine: {
		{nil, "varchar(9)", wordKeys},
		{pg, `text collate "und-x-icu"`, wordKeys + " | 'B' | 'b '"},
		{pg, "char(6)", wordKeys},
		{pg, "uuid", uuidKeys},
		{pg, "bytea", `'\x00' | '\x0000' | '\xff' | '' | '\x5c27'`},
		{my, "varchar(9) collate utf8mb4_bin", wordKeys + " | 'B'"},
		{my, "varchar(9) collate utf8mb4_general_ci", "'a' | 'c' | 'B' | '_d' | 'é'"},
		{my, "varchar(9) character set latin1", "'a' | 'ä' | 'B' | 'ß' | '€'"},
		{my, "varbinary(9)", "x'00' | x'0000' | x'ff' | '' | x'5c27'"},
	},
	wherever: {
		{nil, "double precision", "0.3 | 0.30000000000000004 | -1e300 | 0 | 1e-300"},
		{servers, "float4", "0.1 | 16777216 | 16777218 | 0.2"},
		{servers, "time(6)", "'10:00:00' | '10:00:00.000001' | '24:00:00' | '00:00:00'"},
		{servers, "bit(3)", "b'001' | b'100' | b'000' | b'111'"},
		{pg, "date", "'infinity' | '0044-03-15 BC' | '-infinity' | '0044-03-15' | '12345-01-01'"},
		{pg, "numeric", "'NaN' | 'Infinity' | 1.50 | '-Infinity' | 0"},
		{pg, "inet", "'10.0.0.2' | '10.0.0.10' | '::1' | '10.0.0.2/8'"},
		{pg, "int[]", "'{}' | '{1,2}' | '{10}' | '{NULL}'"},
		{pg, "jsonb", `'{"a":1}' | '[1]' | '"a"' | 'null'`},
		{my, "enum('z','b','10','a','1')", "'z' | 'a' | '1' | 'b' | '10'"},
		{my, "set('z','a','b')", "'z' | 'a' | 'z,a' | '' | 'b'"},
		{my, "year", "0 | 1901 | 2155 | 2000"},
		{my, "time", "'-838:59:59' | '100:00:00' | '-00:00:01' | '99:00:00'"},
		{my, "binary(2)", "x'0000' | x'0001' | x'ff00' | x'5c27'"},
		{maria, "uuid", uuidKeys},
		{maria, "date", "'0000-00-00' | '2024-00-00' | '2024-01-00' | '2024-01-01'"},
		{lite, "", "1 | '1' | x'31' | 1.5 | 'a'"},
		{lite, "text collate nocase", wordKeys},
		{lite, "datetime", "'2024-01-15T10:00:00Z' | '2024-01-15 11:00' | '2024-01-15T09:00:00+05:00' | '2024-01-16'"},
	},
}

func TestEveryKindOfKey(t *testing.T) {
	var scenarios []scenario
	for ranges, columns := range everyKindOfKey {
		for _, c := range columns {
			scenarios = append(scenarios, keyed(c, c, ranges))
		}
	}
	runScenarios(t, scenarios)
}

func TestKeysOfTwoTypes(t *testing.T) {
	icu := column{pg, `text collate "und-x-icu"`, wordKeys}
	runScenarios(t, []scenario{
		keyed(icu, column{my, "varchar(9) collate utf8mb4_bin", ""}, nowhere),
		keyed(icu, column{lite, "text", ""}, nowhere),
		keyed(icu, column{pg, `text collate "C"`, ""}, nowhere),
		keyed(column{my, "varchar(9) collate utf8mb4_general_ci", wordKeys},
			column{my, "varchar(9) collate utf8mb4_bin", ""}, nowhere),
		keyed(column{nil, "varchar(9)", "'a' | '日本' | 'b' | 'é'"},
			column{my, "varchar(9) character set latin1", "'a' | 'unused' | 'b' | 'é'"}, wherever),
		keyed(column{pg, "char(6)", wordKeys}, column{nil, "varchar(6)", ""}, wherever),
		keyed(column{pg, "uuid", uuidKeys}, column{my, "char(36)", ""}, wherever),
		keyed(column{pg, "uuid", uuidKeys}, column{maria, "uuid", ""}, wherever),
		keyed(column{nil, "bigint", "1 | 5000000000 | 2 | 10 | -1"}, column{nil, "smallint", "1 | 0 | 2 | 10 | -1"},
			anyServers),
		keyed(column{nil, "decimal(9,2)", "1 | 1.5 | 2 | 10 | -1"}, column{nil, "int", "1 | 0 | 2 | 10 | -1"},
			wherever),
		keyed(column{nil, "bigint", "1 | -5 | 0 | 10 | 2"},
			column{my, "bigint unsigned", "1 | 0 | 18446744073709551615 | 10 | 2"}, wherever),
		keyed(column{nil, "int", "1 | 2 | 3 | 10 | 9"}, column{nil, "varchar(9)", "'1' | '2' | '3' | '10' | '9'"},
			nowhere),
		keyed(column{pg, "timestamp(6)", timeKeys}, column{my, "datetime(6)", ""}, anyServers),
		keyed(column{pg, "date", "'2024-01-01' | 'infinity' | '2024-01-03' | '2024-01-04'"}, column{my, "date", ""},
			wherever),
		keyed(column{nil, "timestamp", "'2024-01-01 00:00:00' | '2024-01-04 10:00:00' | '' | '2024-01-04 00:00:00'"},
			column{nil, "date", "'2024-01-01' | '' | '2024-01-03' | '2024-01-04'"}, wherever),
		{
			name:   "keys that only the collation calls equal",
			source: table{columns: "k varchar(9) primary key", rows: "('a'),('b '),('c'),('é')"},
			target: table{rows: "('A'),('b'),('c'),('e')"},
			ranges: oneServerEngine, want: "1 equal, missing [a b  é], extra [A b e]",
		},
	})
}

func TestCompositeKeys(t *testing.T) {
	const twelve = "a,b,c,d,e,f,g,h,i,j,k,l"
	long := func(n int) string { return fmt.Sprintf("(%d,1,1,1,1,1,1,1,1,1,%d,%d)", n/4, n/2%2, n%2) }
	skewed := "(1,9)," + strings.ReplaceAll(ids(1, 40), "(", "(2,")
	runScenarios(t, []scenario{
		{
			name:   "one tenant has nearly every row",
			source: table{columns: "tenant int, n int, primary key (tenant, n)", rows: skewed + ",(3,1)"},
			target: table{rows: skewed + ",(2,41)"},
			pair:   reconcile.Pair{ChunkRows: 5}, want: "41 equal, missing [3], extra [2]",
		},
		{
			name: "twelve columns",
			source: table{
				columns: strings.ReplaceAll(twelve, ",", " int,") + " int, primary key (" + twelve + ")",
				rows:    long(0) + "," + long(1) + "," + long(2) + "," + long(3) + "," + long(5),
			},
			target: table{rows: long(0) + "," + long(1) + "," + long(3) + "," + long(4) + "," + long(5)},
			want:   "4 equal, missing [0], extra [1]",
		},
		{
			name: "text that runs together",
			source: table{
				columns: "a varchar(5), b varchar(5), primary key (a, b)",
				rows:    "('a','bc'),('a','z'),('b',''),('c','a')",
			},
			target: table{rows: "('ab','c'),('a','z'),('b',''),('c','a')"},
			ranges: oneServerEngine,
			want:   "3 equal, missing [a], extra [ab]",
		},
		{
			name:   "columns indexed in another order",
			source: table{columns: "a int, b int, primary key (a, b)", rows: "(1,3),(2,2),(3,1),(4,0)"},
			target: table{columns: "a int, b int, primary key (b, a)", rows: "(1,3),(2,2),(3,1),(5,0)"},
			ranges: wherever, want: "3 equal, missing [4], extra [5]",
		},
		{
			name: "a descending index",
			source: table{
				columns: "a int not null, b int not null",
				rows:    "(1,1),(1,2),(1,3),(2,1),(2,2)",
				after:   "CREATE UNIQUE INDEX {t}_i ON {t} (a, b DESC)",
			},
			target: table{rows: "(1,1),(1,3),(2,1),(2,2),(2,3)"},
			ranges: wherever,
			want:   "4 equal, missing [1], extra [2]",
		},
	})
}

// However the keys are spread, the rows of ranges that agree do not cross the network.
func TestEqualRowsStayInTheServer(t *testing.T) {
	onServers := slices.DeleteFunc(slices.Clone(usualPairings),
		func(p pairing) bool { return slices.Contains(p[:], dialecttest.SQLite) })
	eachPairing(t, onServers, func(t *testing.T, source, target *dialecttest.DB) {
		const rows, width = 5000, 400
		var values []string
		for n := range rows {
			tenant := 7
			if n%100 == 0 {
				tenant = n
			}
			values = append(values,
				fmt.Sprintf("(%d,%d,repeat('x',%d),1.5,true,'2024-01-15','2024-01-15 10:00:00')", tenant, n, width))
		}
		values = append(values, "(7,9000000000000000000,'',NULL,NULL,NULL,NULL)")
		for _, key := range []string{"n", "tenant, n"} {
			tb := table{
				columns: "tenant int, n bigint, a text, b decimal(9,2), c boolean, d date, e timestamp null, " +
					"primary key (" + key + ")",
				rows: strings.Join(values, ","),
			}
			proxy := dialecttest.NewProxy(t, target.Addr())
			pair := reconcile.Pair{Source: input(t, source.URL, tb.create(source)), ChunkRows: 100}
			tb.after = "UPDATE {t} SET b = 2 WHERE n = 2501"
			pair.Target = input(t, target.Via(proxy.Addr()), tb.create(target))
			got := outcome(t, run(t, pair, reconcile.Tuning{}))
			if got != "5000 equal, changed [7]" || proxy.Bytes() > rows*width/10 {
				t.Errorf("with the key %s: %s, for %d bytes", key, got, proxy.Bytes())
			}
		}
	})
}
