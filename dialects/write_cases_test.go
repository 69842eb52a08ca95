package dialects_test

import (
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestAppending(t *testing.T) {
	noKey := reconcile.Pair{Write: &reconcile.WriteOptions{NoKey: true}}
	byK := reconcile.Pair{Key: []string{"k"}}
	runWriteCases(t, []writeCase{
		{
			name:   "only what is missing",
			source: table{columns: id + "v int", rows: "(1,1),(3,3)"},
			target: table{rows: "(2,2),(3,4)"},
			want:   "drift: 1 inserted",
			holds:  "1|1 2|2 3|4",
		},
		{
			name:   "repaired",
			source: table{columns: id + "v int", rows: "(0,1),(1,NULL)"},
			want:   "repaired: 2 inserted",
			holds:  "0|1 1|NULL",
		},
		{
			name:   "a repeated key",
			source: table{columns: "k int, v char(1)", rows: "(3,'p'),(3,'p'),(3,'p'),(4,'q')"},
			target: table{rows: "(3,'p')"},
			pair:   byK,
			want:   "drift: 1 inserted, 2 rejected",
			holds:  "3|p 4|q",
			reason: "[3]: the key is repeated",
		},
		{
			name:   "a NULL in the key",
			source: table{columns: "k int, j int, unique (k, j)", rows: "(1,NULL),(2,NULL)"},
			target: table{rows: "(1,NULL)"},
			pair:   reconcile.Pair{Key: []string{"k", "j"}},
			want:   "repaired: 1 inserted",
			holds:  "1|NULL 2|NULL",
		},
		{
			name:   "no key",
			source: table{columns: "v int", rows: "(5),(5),(7),(7),(7)"},
			target: table{rows: "(8),(8),(7)"},
			pair:   noKey,
			want:   "drift: 4 inserted",
			holds:  "5 5 7 7 7 8 8",
		},
		{
			name:   "no key, and room for one copy",
			source: table{columns: "v int", rows: "(5),(5),(5)"},
			target: table{columns: "v int unique"},
			pair:   noKey,
			want:   "drift: 1 inserted, 2 rejected",
			holds:  "5",
		},
		{name: "no key and no leave", source: table{columns: "v int", rows: "(5)"}, want: "error: WriteOptions.NoKey"},
		{name: "if_exists fail", source: table{columns: id + "v int", rows: "(1,1)"},
			pair: reconcile.Pair{Write: &reconcile.WriteOptions{FailIfExists: true}}, want: "error: already exists"},
		{
			name:   "a column that only the source has",
			source: table{columns: id + "v int", rows: "(1,1)"},
			target: table{columns: "id int primary key"},
			want:   "drift",
		},
		{
			name:   "an ignored column",
			source: table{columns: id + "v int", rows: "(1,1)"},
			target: table{columns: id + "v int default 7"},
			pair:   reconcile.Pair{Ignore: []string{"v"}},
			want:   "repaired: 1 inserted",
			holds:  "1|7",
		},
		{name: "an ignored column that is required", source: table{columns: id + "v int not null", rows: "(1,1)"},
			pair: reconcile.Pair{Ignore: []string{"v"}}, want: `error: requires a value for "v"`},
		{
			name:   "NULL beats a default",
			source: table{columns: id + "v int default 7", rows: "(1,NULL)"},
			want:   "repaired: 1 inserted",
			holds:  "1|NULL",
		},
		{
			name:   "a generated column",
			source: table{columns: id + "v int, w int", rows: "(1,2,4)"},
			target: table{
				columns: id + "v int, w int generated always as (v * 2) stored",
			},
			want:  "repaired: 1 inserted",
			holds: "1|2|4",
		},
		{
			name:   "id 0 is not numbered",
			source: table{columns: id + "v int", rows: "(0,1),(5,2)"},
			target: table{
				on:      my,
				columns: "id int auto_increment primary key, v int",
			},
			want:  "repaired: 2 inserted",
			holds: "0|1 5|2",
		},
	})
}

func TestRejections(t *testing.T) {
	cent, _ := value.ParseTolerance("0.01")
	words := table{columns: id + "v varchar(9)", rows: "(1,'ab'),(2,'AB'),(3,'wxyz')"}
	fine := table{columns: id + "v numeric(12,4)", rows: "(1,1.2345),(2,1.5)"}
	coarse := table{on: servers, columns: id + "v numeric(10,2)"}
	const another = "would store another value"
	runWriteCases(t, []writeCase{
		{
			name:   "case-blind and short",
			source: words,
			target: table{on: my, columns: id + "v varchar(3) collate utf8mb4_general_ci unique"},
			want:   "drift: 1 inserted, 2 rejected",
			holds:  "1|ab",
			reason: `[3]: column "v": the value is too long for varchar(3)`,
		},
		{name: "a case-blind index", source: words, unforeseen: true,
			target: table{on: pg, columns: id + "v varchar(3)", after: "CREATE UNIQUE INDEX ON {t} (lower(v))"},
			want:   "drift: 1 inserted, 2 rejected", holds: "1|ab", reason: "[2]: duplicate key"},
		{
			name:   "a table that would replace",
			source: words,
			target: table{on: lite, columns: id + "v text collate nocase unique on conflict replace", rows: "(9,'Ab')"},
			want:   "drift: 1 inserted, 2 rejected",
			holds:  "3|wxyz 9|Ab",
			reason: "[2]: duplicate value",
		},
		{
			name:   "rounding",
			source: fine,
			target: coarse,
			want:   "drift: 1 inserted, 1 rejected",
			holds:  "2|1.50",
			reason: another,
		},
		{
			name:   "rounding within a tolerance",
			source: fine,
			target: coarse,
			pair:   reconcile.Pair{Rules: []reconcile.Rule{{Column: "v", Tolerance: cent}}},
			want:   "repaired: 2 inserted",
			holds:  "1|1.23 2|1.50",
		},
		{
			name:   "microseconds",
			source: table{columns: id + "v datetime(6)", rows: "(1,'2024-01-01 10:00:00.000001')"},
			target: table{on: my, columns: id + "v datetime"},
			want:   "drift: 1 rejected",
			reason: another,
		},
		{
			name:   "trim excuses no lost space",
			source: table{columns: id + "v varchar(9)", rows: "(1,'ab '),(2,'abc  ')"},
			target: table{on: servers, columns: id + "v char(3)"},
			pair: reconcile.Pair{
				Rules: []reconcile.Rule{{Column: "v", Trim: true}},
			},
			want:   "drift: 2 rejected",
			reason: another,
		},
		{
			name:   "range and NULL",
			source: table{columns: id + "v bigint", rows: "(1,32768),(2,NULL),(3,-32768)"},
			target: table{on: servers, columns: id + "v smallint not null"},
			want:   "drift: 1 inserted, 2 rejected",
			holds:  "3|-32768",
			reason: "out of range",
		},
		{
			name:   "a character set",
			source: table{columns: id + "v text", rows: "(1,'€'),(2,'日')"},
			target: table{on: my, columns: id + "v text character set latin1"},
			want:   "drift: 1 inserted, 1 rejected",
			holds:  "1|€",
			reason: "latin1",
		},
		{
			name:   "an enum's letter case",
			source: words,
			target: table{on: my, columns: id + "v enum('ab','it''s')"},
			want:   "drift: 1 inserted, 2 rejected",
			holds:  "1|ab",
		},
		{
			name:   "a code in a number column",
			source: table{columns: id + "v text", rows: "(1,'007'),(2,'7')"},
			target: table{columns: id + "v integer"},
			want:   "drift: 1 inserted, 1 rejected",
			holds:  "2|7",
		},
		{
			name:       "a check",
			source:     table{columns: id + "v int", rows: "(1,1),(2,-1),(3,3),(4,4),(5,-1),(6,-1),(7,7),(8,8),(9,9)"},
			unforeseen: true,
			target: table{
				columns: id + "v int check (v > 0)",
			},
			want:  "drift: 6 inserted, 3 rejected",
			holds: "1|1 3|3 4|4 7|7 8|8 9|9",
		},
		{
			name:   "a check that is foreseen",
			source: table{columns: id + "n int, v varchar(9)", rows: "(1,1,'a'),(2,5,'a'),(3,NULL,'a'),(4,2,'it''s')"},
			target: table{
				on:      servers,
				columns: id + "n int, v varchar(9)",
				after:   "ALTER TABLE {t} ADD CONSTRAINT short_{t} CHECK (n <= length(v) AND v <> 'b')",
			},
			want:   "drift: 3 inserted, 1 rejected",
			holds:  "1|1|a 3|NULL|a 4|2|it's",
			reason: `[2]: it violates the check constraint "short_`,
		},
		{
			name:       "a generated column that disagrees",
			source:     table{columns: id + "v int, w int", rows: "(1,2,5),(2,2,4)"},
			unforeseen: true,
			target: table{
				columns: id + "v int, w int generated always as (v * 2) stored",
			},
			want:   "drift: 1 inserted, 1 rejected",
			holds:  "2|2|4",
			reason: another,
		},
		{
			name:       "a trigger that alters",
			source:     words,
			unforeseen: true,
			pair:       reconcile.Pair{Rules: []reconcile.Rule{{Column: "v", IgnoreCase: true}}},
			target: table{
				on:    my,
				after: "CREATE TRIGGER {t} BEFORE INSERT ON {t} FOR EACH ROW SET NEW.v = UPPER(NEW.v)",
			},
			want:   "drift: 1 inserted, 2 rejected",
			holds:  "2|AB",
			reason: another,
		},
		{
			name:       "a trigger that alters rows without a key",
			source:     table{columns: "v text", rows: "('a'),('a'),('A'),('A')"},
			unforeseen: true,
			target: table{
				on:    lite,
				after: "CREATE TRIGGER {t}_up AFTER INSERT ON {t} BEGIN UPDATE {t} SET v = upper(v); END",
			},
			pair: reconcile.Pair{
				Write: &reconcile.WriteOptions{NoKey: true},
			},
			want:   "drift: 2 inserted, 2 rejected",
			holds:  "A A",
			reason: another,
		},
		{
			name:       "a trigger that drops or raises",
			source:     words,
			unforeseen: true,
			want:       "drift: 1 inserted, 2 rejected",
			holds:      "3|wxyz",
			reason:     "[2]: no",
			target: table{
				on: pg,
				after: `CREATE FUNCTION {t}() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
				IF NEW.id = 1 THEN RETURN NULL;
				ELSIF NEW.id = 2 THEN RAISE 'no'; END IF; RETURN NEW; END$$;
				CREATE TRIGGER {t} BEFORE INSERT ON {t} FOR EACH ROW EXECUTE FUNCTION {t}()`,
			},
		},
		{
			name:       "a deferred foreign key",
			source:     table{columns: id + "v int", rows: "(1,1),(2,9)"},
			unforeseen: true,
			want:       "drift: 1 inserted, 1 rejected",
			holds:      "1|1",
			target: table{
				on:      append(pg[:1:1], lite...),
				columns: id + "v int",
				after: `DROP TABLE {t};
				CREATE TABLE {t} (id int primary key, v int references {t} deferrable initially deferred)`,
			},
		},
		{
			name:   "MyISAM",
			source: words,
			target: table{
				on:      my,
				columns: id + "v varchar(3) collate utf8mb4_general_ci unique",
				after:   "ALTER TABLE {t} ENGINE = MyISAM",
			},
			want:  "drift: 1 inserted, 2 rejected",
			holds: "1|ab",
		},
		{
			name:   "MyISAM with no proof",
			source: fine,
			target: table{on: my, columns: id + "v float(5,2)", after: "ALTER TABLE {t} ENGINE = MyISAM"},
			want:   "error: cannot roll back",
		},
		{
			name:       "a masked value",
			source:     table{columns: id + "v varchar(9)", rows: "(1,'secret')"},
			target:     table{columns: id + "v varchar(9) check (v <> 'secret')"},
			unforeseen: true,
			pair: reconcile.Pair{
				Rules: []reconcile.Rule{{Column: "*", Mask: true}},
			},
			want:   "drift: 1 rejected",
			reason: "[***]: the target refused the row with error",
		},
	})
}

func TestUpdatingAndDeleting(t *testing.T) {
	byK := reconcile.Pair{Key: []string{"k"}}
	const tree = `DROP TABLE {t};
		CREATE TABLE {t} (id int primary key, up int, foreign key (up) references {t} (id) on delete cascade);
		INSERT INTO {t} VALUES `
	runWriteCases(t, []writeCase{
		{
			name:   "all three",
			source: table{columns: id + "v int, w int", rows: "(1,1,1),(2,2,2),(3,3,3),(5,NULL,5)"},
			target: table{rows: "(2,0,2),(3,3,NULL),(4,4,4),(5,5,5)"},
			mirror: true,
			want:   "repaired: 1 inserted, 3 updated, 1 deleted",
			holds:  "1|1|1 2|2|2 3|3|3 5|NULL|5",
		},
		{
			name:   "ignored columns come back",
			source: table{columns: id + "v int, w int", rows: "(1,1,1)"},
			target: table{rows: "(1,2,8),(2,2,9)"},
			pair: reconcile.Pair{
				Ignore: []string{"w"},
			},
			mirror: true,
			want:   "repaired: 1 updated, 1 deleted",
			holds:  "1|1|8",
		},
		{
			name:   "a stamp stays",
			source: table{columns: id + "v int, at datetime", rows: "(1,1,'2020-01-01')"},
			mirror: true,
			want:   "repaired: 1 updated",
			holds:  "1|1|2020-01-01 00:00:00",
			target: table{
				on:      my,
				columns: id + "v int, at datetime on update current_timestamp",
				rows:    "(1,2,'2020-01-01')",
			},
		},
		{
			name:   "a case-blind key",
			source: table{columns: "k varchar(3), v int", rows: "('ab',1),('c',1)"},
			pair:   byK,
			mirror: true,
			want:   "repaired: 1 updated, 2 deleted",
			holds:  "ab|1 c|1",
			target: table{
				on:      my,
				columns: "k varchar(3) collate utf8mb4_general_ci, v int, index (k)",
				rows:    "('ab',1),('AB',1),('ab ',1),('c',2)",
			},
		},
		{
			name:   "a case-blind key in SQLite",
			source: table{columns: "k text collate nocase", rows: "('ab')"},
			target: table{on: lite, rows: "('ab'),('AB')"},
			pair:   byK,
			mirror: true,
			want:   "repaired: 1 deleted",
			holds:  "ab",
		},
		{
			name:   "a line break in a key",
			source: table{columns: "k varchar(9) primary key"},
			target: table{on: my, rows: `('a\r\nb')`},
			mirror: true,
			want:   "repaired: 1 deleted",
		},
		{
			name:   "a repeated key",
			source: table{columns: "k int, v int", rows: "(1,1)"},
			target: table{rows: "(1,1),(1,1),(2,2)"},
			pair:   byK,
			mirror: true,
			want:   "drift: 1 deleted, 1 rejected",
			holds:  "1|1 1|1",
		},
		{
			name:       "a unique value that moves",
			source:     table{columns: id + "v int unique", rows: "(1,7),(2,8),(3,9)"},
			target:     table{rows: "(2,7),(3,8),(4,9)"},
			mirror:     true,
			unforeseen: true,
			want:       "repaired: 1 inserted, 2 updated, 1 deleted",
			holds:      "1|7 2|8 3|9",
		},
		{
			name:   "unique values that rotate under a deferrable constraint",
			source: table{columns: id + "v int, w int", rows: "(1,2,0),(2,3,1),(3,1,0)"},
			target: table{on: pg, columns: id + "v int unique deferrable, w int", rows: "(1,1,0),(2,2,0),(3,3,0)"},
			mirror: true,
			want:   "repaired: 3 updated",
			holds:  "1|2|0 2|3|1 3|1|0",
		},
		{name: "an update that a check refuses", source: table{columns: id + "v int, w int", rows: "(1,-1,1),(2,2,2)"},
			target: table{on: servers, columns: id + "v int check (v > 0), w int", rows: "(1,1,1),(2,2,0)"},
			mirror: true, want: "drift: 1 updated, 1 rejected", holds: "1|1|1 2|2|2"},
		{
			name:   "an update to a parent that is not there",
			source: table{columns: id + "up int", rows: "(1,9),(2,1)"},
			target: table{
				after: `DROP TABLE {t}; CREATE TABLE {t}_up (id int primary key); INSERT INTO {t}_up VALUES (1);
				CREATE TABLE {t} (id int primary key, up int, foreign key (up) references {t}_up (id));
				INSERT INTO {t} VALUES (1,1),(2,NULL)`,
			},
			mirror: true,
			want:   "drift: 1 updated, 1 rejected",
			holds:  "1|1 2|1",
		},
		{name: "an enum's error value comes back", source: table{columns: id + "v enum('a')", rows: "(1,'a')"},
			target: table{on: my, after: "INSERT IGNORE INTO {t} VALUES (1,'x'),(2,'y')"},
			mirror: true, want: "repaired: 1 updated, 1 deleted", holds: "1|a"},
		{
			name:   "a unique value that a delete frees",
			source: table{columns: id + "v int unique", rows: "(1,7)"},
			target: table{rows: "(2,7)"},
			mirror: true,
			want:   "repaired: 1 inserted, 1 deleted",
			holds:  "1|7",
		},
		{
			name:   "a unique value that no update or delete frees",
			source: table{columns: id + "v int, w int", rows: "(1,7,0),(2,7,1),(3,8,0),(4,8,0)"},
			target: table{columns: id + "v int unique, w int", rows: "(2,7,0),(5,8,0)"},
			mirror: true,
			want:   "drift: 1 inserted, 1 updated, 1 deleted, 2 rejected",
			holds:  "2|7|1 3|8|0",
		},
		{
			name:   "updates to unique values that are taken",
			source: table{columns: id + "v int", rows: "(1,1),(2,1),(3,9),(4,9),(5,NULL)"},
			target: table{columns: id + "v int unique", rows: "(1,1),(2,2),(3,3),(4,4),(5,5)"},
			mirror: true,
			want:   "drift: 2 updated, 2 rejected",
			holds:  "1|1 2|2 3|9 4|4 5|NULL",
		},
		{name: "an empty source", source: table{columns: id + "v int"}, target: table{rows: "(1,1),(2,2)"},
			pair: reconcile.Pair{Write: &reconcile.WriteOptions{Delete: true, UndoDir: t.TempDir()}},
			want: "error: 2 of the target's 2 rows would be deleted, and max_deletes is 10%", holds: "1|1 2|2"},
		{
			name:   "a tree",
			source: table{columns: id + "up int", rows: "(1,2),(2,3),(3,4),(4,4)"},
			mirror: true,
			target: table{
				after: tree + "(5,NULL),(6,5),(7,6),(8,8)",
			},
			want:  "repaired: 4 inserted, 4 deleted",
			holds: "1|2 2|3 3|4 4|4",
		},
		{
			name:       "a row with a child",
			source:     table{columns: id + "up int", rows: "(2,1)"},
			mirror:     true,
			unforeseen: true,
			target: table{
				after: tree + "(1,NULL),(2,1),(3,1)",
			},
			want:   "drift: 1 deleted, 1 rejected",
			holds:  "1|NULL 2|1",
			reason: "refer to it",
		},
		{
			name:   "MyISAM",
			source: table{columns: id + "v int", rows: "(1,1),(2,2)"},
			mirror: true,
			want:   "repaired: 1 inserted, 1 updated, 1 deleted",
			holds:  "1|1 2|2",
			target: table{on: my, rows: "(2,0),(3,3)", after: "ALTER TABLE {t} ENGINE = MyISAM"},
		},
	})
}
