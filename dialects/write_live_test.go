package dialects_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// watched is a real table that lets a test act at some moments of a run.
type watched struct {
	*sqltable.Table
	// compared runs before the first write. around, if set, stands in for each transaction.
	compared func()
	around   func(transact func() error) error
	// begun, if set, runs first inside each transaction.
	begun func(dataset.Transaction) error
	// shared, if set, counts the transactions that share their lock.
	shared *atomic.Int64
}

func (w watched) Writer(ctx context.Context, intent dataset.WritePlan) (dataset.Writer, error) {
	if w.compared != nil {
		w.compared()
	}
	writer, err := w.Table.Writer(ctx, intent)
	return watchedWriter{writer, w}, err
}

type watchedWriter struct {
	dataset.Writer
	watch watched
}

func (w watchedWriter) Transact(
	ctx context.Context, locking dataset.Locking, work func(dataset.Transaction) error,
) error {
	transact := func() error {
		return w.Writer.Transact(ctx, locking, func(tx dataset.Transaction) error {
			if w.watch.begun != nil {
				if err := w.watch.begun(tx); err != nil {
					return err
				}
			}
			return work(tx)
		})
	}
	if locking.Shared && w.watch.shared != nil {
		w.watch.shared.Add(1)
	}
	if w.watch.around == nil {
		return transact()
	}
	return w.watch.around(transact)
}

func watch(pair reconcile.Pair, w watched) reconcile.Pair {
	w.Table = pair.Target.Dataset.(*sqltable.Table)
	pair.Target.Dataset = w
	return pair
}

func TestTheApplicationWritesBetweenCompareAndWrite(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		for _, columns := range []string{id + "v int", "id int, v int"} {
			from := table{columns: columns, rows: "(1,1),(2,2),(3,3),(4,4),(5,5),(6,6)"}.create(db)
			to := table{columns: columns, rows: "(5,0),(6,0),(7,7),(8,8),(9,9)"}.create(db)
			pair := pairOf(t, db, from, db, to, mirror(t))
			pair.Key = []string{"id"}
			result := run(t, watch(pair, watched{compared: func() {
				db.Exec(
					"INSERT INTO "+to+" VALUES (1,100),(4,4)",
					"DELETE FROM "+from+" WHERE id IN (2,6)",
					"UPDATE "+from+" SET v = 30 WHERE id = 3",
					"UPDATE "+to+" SET v = 100 WHERE id IN (5,7)",
					"INSERT INTO "+from+" VALUES (8,8)",
				)
			}}), reconcile.Tuning{})
			wantWritten(t, result, "drift: 1 inserted, 1 deleted, 4 rejected")
			if result.Writes.Gone != 1 || result.Writes.Skipped != 2 {
				t.Errorf("not every row is accounted for: %+v of %+v", result.Writes, result.Counts)
			}
			wantContents(t, db, to, "1|100 3|30 4|4 5|100 6|0 7|100 8|8")
			if info, err := os.Stat(result.Undo); result.Remaining != 4 || err != nil || info.Mode() != 0o600 {
				t.Errorf("%d remaining; the undo script: %v, %v", result.Remaining, info, err)
			}
		}
	})
}

func TestRacingAppendsDoubleNoRow(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		if db.Engine == dialecttest.Postgres {
			db = db.Bouncer(4)
		}
		from := table{columns: "id int", rows: ids(1, 300)}.create(db)
		for _, key := range [][]string{{"id"}, nil} {
			for _, index := range []string{"", "CREATE INDEX {t}_id ON {t} (id)"} {
				to := table{columns: "id int", after: index}.create(db)
				var compared, done sync.WaitGroup
				compared.Add(3)
				for range 3 {
					pair := pairOf(t, db, from, db, to, &reconcile.WriteOptions{NoKey: true})
					pair.Key = key
					done.Go(func() {
						result := run(t, watch(pair, watched{compared: func() { compared.Done(); compared.Wait() }}),
							reconcile.Tuning{})
						if result.Status != reconcile.StatusRepaired {
							t.Error(written(result))
						}
					})
				}
				done.Wait()
				wantContents(t, db, to, contents(db, from))
			}
		}
	})
}

func TestACommitThatGetsNoAnswerDoublesNoRow(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(file, []byte("v\n5\n5\n5\n6\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		source, err := dialects.OpenFile(reconcile.File{Path: file})
		if err != nil {
			t.Fatal(err)
		}
		to, lost := table{columns: "v int", rows: "(5)"}.create(db), reconcile.ErrTransient
		pair := reconcile.Pair{
			Source: reconcile.Input{Dataset: source},
			Target: input(t, db.URL, to),
			Write:  &reconcile.WriteOptions{NoKey: true},
		}
		wantWritten(t, run(t, watch(pair, watched{around: func(transact func() error) error {
			defer func() { lost = nil }()
			return errors.Join(transact(), lost)
		}}), reconcile.Tuning{}), "repaired: 3 inserted")
		wantContents(t, db, to, "5 5 5 6")
	})
}

func TestCancellingLetsTheBatchInHandCommit(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec(
		"CREATE TABLE s (id int primary key); CREATE TABLE t (LIKE s INCLUDING ALL)",
		"INSERT INTO s SELECT generate_series(1, 40000)",
	)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelFirst := func(transact func() error) error {
		cancel()
		return transact()
	}
	pair := watch(pairOf(t, db, "s", db, "t", &reconcile.WriteOptions{}), watched{around: cancelFirst})
	result := background(ctx, t, pair, reconcile.Tuning{})()
	rows := result.Writes.Inserted
	if !errors.Is(result.Err, context.Canceled) || rows == 0 || rows == 40000 || result.Counts.Missing != 40000 ||
		result.Remaining != 40000-rows {
		t.Errorf("%v, %+v, %+v, %d remaining", result.Err, result.Counts, result.Writes, result.Remaining)
	}
	wantContents(t, db, "(SELECT count(*) FROM t) n", fmt.Sprint(rows))
}

func TestManyRejectionsTakeFewRoundTrips(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		var rows []string
		for n := range 6000 {
			rows = append(rows, fmt.Sprintf("(%d,%d)", n, n%2*n))
		}
		from := table{columns: id + "up int", rows: strings.Join(rows, ",")}.create(db)
		parent := table{columns: "id int primary key", rows: "(0)"}.create(db)
		to := table{columns: id + "up int, foreign key (up) references " + parent + " (id)"}.create(db)
		result := run(t, pairOf(t, db, from, db, to, &reconcile.WriteOptions{}), reconcile.Tuning{})
		wantWritten(t, result, "drift: 3000 inserted, 3000 rejected")
		// This reason comes only from the statement that checks many rows at once.
		if len(result.Rejections) != 1000 || !strings.Contains(result.Rejections[999].Reason, "refers to no row of") {
			t.Errorf("%d listed:\n%s", len(result.Rejections), reasons(result))
		}
	})
}

func TestTimesAreWrittenInTheConnectionsZone(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	source, target := dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.MariaDB)
	from := table{
		columns: "at timestamptz primary key",
		rows:    "('2024-07-01 10:00Z'),('2024-10-27 00:30Z'),('2024-10-27 01:30Z')",
	}.create(source)
	to := table{columns: "at datetime primary key", rows: "('2020-01-01')"}.create(target)
	zoned := connect(t, reconcile.Connection{URL: target.URL, Zone: berlin}).Table("", to)
	result := run(t,
		reconcile.Pair{Source: input(t, source.URL, from), Target: reconcile.Input{Dataset: zoned}, Write: mirror(t)},
		reconcile.Tuning{})
	wantWritten(t, result, "drift: 2 inserted, 1 deleted, 1 rejected")
	wantContents(t, target, to, "2024-07-01 12:00:00 2024-10-27 02:30:00")
	undo(t, target, result)
	wantContents(t, target, to, "2020-01-01 00:00:00")
}

func TestSQLitesLocalTimesAreFoundInAnySpelling(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.SQLite)
	from := table{columns: "at timestamp primary key, v int", rows: "('2020-06-01 10:10:00', 1)"}.create(db)
	to := table{
		columns: "at timestamp primary key, v int",
		rows: "('2020-06-01T12:10', 0), ('2020-06-01T12:00:00', 0), ('2020-06-02', 0)," +
			"('2020-06-03 01:00:00.500', 0), ('2020-06-04 01:00:00+05:00', 0)",
	}.create(db)
	zoned := connect(t, reconcile.Connection{URL: db.URL, Zone: time.FixedZone("+02", 2*3600)}).Table("", to)
	result := run(t,
		reconcile.Pair{Source: input(t, db.URL, from), Target: reconcile.Input{Dataset: zoned}, Write: mirror(t)},
		reconcile.Tuning{})
	wantWritten(t, result, "repaired: 1 updated, 4 deleted")
	undo(t, db, result)
	if rows := db.Rows("SELECT count(*) FROM " + to + " WHERE v = 0"); rows[0] != "5" {
		t.Errorf("the undo has restored %s rows", rows[0])
	}
}

func TestOnlyAWriteCreatesAnSQLiteFile(t *testing.T) {
	t.Parallel()
	source, path := dialecttest.New(t, dialecttest.SQLite), filepath.Join(t.TempDir(), "new.db")
	from := table{columns: id + "v int"}.create(source)
	for _, dry := range []bool{true, false} {
		pair := reconcile.Pair{
			Source: input(t, source.URL, from),
			Target: input(t, "sqlite:"+path, "t"),
			Write:  &reconcile.WriteOptions{DryRun: dry},
		}
		result := run(t, pair, reconcile.Tuning{})
		_, err := os.Stat(path)
		if (err != nil) != dry || (result.Status == reconcile.StatusDrift) != dry || result.CreateTable == "" {
			t.Errorf("dry run %v: %s, %v", dry, written(result), err)
		}
	}
}

// A rate limit makes the batches small, so that all but the last are proved by digests.
func TestDenseAppendsMissNothingThatRowByRowWouldCatch(t *testing.T) {
	pairings := []pairing{{dialecttest.Postgres, dialecttest.Postgres}, {dialecttest.Postgres, dialecttest.MariaDB}}
	eachPairing(t, pairings, func(t *testing.T, source, target *dialecttest.DB) {
		alter := "CREATE TRIGGER {t} BEFORE INSERT ON {t} FOR EACH ROW SET NEW.v = IF(NEW.id = 4000, 0, NEW.v)"
		if target.Engine == dialecttest.Postgres {
			alter = `CREATE FUNCTION {t}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v = 0; RETURN NEW; END';
				CREATE TRIGGER {t} BEFORE INSERT ON {t} FOR EACH ROW WHEN (NEW.id = 4000) EXECUTE FUNCTION {t}()`
		}
		for _, c := range []struct{ index, inSource, inTarget, want, holds string }{
			{"INDEX", "", "", "repaired: 7000 inserted", "7000|7000"},
			{"UNIQUE INDEX", "UPDATE {t} SET v = 2 WHERE id = 4000", "", "repaired: 7000 inserted", "7000|7001"},
			{"UNIQUE INDEX", "DELETE FROM {t} WHERE id = 4000", "", "repaired: 6999 inserted", "6999|6999"},
			{"INDEX", "", "INSERT INTO {t} VALUES (4000, 5)", "drift: 6999 inserted, 1 rejected", "7000|7004"},
			{"UNIQUE INDEX", "", "INSERT INTO {t} VALUES (4000, 5)", "drift: 6999 inserted, 1 rejected", "7000|7004"},
			{"INDEX", "", alter, "drift: 6999 inserted, 1 rejected", "6999|6999"},
			{"UNIQUE INDEX", "", alter, "drift: 6999 inserted, 1 rejected", "6999|6999"},
		} {
			from := table{
				columns: id + "v int",
				after:   "INSERT INTO {t} SELECT generate_series(1, 7000), 1",
			}.create(source)
			// With a unique key, PostgreSQL's batches overlap.
			to := table{
				columns: "id int not null, v int",
				after:   "CREATE " + c.index + " {t}_id ON {t} (id)",
			}.create(target)
			pair := watch(pairOf(t, source, from, target, to, &reconcile.WriteOptions{}), watched{compared: func() {
				source.Exec(strings.ReplaceAll(cmp.Or(c.inSource, "SELECT 1"), "{t}", from))
				target.Exec(strings.ReplaceAll(cmp.Or(c.inTarget, "SELECT 1"), "{t}", to))
			}})
			pair.Source.Dataset = splitWithWatched{pair.Source.Dataset.(*sqltable.Table)}
			result := run(t, pair, reconcile.Tuning{MaxRowsPerSecond: 30_000})
			wantWritten(t, result, c.want)
			if result.Strategy != reconcile.Ranges {
				t.Fatalf("read by %s", result.Strategy)
			}
			wantContents(t, target, "(SELECT count(*), sum(v) FROM "+to+") n", c.holds)
		}
	})
}

func TestRacingFillsDoubleNoRow(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres).Bouncer(6)
	from := table{columns: id + "v int", after: "INSERT INTO {t} SELECT generate_series(1, 9000), 1"}.create(db)
	const routed = `CREATE TABLE {t}_child () INHERITS ({t}); CREATE INDEX ON {t}_child (id);
		CREATE FUNCTION {t}() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN INSERT INTO {t}_child VALUES (NEW.*); RETURN NULL; END';
		CREATE TRIGGER {t} BEFORE INSERT ON {t} FOR EACH ROW EXECUTE FUNCTION {t}()`
	for _, c := range []struct {
		table
		shares bool
	}{
		{table{columns: "id serial primary key, v int"}, true},
		{table{columns: "id serial, v int", after: "CREATE INDEX ON {t} (id)"}, false},
		{table{columns: "id serial primary key, v int", after: routed}, false},
	} {
		to := c.create(db)
		var compared, done sync.WaitGroup
		var shared, inserted atomic.Int64
		compared.Add(2)
		for range 2 {
			pair := watch(pairOf(t, db, from, db, to, &reconcile.WriteOptions{}),
				watched{shared: &shared, compared: func() { compared.Done(); compared.Wait() }})
			pair.Source.Dataset = splitWithWatched{pair.Source.Dataset.(*sqltable.Table)}
			done.Go(func() {
				result := run(t, pair, reconcile.Tuning{MaxRowsPerSecond: 30_000})
				inserted.Add(result.Writes.Inserted)
				if result.Status != reconcile.StatusRepaired {
					t.Error(written(result))
				}
			})
		}
		done.Wait()
		if inserted.Load() != 9000 || c.shares != (shared.Load() > 0) {
			t.Errorf("%s: %d rows inserted, in %d shared transactions", c.columns, inserted.Load(), shared.Load())
		}
		db.Exec("INSERT INTO " + to + " (v) VALUES (0)")
		wantContents(t, db, "(SELECT count(*), max(id) FROM "+to+") n", "9001|9001")
	}
}

// splitWithWatched is a source that sees through a watched target.
type splitWithWatched struct{ *sqltable.Table }

func (s splitWithWatched) Chunk(
	ctx context.Context,
	sel reconcile.Selection,
	peer reconcile.Dataset,
	peerSel reconcile.Selection,
) (dataset.Chunking, error) {
	return s.Table.Chunk(ctx, sel, peer.(watched).Table, peerSel)
}

func TestAScriptSparesRowsThatHaveSinceChanged(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		from := table{columns: id + "v varchar(9)", rows: "(1,'new'),(2,'new')"}.create(db)
		to := table{columns: id + "v varchar(9)", rows: "(1,'old'),(2,'old'),(3,'old'),(4,NULL)"}.create(db)
		var text strings.Builder
		options := mirror(t)
		options.Script = &text
		wantWritten(t, run(t, pairOf(t, db, from, db, to, options), reconcile.Tuning{}), "drift: 2 updated, 2 deleted")
		db.Exec("UPDATE " + to + " SET v = 'OLD' WHERE id IN (1, 3)")
		db.Apply(text.String())
		wantContents(t, db, to, "1|OLD 2|new 3|OLD")
	})
}
