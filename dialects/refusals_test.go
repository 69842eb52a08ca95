package dialects_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// reader makes an account with some grants, in which {u} stands for it, and returns its URL.
func reader(t *testing.T, db *dialecttest.DB, grants string) string {
	user := db.Name + newName()
	create, drop := "CREATE USER {u}@'%' IDENTIFIED BY 'pw'", "DROP USER {u}@'%'"
	if db.Engine == dialecttest.Postgres {
		create, drop = "CREATE USER {u} PASSWORD 'pw'", "DROP OWNED BY {u}; DROP USER {u}"
	}
	db.Exec(strings.ReplaceAll(create+"; "+grants, "{u}", user))
	t.Cleanup(func() { db.Exec(strings.ReplaceAll(drop, "{u}", user)) })
	return db.As(user, "pw")
}

func TestPrivileges(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		loadDrifted(db)
		const both = "GRANT SELECT ON s TO {u}; GRANT SELECT ON t TO {u}"
		enough := reader(t, db, both)
		lacking := []string{
			reader(t, db, "GRANT SELECT ON s TO {u}"),
			reader(t, db, "GRANT INSERT ON t TO {u}"),
			reader(t, db, "GRANT SELECT (id) ON t TO {u}"),
		}
		for _, strategy := range strategies {
			pair := driftedPair(t, enough, enough)
			pair.Strategy = strategy
			wantDrifted(t, run(t, pair, reconcile.Tuning{}))
			for _, url := range lacking {
				pair.Target, pair.Write = input(t, url, "t"), &reconcile.WriteOptions{}
				wantRefusal(t, db, run(t, pair, reconcile.Tuning{}), "target")
			}
		}
	})
}

func TestRowsHiddenByRowSecurity(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	loadDrifted(db)
	url := reader(t, db, "GRANT ALL ON t TO {u}; ALTER TABLE t ENABLE ROW LEVEL SECURITY; "+
		"CREATE POLICY few ON t USING (id < 10) WITH CHECK (true)")
	for _, strategy := range strategies {
		pair := driftedPair(t, db.URL, url)
		pair.Strategy, pair.Write = strategy, &reconcile.WriteOptions{}
		wantRefusal(t, db, run(t, pair, reconcile.Tuning{}), "security")
	}
}

func TestUsersSQLOnlyReads(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		loadDrifted(db)
		filters := []string{
			"1=1; DELETE FROM t",
			"1=1); DELETE FROM t; SELECT (1",
			"1=1); COMMIT; DELETE FROM t; --",
			"id < 5) OR (1=1",
		}
		queries := []string{
			"DELETE FROM t",
			"DELETE FROM t RETURNING *",
			"TRUNCATE t",
			"SELECT * FROM s; DELETE FROM t",
			"SELECT * FROM s) q; COMMIT; DELETE FROM t; SELECT * FROM (SELECT * FROM s",
			"WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
		}
		if db.Engine != dialecttest.SQLite {
			body := "DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END"
			if db.Engine == dialecttest.Postgres {
				body = "LANGUAGE sql AS 'DELETE FROM t; SELECT 1'"
			}
			db.Exec("CREATE FUNCTION wipe() RETURNS int " + body)
			filters, queries = append(filters, "wipe() = 1"), append(queries, "SELECT * FROM s WHERE wipe() = 1")
		}
		refused := func(sql string, source reconcile.Input) {
			t.Run(sql, func(t *testing.T) {
				pair := reconcile.Pair{Source: source, Target: input(t, db.URL, "t"), Write: &reconcile.WriteOptions{}}
				wantRefusal(t, db, run(t, pair, reconcile.Tuning{}), "")
			})
		}
		database := connect(t, reconcile.Connection{URL: db.URL})
		for _, filter := range filters {
			refused(filter, reconcile.Input{Dataset: database.Table("", "s"), Where: filter})
		}
		for _, query := range queries {
			refused(query, reconcile.Input{Dataset: database.Query(query)})
		}
	})
}

func TestOneFailingPairStopsNoOther(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		loadDrifted(db)
		good := driftedPair(t, db.URL, db.URL)
		absent, misspelt, itself := good, good, good
		absent.Target, misspelt.Key, itself.Target = input(t, db.URL, "nowhere"), []string{"nam"}, input(t, db.URL, "s")
		result := reconcile.Run(t.Context(), []reconcile.Pair{absent, misspelt, itself, good},
			reconcile.Tuning{Workers: 1})
		defer result.Close()
		for i, reason := range []string{"nowhere", `"name"`, "same table"} {
			wantRefusal(t, db, result.Pairs[i], reason)
		}
		wantDrifted(t, result.Pairs[3])
		if result.Status() != reconcile.StatusError {
			t.Errorf("status = %s", result.Status())
		}
	})
}

func TestErrorsShowNoPassword(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		scheme, _, _ := strings.Cut(db.URL, ":")
		for _, password := range []string{
			"hush^hush", "hush%zzhush", "hush#hush", "hush@hush", "hush/hush", "hush?hush", "hush hush", "hush",
		} {
			url := fmt.Sprintf("%s://nobody:%s@%s/%s", scheme, password, db.Addr(), db.Name)
			database, err := dialects.OpenDatabase(reconcile.Connection{URL: url})
			shown := ""
			if err == nil {
				_, err = database.Table("", "t").Describe(t.Context())
				shown = database.String()
				_ = database.Close()
			}
			if err == nil || strings.Contains(shown+err.Error(), "hush") {
				t.Errorf("with the password %q: %s: %v", password, shown, err)
			}
		}
	})
}

func TestMaskedValuesAppearNowhere(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		side := func(rows string) reconcile.Input {
			return input(t, db.URL, table{columns: id + "secret text", rows: rows}.create(db))
		}
		pair := reconcile.Pair{
			Source: side("(1,'hush a'),(2,'hush b')"),
			Target: side("(1,'hush c')"),
			Rules:  []reconcile.Rule{{Column: "secret", Mask: true}},
		}
		result := run(t, pair, reconcile.Tuning{})
		shown := listing(t, result)
		if strings.Contains(shown, "hush") || outcome(t, result) != "0 equal, changed [1], missing [2]" {
			t.Errorf("listed:\n%s", shown)
		}
		if db.Engine == dialecttest.Postgres {
			pair.Source.Where = "secret::int > 0" // The server's error quotes the value.
			if result := run(t, pair, reconcile.Tuning{}); result.Err == nil || strings.Contains(result.Error, "hush") {
				t.Errorf("error: %v", result.Err)
			}
		}
	})
}
