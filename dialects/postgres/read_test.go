package postgres_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/postgres"
	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestValuesIgnoreTheDatabasesSettings(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec(
		`CREATE TABLE t AS SELECT 0.1::float8 + 0.2 AS a, timestamptz '2024-01-15 10:00+01' AS b,
		date '0044-03-15 BC' AS c,
		'\x5c00'::bytea AS d, interval '1 day' AS e, '{2024-01-15 10:00+01}'::timestamptz[] AS f,
		'ab'::char(4) AS g, 1.5::money AS h`,
	)
	for _, setting := range []string{
		"extra_float_digits = -3", "TimeZone = 'Asia/Tokyo'", "DateStyle = German", "bytea_output = escape",
		"IntervalStyle = iso_8601", "standard_conforming_strings = off",
	} {
		db.Exec("ALTER DATABASE " + db.Name + " SET " + setting)
	}
	dialecttest.WantRows(t, dialecttest.Open(t, postgres.Open, db.URL).Table("", "t"),
		`0.30000000000000004|2024-01-15T09:00:00Z|0044-03-15 BC|\x5c00|1 day|{"2024-01-15 09:00:00+00"}|ab|1.50`)
}

func TestOtherEncodingsArriveAsUTF8(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec("CREATE DATABASE " + db.Name + "_latin TEMPLATE template0 ENCODING 'LATIN1' LC_COLLATE 'C' LC_CTYPE 'C'")
	t.Cleanup(func() { db.Exec("DROP DATABASE " + db.Name + "_latin") })
	latin := dialecttest.Open(t, postgres.Open, strings.Replace(db.URL, db.Name, db.Name+"_latin", 1))
	dialecttest.WantRows(t, latin.Query("SELECT chr(233) AS v"), "é")
}

func TestCatalogue(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec(`CREATE DOMAIN price AS numeric(8,2); CREATE DOMAIN cheap AS price;
		CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, p cheap, r numeric(3,-2), s varchar(7) NOT NULL,
			a bool[], m timestamp(3),
			g int GENERATED ALWAYS AS (id) STORED, UNIQUE (s, id), PRIMARY KEY (id)) PARTITION BY RANGE (id);
		CREATE TABLE part PARTITION OF t DEFAULT; CREATE VIEW w AS SELECT 1 AS one;
		CREATE INDEX ON t (lower(s)); CREATE INDEX ON t (p) WHERE p > 0`)
	tables := dialecttest.Open(t, postgres.Open, db.URL)
	if names, err := tables.Tables(t.Context(), ""); err != nil || !slices.Equal(names, []string{"t"}) {
		t.Errorf("Tables = %q, %v", names, err)
	}
	schema, err := tables.Table("public", "T").Describe(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []dataset.Column{
		{Name: "id", Type: value.Type{Kind: value.Number, IntegerBits: 32, Native: "integer"}, HasDefault: true},
		{Name: "p", Type: value.Type{Kind: value.Number, Precision: 8, Scale: 2, Native: "cheap"}, Nullable: true},
		{Name: "r", Type: value.Type{Kind: value.Number, Precision: 5, Native: "numeric(3,-2)"}, Nullable: true},
		{Name: "s", Type: value.Type{Kind: value.Text, Length: 7, Native: "character varying(7)"}},
		{Name: "a", Type: value.Type{Kind: value.Array, Elem: value.Bool, Native: "boolean[]"}, Nullable: true},
		{
			Name: "m", Nullable: true,
			Type: value.Type{Kind: value.Timestamp, Scale: 3, Native: "timestamp(3) without time zone"},
		},
		{
			Name: "g", Nullable: true, Generated: true, HasDefault: true,
			Type: value.Type{Kind: value.Number, IntegerBits: 32, Native: "integer"},
		},
	} {
		want.Type.Engine = "postgres"
		if schema.Columns[i] != want {
			t.Errorf("column = %#v, want %#v", schema.Columns[i], want)
		}
	}
	if got := fmt.Sprint(schema.Indexes); got != "[{[id] true true} {[s id] false true}]" {
		t.Errorf("indexes = %s", got)
	}
}

func TestAPartitionedTableHasTheSizeOfItsPartitions(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec(`CREATE TABLE t (id int, v text) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (400);
		CREATE TABLE none PARTITION OF t FOR VALUES FROM (-9) TO (0);
		CREATE TABLE rest PARTITION OF t DEFAULT PARTITION BY RANGE (id); CREATE TABLE high PARTITION OF rest DEFAULT;
		INSERT INTO t SELECT generate_series(1, 1000), repeat('x', 1000)`, "ANALYZE low, rest")
	schema, err := dialecttest.Open(t, postgres.Open, db.URL).Table("", "t").Describe(t.Context())
	// The server may count a row twice for a while, if it is analyzed before its insert has reached the statistics.
	if err != nil || schema.Rows < 1000 || schema.Rows > 2000 || schema.RowBytes < 1000 || schema.RowBytes > 1300 {
		t.Errorf("%d rows of %d bytes, %v", schema.Rows, schema.RowBytes, err)
	}
}

func TestWhichIndexesAreOrdered(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec("CREATE TABLE t (dropped int, a int, s text, n int); ALTER TABLE t DROP dropped")
	for definition, want := range map[string]string{
		"(s, a)":                  "[s a] true",
		"(a DESC, s DESC)":        "[a s] true",
		"(a) INCLUDE (n)":         "[a] true",
		"(a, s DESC)":             "[a s] false",
		"(a NULLS FIRST)":         "[a] false",
		"(a, s text_pattern_ops)": "[a s] false",
		`(a, s COLLATE "POSIX")`:  "[a s] false",
		"USING hash (a)":          "[a] false",
	} {
		db.Exec("DROP INDEX IF EXISTS i; CREATE INDEX i ON t " + definition)
		table := dialecttest.Open(t, postgres.Open, db.URL).Table("", "t")
		relation, err := table.(*sqltable.Table).Relation(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		index := relation.Indexes[0]
		if got := fmt.Sprint(index.Columns, index.Ordered); got != want {
			t.Errorf("%s: got %s, want %s", definition, got, want)
		}
	}
}

func TestAllowingTLSHidesNoRefusal(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	tables := dialecttest.Open(t, postgres.Open, strings.Replace(db.As("nobody_here", ""), "=disable", "=allow", 1))
	if _, err := tables.Tables(t.Context(), ""); err == nil || !strings.Contains(err.Error(), `"nobody_here"`) {
		t.Errorf("got %v", err)
	}
}

func TestAServerWithoutTLSIsDialledOnce(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	proxy := dialecttest.NewProxy(t, db.Addr())
	tables := dialecttest.Open(t, postgres.Open, strings.Replace(db.Via(proxy.Addr()), "=disable", "=prefer", 1))
	if _, err := tables.Tables(t.Context(), ""); err != nil || proxy.Connections() != 1 {
		t.Errorf("%d connections, %v", proxy.Connections(), err)
	}
}

func TestEnvironmentOfPsql(t *testing.T) {
	db := dialecttest.New(t, dialecttest.Postgres)
	host, port, _ := net.SplitHostPort(db.Addr())
	for name, setting := range map[string]string{
		"PGHOST": host, "PGPORT": port, "PGUSER": "postgres", "PGDATABASE": db.Name,
		"PGGSSENCMODE": "disable", "PGCHANNELBINDING": "prefer", "PGDATESTYLE": "ISO", "PGCLIENTENCODING": "LATIN1",
	} {
		t.Setenv(name, setting)
	}
	dialecttest.WantRows(
		t,
		dialecttest.Open(t, postgres.Open, "postgres://").Query("SELECT current_database()"),
		db.Name,
	)

	t.Setenv("PGCHANNELBINDING", "require")
	if _, err := postgres.Open(dataset.Connection{URL: "postgres://"}); err == nil {
		t.Error("a demand for channel binding was ignored")
	}
}

func TestTLSAndPasswordFile(t *testing.T) {
	certificate, key := dialecttest.Certificate(t)
	rules := filepath.Join(filepath.Dir(key), "pg_hba.conf")
	passwords := filepath.Join(t.TempDir(), "pgpass")
	err := errors.Join(
		os.WriteFile(
			rules,
			[]byte("host all postgres 127.0.0.1/32 trust\nhostssl all app 127.0.0.1/32 scram-sha-256\n"),
			0o644,
		),
		os.WriteFile(passwords, []byte("127.0.0.1:*:*:app:s3cret\n"), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	db := dialecttest.Start(
		t,
		dialecttest.Postgres,
		"--ssl=on",
		"--ssl_cert_file="+certificate,
		"--ssl_key_file="+key,
		"--hba_file="+rules,
	).New(
		t,
	)
	db.Exec("CREATE ROLE app LOGIN PASSWORD 's3cret'")
	t.Setenv("PGPASSFILE", passwords)
	app := "postgres://app@" + db.Addr() + "/" + db.Name
	for _, options := range []string{"", "?sslmode=allow", "?sslmode=verify-full&sslrootcert=" + certificate} {
		dialecttest.WantRows(
			t,
			dialecttest.Open(
				t,
				postgres.Open,
				app+options,
			).Query(
				"SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
			),
			"true",
		)
	}
}
