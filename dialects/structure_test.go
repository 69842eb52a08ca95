package dialects_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// structureOutcome spells the findings as "unique email; note type n; not compared check code", by kind and columns.
func structureOutcome(result *reconcile.PairResult) string {
	if result.Err != nil {
		return "error: " + result.Error
	}
	parts := result.Warnings
	lists := [][]reconcile.StructureDiff{result.Schema.Structure, result.Schema.Notes, result.Schema.NotCompared}
	for i, prefix := range []string{"", "note ", "not compared "} {
		for _, d := range lists[i] {
			parts = append(parts, fmt.Sprint(prefix, d.Kind, " ", strings.Join(d.Columns, ",")))
		}
	}
	return strings.Join(parts, "; ")
}

// structureCase is two definitions of a table, which may refer to the table parent (id, code).
type structureCase struct {
	name           string
	source, target table
	// want is the outcome under Pair.Structure, and noted that without it.
	want, noted string
}

var declaredInFull = table{
	columns: `id int not null, email varchar(40) not null, qty int default 1, state varchar(8) default 'new',
		price decimal(8,2) default 0.50, parent_id int, primary key (id), unique (email),
		foreign key (parent_id) references parent (id) on delete cascade`,
	after: "create index {t}_a on {t} (state, qty); create index {t}_b on {t} (parent_id)",
}

const dependsOnEngine = `a int, b int, s varchar(9), d date, e date, g int generated always as (a / 2) stored,
	check (a / 2 > 1), check (b % 2 = 0), check (s like 'a%'), check (e - d < 30)`

var pgOrLite = slices.Concat(pg, lite)

var structureCases = []structureCase{
	{name: "the same", source: declaredInFull, target: declaredInFull},
	{
		name: "stripped", source: declaredInFull,
		target: table{
			columns: "id int, email varchar(40), qty int, state varchar(8), price decimal(8,2), parent_id int",
		},
		want: "primary_key id; unique email; index qty,state; index parent_id; foreign_key parent_id; " +
			"not_null id; not_null email; default qty; default state; default price",
		noted: "note primary_key id",
	},
	{
		name: "other names and spellings",
		source: table{columns: `a int not null, b int not null, UnitPrice decimal(8,2) default 1.5,
			ok boolean default true, day date default '2024-01-31', note varchar(9) default 'it''s é',
			n int default -1, z int default null, primary key (a, b), unique (UnitPrice, n)`},
		target: table{
			columns: `b bigint not null, a bigint not null, unit_price decimal(10,3) default '1.500',
				ok boolean default '1', day date default '2024-01-31', note varchar(20) default 'it''s é',
				n int default '-1', z int, primary key (b, a)`,
			after: "create unique index {t}_two on {t} (n, unit_price)",
		},
	},
	{
		name: "changed",
		source: table{
			columns: `id int not null primary key, a int not null default 1, b int, c varchar(5) default 'x',
				unique (b), foreign key (b) references parent (id) on delete cascade`,
			after: "create index {t}_a on {t} (a, c)",
		},
		target: table{
			columns: `id int not null, a int default 2, b int not null, c varchar(5) default 'X', unique (id),
				foreign key (b) references parent (id)`,
			after: "create index {t}_a on {t} (c, a); create index {t}_b on {t} (b)",
		},
		want:  "primary_key id; unique b; index a,c; foreign_key b; not_null a; not_null b; default a; default c",
		noted: "note primary_key id",
	},
	{
		name:   "a key to other columns",
		source: table{columns: "a int, unique (a), foreign key (a) references parent (id)"},
		target: table{columns: "a int, unique (a), foreign key (a) references parent (code)"},
		want:   "foreign_key a",
	},
	{
		name: "checks that mean the same",
		source: table{columns: `n int not null, p decimal(6,2), s varchar(9), d date, check (n > 0),
			check (p between 0 and 9.5), check (s in ('a', 'it''s', 'é')), check (d >= '2020-01-01' or d is null),
			check (lower(s) <> 'x')`},
		target: table{columns: `n int, p decimal(6,2), s varchar(9), d date,
			check (1 <= n and n is not null and p >= 0), check (not (p > 9.50)), check (s = 'é' or s in ('it''s', 'a')),
			check (d is null or '2020-01-01' <= d), check (lower(s) != 'x')`},
	},
	{
		name:   "checks that differ",
		source: table{columns: "n int, s varchar(9), m int, check (n > 0), check (s in ('a', 'b')), check (m / 2 < 9)"},
		target: table{columns: "n int, s varchar(9), m int, check (n >= 0), check (s in ('a', 'b', 'c'))"},
		want:   "check n; check s; check m",
	},
	{
		name:   "generated columns",
		source: table{columns: "n int, a int generated always as (n * 2) stored, b int generated always as (n) stored"},
		target: table{columns: "n int, a int generated always as (2 * n) stored, b int"},
		want:   "default b",
	},
	{
		name:   "types that hold less",
		source: table{columns: "a bigint, b varchar(40), c decimal(10,2), d decimal(10,2), e double precision, f int"},
		target: table{on: servers, columns: "a int, b varchar(39), c decimal(10,1), d decimal(9,2), e int, f bigint"},
		want:   "type a; type b; type c; type d; type e",
		noted:  "note type a; note type b; note type c; note type d; note type e",
	},
	{
		name:   "SQLite keeps any length, and 15 digits",
		source: table{on: servers, columns: "a bigint, b varchar(40), c decimal(20,2)"},
		target: table{on: lite, columns: "a int, b varchar(5), c decimal(20,2)"},
		want:   "type c", noted: "note type c",
	},
	{
		name: "MySQL's own",
		source: table{on: my, columns: `id int auto_increment primary key, at datetime(6) default current_timestamp(6),
			up timestamp null on update current_timestamp, kind enum('a','b'), n int unsigned, ok tinyint(1) default 0,
			doc json, body varchar(200), key (body(10)), fulltext (body)`},
		target: table{
			on: pg,
			columns: `id int generated always as identity primary key, at timestamp default now(), up timestamptz,
				kind text check (kind in ('b', 'a')), n bigint check (n >= 0), ok boolean default false, doc jsonb,
				body text`,
			after: "create index on {t} (body)",
		},
		want: "not compared index body; not compared default up",
	},
	{
		name:   "limits that MySQL's types hide",
		source: table{on: pg, columns: "a varchar(9), b timestamp(0), c text, d int, e timestamp"},
		target: table{
			on: my, columns: "a varchar(9) charset latin1, b timestamp null, c enum('x'), d int unsigned, e datetime",
		},
		want:  "type a; type b; type c; type d; type e",
		noted: "note type a; note type b; note type c; note type d; note type e",
	},
	{
		name: "what only PostgreSQL says",
		source: table{
			on: pg, columns: "a int, s varchar(9) check (s ~ '^a' and md5(s) <> '')",
			after: "create index on {t} (a) where a > 0",
		},
		target: table{on: my, columns: "a int, s varchar(9), check (s like 'a%')"},
		want:   "not compared index a; not compared check s",
	},
	{
		name:   "the index that MySQL adds for a foreign key",
		source: table{on: my, columns: "a int, foreign key (a) references parent (id)"},
		target: table{on: pgOrLite, columns: "a int references parent"},
		want:   "note index a",
	},
	{
		name: "partial and expression indexes",
		source: table{
			on: pgOrLite, columns: "a int, b int, s varchar(9)",
			after: `create unique index {t}_s on {t} (lower(s)); create index {t}_a on {t} (a desc, b) where b > 0;
				create unique index {t}_b on {t} (b) where a is null`,
		},
		target: table{
			on: pgOrLite, columns: "a int, b int, s varchar(9)",
			after: `create unique index {t}_s on {t} (LOWER(s)); create index {t}_a on {t} (a, b desc) where 0 < b;
				create unique index {t}_b on {t} (b)`,
		},
		want: "unique a,b",
	},
	{
		name: "PostgreSQL's options",
		source: table{
			on: pg, columns: "a int references parent, b int check (b > 0), c int unique deferrable, s text",
			after: "create index on {t} (s text_pattern_ops); create index on {t} using hash (b)",
		},
		target: table{
			on: pg, columns: "a int, b int, c int unique, s text",
			after: `alter table {t} add foreign key (a) references parent not valid, add check (b > 0) not valid;
				create index on {t} (s); create index on {t} using hash (b) with (fillfactor = 50)`,
		},
		want: "unique c; index s; foreign_key a; check b",
	},
	{
		name:   "a domain",
		source: table{columns: "n int not null default 3, check (n > 0)"},
		target: table{
			on: pg, columns: "x int",
			after: "create domain {t}_d int not null default 3 check (value > 0); alter table {t} drop x, add n {t}_d",
		},
	},
	{
		name:   "sequences",
		source: table{on: pg, columns: "a serial, b serial, c serial, d serial, e serial", rows: "(0, 0, 0, 0, 0)"},
		target: table{
			on: pg, columns: `a serial unique, b int generated by default as identity, c serial, d serial,
				e int generated by default as identity (increment -1)`, rows: "(1, 7, 7, 7, -1), (0, 0, 0, 99, 5)",
			after: `select setval('{t}_b_seq', 6), setval('{t}_c_seq', 7);
				alter sequence {t}_d_seq maxvalue 50 restart with 8`,
		},
		want:  "unique a; default d; default e; sequence a; sequence b; sequence e",
		noted: "note sequence a; note sequence b; note sequence e",
	},
	{
		name: "numberings",
		source: table{on: pg, columns: `a bigserial, b int generated by default as identity (increment 10), c serial,
			d serial, e int generated by default as identity (increment 5 maxvalue 9), f serial`},
		target: table{
			on: pg, columns: `a bigserial, b serial, c bigserial, d int generated by default as identity (cycle),
				e int generated always as identity (increment 5 maxvalue 9), f serial`,
			after: `alter sequence {t}_a_seq as smallint; select setval('{t}_e_seq', 6);
				alter table {t} alter f type bigint`,
		},
		want: "default a; default b; default d; sequence e", noted: "note sequence e",
	},
	{
		name:   "a step that AUTO_INCREMENT lacks",
		source: table{on: pg, columns: "id int generated by default as identity (increment 10) primary key"},
		target: table{on: my, columns: "id int auto_increment primary key"},
		want:   "default id",
	},
	{
		name:   "a MariaDB sequence that cycles",
		source: table{on: my, columns: "id int auto_increment primary key"},
		target: table{
			on: maria, columns: "id int primary key", rows: "(5)",
			after: "create sequence {t}_s cycle; alter table {t} alter id set default nextval({t}_s)",
		},
		want: "default id",
	},
	{
		name:   "text that is limited in bytes",
		source: table{on: pg, columns: "a text, b varchar(16), c varchar(15), d name, e name"},
		target: table{on: pg, columns: "a name, b name, c name, d varchar(63), e name"},
		want:   "type a; type b", noted: "note type a; note type b",
	},
	{
		name:   "MySQL's timestamp and tinytext",
		source: table{on: pg, columns: "a timestamptz, b timestamptz, c varchar(64), d varchar(63)"},
		target: table{
			on:      my,
			columns: "a timestamp(6) null, b datetime(6), c tinytext charset utf8mb4, d tinytext charset utf8mb4",
		},
		want: "type a; type c", noted: "note type a; note type c",
	},
	{
		name:   "a check that spells out that it accepts NULL",
		source: table{columns: "a int, b int, c int, check (a > 0 or a is null), check (b > 0 or c is null)"},
		target: table{columns: "a int, b int, c int, check (a > 0), check (b > 0 or c is null or b is null)"},
	},
	{
		name:   "one spelling with a meaning for each engine",
		source: table{on: pgOrLite, columns: dependsOnEngine}, target: table{on: my, columns: dependsOnEngine},
		want: "not compared check a; not compared check s; not compared check d,e; not compared default g",
	},
	{
		name:   "one spelling on one engine",
		source: table{on: my, columns: dependsOnEngine}, target: table{on: my, columns: dependsOnEngine},
	},
	{
		name:   "MariaDB's sequences",
		source: table{on: my, columns: "id int auto_increment primary key"},
		target: table{
			on: maria, columns: "id int primary key", rows: "(5)",
			after: "create sequence {t}_s; alter table {t} alter id set default nextval({t}_s)",
		},
		want: "sequence id", noted: "note sequence id",
	},
}

func TestStructure(t *testing.T) {
	eachPairing(t, usualPairings, func(t *testing.T, a, b *dialecttest.DB) {
		databases := map[*dialecttest.DB]reconcile.Database{}
		for _, db := range []*dialecttest.DB{a, b} {
			db.Exec("create table parent (id int primary key, code int not null unique)")
			databases[db] = connect(t, reconcile.Connection{URL: db.URL})
		}
		for _, c := range structureCases {
			source, target := a, b
			if !c.source.suits(source.Engine) || !c.target.suits(target.Engine) {
				source, target = b, a
			}
			if !c.source.fits(source) || !c.target.fits(target) {
				continue
			}
			t.Run(c.name, func(t *testing.T) {
				var pair reconcile.Pair
				pair.Source.Dataset = databases[source].Table("", c.source.create(source.For(t)))
				pair.Target.Dataset = databases[target].Table("", c.target.create(target.For(t)))
				checkStructure(t, pair, c.noted)
				pair.Structure = true
				checkStructure(t, pair, c.want)
			})
		}
	})
}

// checkStructure disregards the order of the findings, in which engines differ.
func checkStructure(t *testing.T, pair reconcile.Pair, want string) {
	t.Helper()
	result := run(t, pair, reconcile.Tuning{})
	sorted := func(outcome string) []string { return slices.Sorted(strings.SplitSeq(outcome, "; ")) }
	if got := structureOutcome(result); !slices.Equal(sorted(got), sorted(want)) {
		t.Errorf("structure %t:\n got %s\nwant %s\n%+v", pair.Structure, got, want, result.Schema)
	}
	rows := result.Counts.Missing + result.Counts.Extra + result.Counts.Changed
	if drift := int64(len(result.Schema.Structure)); result.Remaining != rows+drift {
		t.Errorf("%d remain of %d rows and %d differences in structure", result.Remaining, rows, drift)
	}
}
