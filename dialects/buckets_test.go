package dialects_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

var serverPairings = slices.DeleteFunc(slices.Clone(usualPairings), func(p pairing) bool {
	return slices.Contains(p[:], dialecttest.SQLite)
})

// loadNumbers makes a table of the numbers from 0 up to a multiple of 1000, for which list selects from i.
func loadNumbers(db *dialecttest.DB, definition, list string, rows int) string {
	name, digits := newName(), func(n int) string {
		selects := make([]string, n)
		for i := range selects {
			selects[i] = fmt.Sprintf("SELECT %d AS n", i)
		}
		return "(" + strings.Join(selects, " UNION ALL ") + ")"
	}
	analyze := "ANALYZE TABLE "
	if db.Engine == dialecttest.Postgres {
		analyze = "ANALYZE "
	}
	db.Exec("CREATE TABLE "+name+" "+strings.ReplaceAll(definition, "{t}", name),
		fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT 1000 * a.n + 25 * b.n + c.n AS i FROM %s a, %s b, %s c) n "+
			"ORDER BY i", name, list, digits(rows/1000), digits(40), digits(25)),
		analyze+name)
	return name
}

// The writes move rows about, and change no value that is compared. So the answer is the same at every moment, and a
// row that a pass misses or meets twice shows as drift, or hides some.
func TestBucketsUnderConcurrentWrites(t *testing.T) {
	eachPairing(t, serverPairings, func(t *testing.T, source, target *dialecttest.DB) {
		const definition = "(place int PRIMARY KEY, id int, v varchar(99))"
		dbs, names := []*dialecttest.DB{source, target}, make([]string, 2)
		for n, db := range dbs {
			names[n] = loadNumbers(db, definition, "i, i, repeat('x', 60)", 2000)
		}
		target.Exec(strings.ReplaceAll("DELETE FROM {t} WHERE id IN (3, 1000, 1990); "+
			"UPDATE {t} SET v = 'y' WHERE id = 1500", "{t}", names[1]))
		ctx, stop := context.WithCancel(t.Context())
		var writers sync.WaitGroup
		defer writers.Wait()
		defer stop()
		for n, db := range dbs {
			writers.Go(func() {
				random := rand.New(rand.NewPCG(*seed, uint64(n)))
				for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
					_, err := db.SQL.Exec(fmt.Sprintf("UPDATE %s SET place = -1 - place WHERE id %% 100 = %d",
						names[n], random.IntN(100)))
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		for trial := range max(*trials/4, 2) {
			pair := reconcile.Pair{
				Source: input(t, source.URL, names[0]), Target: input(t, target.URL, names[1]),
				Ignore: []string{"place"}, Strategy: reconcile.Buckets, ChunkRows: 1,
			}
			want := "1996 equal, missing [3 1000 1500 1990], extra [1500]"
			if trial%2 == 0 {
				pair.Key, want = []string{"id"}, "1996 equal, changed [1500], missing [3 1000 1990]"
			}
			if got := outcome(t, run(t, pair, reconcile.Tuning{Workers: 1 + int(trial%3)})); got != want {
				t.Errorf("with the key %q:\n got %.300s\nwant %s", pair.Key, got, want)
			}
		}
	})
}

func TestBucketsWithFewConnections(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		names := []string{"", ""}
		for n := range names {
			names[n] = loadNumbers(db, "(id int, v varchar(99))", "i, repeat('x', 60)", 1000)
		}
		for _, connections := range []int{1, 2, 3} {
			database := connect(t, reconcile.Connection{URL: db.URL, MaxConnections: connections})
			pairs := make([]reconcile.Pair, 4)
			for i := range pairs {
				pairs[i] = reconcile.Pair{Strategy: reconcile.Buckets, ChunkRows: 1, Key: []string{"id"}[:i%2]}
				pairs[i].Source.Dataset = database.Table("", names[0])
				pairs[i].Target.Dataset = database.Table("", names[1])
			}
			result := reconcile.Run(t.Context(), pairs, reconcile.Tuning{})
			for i, p := range result.Pairs {
				want := "1000 equal"
				if len(pairs[i].Key) == 0 && connections < 3 {
					want = "max_connections leaves none to spare"
				}
				if got := outcome(t, p); !strings.HasSuffix(got, want) {
					t.Errorf("with %d connections and the key %q: %s", connections, pairs[i].Key, got)
				}
			}
			result.Close()
		}
	})
}
