package dialects_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/compose"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// withConstant returns the union of some tables, each with its value for the column c.
func withConstant(target reconcile.Input, tables []reconcile.Input, values ...string) reconcile.Input {
	shards := make([]compose.Shard, len(tables))
	for i, table := range tables {
		shards[i] = compose.Shard{Dataset: table.Dataset, Name: values[i], Set: map[string]*string{"c": &values[i]}}
	}
	return reconcile.Input{Dataset: compose.Union("union", shards, compose.Target{Dataset: target.Dataset})}
}

func deletingAll(t *testing.T) *reconcile.WriteOptions {
	return &reconcile.WriteOptions{
		Update: true, Delete: true, MaxDeletes: &reconcile.DeleteLimit{Percent: 100}, UndoDir: t.TempDir(),
	}
}

// The target has the source's row 1, lacks its row 2, has an extra row 3 in another spelling, and another's row 4.
func TestAConstantInTheKeySelectsItsOwnRows(t *testing.T) {
	t.Parallel()
	const id, otherID = "123e4567-e89b-12d3-a456-426614174000", "223e4567-e89b-12d3-a456-426614174000"
	binary := func(id string) string { return "X'" + strings.ReplaceAll(id, "-", "") + "'" }
	all, postgres := dialecttest.Engines, []dialecttest.Engine{dialecttest.Postgres}
	sqlite := []dialecttest.Engine{dialecttest.SQLite}
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	cases := []struct {
		engines                               []dialecttest.Engine
		declared, constant, own, alike, other string
		zone                                  *time.Location
	}{
		{all, "boolean", "true", "true", "true", "false", nil},
		{all, "int", "01", "1", "1", "10", nil},
		{all, "decimal(5,2)", "1.5", "1.50", "1.5", "15", nil},
		{all, "date", "2020-01-02", "'2020-01-02'", "'2020-01-02'", "'2020-01-03'", nil},
		{
			slices.Concat(postgres, sqlite), "timestamp", "2020-01-02T10:00:00",
			"'2020-01-02 10:00:00'", "'2020-01-02T10:00:00'", "'2020-01-02 11:00:00'", nil,
		},
		{
			slices.Concat(postgres, sqlite), "timestamp", "2020-06-01 12:00:00",
			"'2020-06-01 12:00:00'", "'2020-06-01 12:00:00'", "'2020-06-01 14:00:00'", berlin,
		},
		{
			dialecttest.MySQLs, "datetime", "2020-06-01",
			"'2020-06-01 00:00:00'", "'2020-06-01'", "'2020-06-01 02:00:00'", berlin,
		},
		{
			slices.Concat(postgres, sqlite), "uuid", id,
			"'" + id + "'", "'" + strings.ToUpper(id) + "'", "'" + otherID + "'", nil,
		},
		{sqlite, "boolean", "1", "1", "'true'", "0", nil},
		{dialecttest.MySQLs, "bit(4)", "1", "1", "1", "2", nil},
		{dialecttest.MySQLs, "bit(1)", "true", "1", "1", "0", nil},
		{dialecttest.MySQLs, "binary(16)", id, binary(id), binary(id), binary(otherID), nil},
	}
	dialecttest.Each(t, all, func(t *testing.T, db *dialecttest.DB) {
		db.Exec("create table s (id int primary key); insert into s values (1), (2)")
		for _, c := range cases {
			if !slices.Contains(c.engines, db.Engine) {
				continue
			}
			name := newName()
			db.Exec(fmt.Sprintf("create table %s (c %s not null, id int not null, primary key (c, id))",
				name, c.declared),
				fmt.Sprintf("insert into %s values (%s, 1), (%s, 3), (%s, 4)", name, c.own, c.alike, c.other))
			pool := connect(t, reconcile.Connection{URL: db.URL, Zone: c.zone})
			target := reconcile.Input{Dataset: pool.Table("", name)}
			source := withConstant(target, []reconcile.Input{{Dataset: pool.Table("", "s")}}, c.constant)
			result := run(t, reconcile.Pair{Source: source, Target: target, Write: deletingAll(t)}, reconcile.Tuning{})
			own := db.Rows("select id from " + name + " where c = " + c.own + " order by 1")
			left := db.Rows("select id from " + name + " order by 1")
			if result.Status != reconcile.StatusRepaired || fmt.Sprint(own, left) != "[1 2] [1 2 4]" {
				t.Errorf("%s = %s: %s %s %v, leaving %v of %v", c.declared, c.constant, result.Status, result.Error,
					result.RejectionGroups, own, left)
			}
		}
	})
}

// No condition on such a column is exact outside UTC, so the sources are read whole.
func TestAConstantOutsideTheKeyMayBeAMySQLTimestamp(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.MySQLs, func(t *testing.T, db *dialecttest.DB) {
		db.Exec("create table a (id int primary key); insert into a values (1); create table b like a",
			"insert into b values (2); create table t (id int primary key, c timestamp null)",
			"set time_zone = '+00:00'; insert into t values (1, '2020-01-02'), (2, '2020-01-03')")
		for _, zone := range []*time.Location{time.UTC, time.FixedZone("+02:00", 2*60*60)} {
			pool := connect(t, reconcile.Connection{URL: db.URL, Zone: zone})
			target := reconcile.Input{Dataset: pool.Table("", "t")}
			tables := []reconcile.Input{{Dataset: pool.Table("", "a")}, {Dataset: pool.Table("", "b")}}
			source := withConstant(target, tables, "2020-01-02T00:00:00Z", "2020-01-03T00:00:00Z")
			result := run(t, reconcile.Pair{Source: source, Target: target}, reconcile.Tuning{})
			if result.Status != reconcile.StatusEqual {
				t.Errorf("in %s: %s %s", zone, result.Status, result.Error)
			}
		}
	})
}

// changedAfterScan is a table that can only be read whole, and changes once it has been.
type changedAfterScan struct {
	reconcile.Dataset
	change func()
}

func (d changedAfterScan) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	defer d.change()
	return d.Dataset.Scan(ctx, sel, sink)
}

func TestMinRowsHoldsForASourceThatIsEmptiedWhileRowsSettle(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, target *dialecttest.DB) {
		source := dialecttest.New(t, target.Engine)
		const create = "create table t (id int primary key, v int); "
		source.Exec(create + "insert into t values (1, 1), (2, 2)")
		target.Exec(create + "insert into t values (1, 1), (2, 0)")
		empty := sync.OnceFunc(func() { source.Exec("delete from t") })
		emptied := changedAfterScan{input(t, source.URL, "t").Dataset, empty}
		result := run(t, reconcile.Pair{
			Source: reconcile.Input{Dataset: emptied}, Target: input(t, target.URL, "t"),
			MinRows: 2, Settle: time.Millisecond, Write: deletingAll(t),
		}, reconcile.Tuning{})
		if left := target.Rows("select id from t"); len(left) != 2 || !strings.Contains(result.Error, "too few rows") {
			t.Errorf("%s %s, leaving %v", result.Status, result.Error, left)
		}
	})
}
