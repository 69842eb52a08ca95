package mysql_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/mysql"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestValuesIgnoreTheServersSettings(t *testing.T) {
	t.Parallel()
	db := dialecttest.Start(t, dialecttest.MariaDB).New(t)
	db.Exec(`CREATE TABLE t (a char(4), b timestamp NULL, c varchar(3));
		INSERT INTO t VALUES ('ab', '2024-01-15 10:00:00', ''), ('é', NULL, 'x');
		SET GLOBAL sql_mode = 'ORACLE,PAD_CHAR_TO_FULL_LENGTH,EMPTY_STRING_IS_NULL', GLOBAL time_zone = '+09:00',
			GLOBAL sql_select_limit = 1, GLOBAL tx_isolation = 'READ-UNCOMMITTED', GLOBAL autocommit = 0`)
	unfinished := db.SQL.MustBegin()
	t.Cleanup(func() { _ = unfinished.Rollback() })
	unfinished.MustExec("INSERT INTO t VALUES ('new', NULL, NULL)")
	dialecttest.WantRows(
		t,
		dialecttest.Open(t, mysql.Open, db.URL+"?parseTime=true").Table("", "t"),
		"ab|2024-01-15T10:00:00Z|",
		"é|NULL|x",
	)
}

func TestValuesThatTheProtocolWouldAlter(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.MySQLs, func(t *testing.T, db *dialecttest.DB) {
		db.Exec(
			`SET sql_mode = ''; CREATE TABLE t (a float, b bit(10), c decimal(6,2) zerofill, d date,
				e varchar(2) CHARSET cp1250, f bigint unsigned);
			INSERT INTO t VALUES (16777218, 5, 1.5, '0000-00-00', X'81', ~0), (0.1, 0, 0, '2024-00-00', X'9A', 0)`,
		)
		tables := dialecttest.Open(t, mysql.Open, db.URL)
		dialecttest.WantRows(
			t,
			tables.Table("", "t"),
			"0.1|0000000000|0.00|2024-00-00|š|0",
			`16777218|0000000101|1.50|0000-00-00|\x81|18446744073709551615`,
		)
		dialecttest.WantRows(t, tables.Query("SELECT a, b, e FROM t"), "0.1|0|š", `16777218|5|\x81`)

		nulling, err := mysql.Open(dataset.Connection{URL: db.URL, ZeroDatesNull: true})
		if err != nil {
			t.Fatal(err)
		}
		defer nulling.Close()
		dialecttest.WantRows(t, nulling.Query("SELECT d FROM t"), "2024-00-00", "NULL")
	})
}

func TestCatalogue(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.MySQLs, func(t *testing.T, db *dialecttest.DB) {
		db.Exec(
			`CREATE TABLE t (id smallint unsigned AUTO_INCREMENT, p decimal(8,2) DEFAULT 1, s varchar(7) NOT NULL,
				j json,
			m datetime(3) DEFAULT CURRENT_TIMESTAMP(3), g double AS (p * 2), UNIQUE a (s, id), PRIMARY KEY (id))`,
		)
		schema, err := dialecttest.Open(t, mysql.Open, db.URL).Table("", "t").Describe(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range []dataset.Column{
			{Name: "id", Type: value.Type{Kind: value.Number, IntegerBits: 16, Unsigned: true}, HasDefault: true},
			{Name: "p", Type: value.Type{Kind: value.Number, Precision: 8, Scale: 2}, Nullable: true, HasDefault: true},
			{Name: "s", Type: value.Type{Kind: value.Text, Length: 7}},
			{Name: "j", Type: value.Type{Kind: value.JSON}, Nullable: true},
			{Name: "m", Type: value.Type{Kind: value.Timestamp, Scale: 3}, Nullable: true, HasDefault: true},
			{Name: "g", Type: value.Type{Kind: value.Float}, Nullable: true, Generated: true},
		} {
			want.Type.Engine, want.Type.Native = "mysql", schema.Columns[i].Type.Native
			if schema.Columns[i] != want {
				t.Errorf("column = %#v, want %#v", schema.Columns[i], want)
			}
		}
		if got := fmt.Sprint(schema.Indexes); got != "[{[id] true true} {[s id] false true}]" {
			t.Errorf("indexes = %s", got)
		}
	})
}

func TestHiddenColumnIsAnError(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.MySQLs, func(t *testing.T, db *dialecttest.DB) {
		user := db.Name[max(len(db.Name)-32, 0):]
		db.Exec(fmt.Sprintf(`CREATE TABLE t (id int, hidden int); CREATE TABLE u (id int);
			CREATE USER %[1]s IDENTIFIED BY 'pw'; GRANT SELECT (id) ON t TO %[1]s`, user))
		t.Cleanup(func() { db.Exec("DROP USER " + user) })
		tables := dialecttest.Open(t, mysql.Open, db.As(user, "pw"))
		for _, name := range []string{"t", "u"} {
			if _, err := tables.Table(
				"",
				name,
			).Describe(
				t.Context(),
			); err == nil ||
				!strings.Contains(err.Error(), "may not read the whole table") {
				t.Errorf("%s: error = %v", name, err)
			}
		}
		dialecttest.WantRows(t, tables.Query("SELECT id FROM t"))
	})
}

func TestTLSIsUsedWhereOffered(t *testing.T) {
	t.Parallel()
	const cipher = "SELECT variable_value <> '' AS encrypted " +
		"FROM information_schema.session_status WHERE variable_name = 'Ssl_cipher'"
	certificate, key := dialecttest.Certificate(t)
	db := dialecttest.Start(t, dialecttest.MariaDB, "--ssl-cert="+certificate, "--ssl-key="+key).New(t)
	for options, want := range map[string]string{"": "1", "?tls=false": "0", "?ssl-ca=" + certificate: "1"} {
		dialecttest.WantRows(t, dialecttest.Open(t, mysql.Open, db.URL+options).Query(cipher), want)
	}
	stranger, _ := dialecttest.Certificate(t)
	for _, options := range []string{"?tls=true", "?ssl-ca=" + stranger} {
		if _, err := dialecttest.Open(
			t,
			mysql.Open,
			db.URL+options,
		).Tables(
			t.Context(),
			"",
		); err == nil ||
			!strings.Contains(err.Error(), "certificate") {
			t.Errorf("%s: error = %v", options, err)
		}
	}
}
