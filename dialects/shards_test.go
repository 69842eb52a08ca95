package dialects_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/compose"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// division is a way in which shards share a target.
type division struct {
	name string
	// key is the target's. set is whether each shard has its name as a constant.
	key string
	set bool
	// id gives the key of a shard's nth row.
	id func(shard, n int) int
}

const shardRows = 40

var divisions = []division{
	{"constant first in the key", "region, id", true, func(_, n int) int { return n }},
	{"constant last in the key", "id, region", true, func(_, n int) int { return n }},
	{"constant outside the key", "id", true, func(shard, n int) int { return 3*n + shard }},
	{"ranges of keys", "id", false, func(shard, n int) int { return shardRows*(2-shard) + n }},
	{"interleaved keys", "id", false, func(shard, n int) int { return 3*n + shard }},
}

var regions = []string{"us", "eu", "it's"}

// shardRow is a row by its key.
type shardRow struct {
	region string
	id     int
}

// shards is random tables, and what a naive comparison finds in them.
type shards struct {
	pair   reconcile.Pair
	target string
	counts reconcile.Counts
	each   []reconcile.SourceCounts
	// repaired is the target's rows once it agrees.
	repaired []string
	// hasBuckets is set where they must be possible.
	hasBuckets bool
}

func newShards(t *testing.T, random *rand.Rand, d division, sources []*dialecttest.DB, target *dialecttest.DB) shards {
	isSQLite := func(db *dialecttest.DB) bool { return db.Engine == dialecttest.SQLite }
	s := shards{hasBuckets: d.key != "id" && !isSQLite(target) && !slices.ContainsFunc(sources, isSQLite)}
	var shards []compose.Shard
	held := map[shardRow]int{}
	for shard, db := range sources {
		var rows []string
		region, own := "", reconcile.SourceCounts{Name: regions[shard], Rows: new(int64(0))}
		if d.set {
			region = regions[shard]
		}
		for n := range shardRows {
			key, fate := shardRow{region, d.id(shard, n)}, random.IntN(30)
			held[key] = n
			if fate == 0 {
				s.counts.Extra++
				own.Extra += int64(min(len(region), 1))
				continue
			}
			rows = append(rows, fmt.Sprintf("(%d, %d)", key.id, 100*n))
			s.repaired = append(s.repaired, fmt.Sprintf("%s|%d|%d", region, key.id, n))
			switch *own.Rows++; {
			case fate == 1:
				delete(held, key)
				own.Missing++
			case fate == 2:
				held[key]++
				own.Changed++
			case fate == 3 && d.key == "id" && d.set:
				delete(held, key)
				held[shardRow{[]string{regions[(shard+1)%3], strings.ToUpper(region)}[n%2], key.id}] = n
				own.Changed++
			}
		}
		name := table{columns: "id int primary key, cents int", rows: strings.Join(rows, ", ")}.create(db)
		m := compose.Shard{Name: own.Name, Dataset: computing(input(t, db.URL, name), "cents / 100.0")}
		if d.set {
			m.Set = map[string]*string{"region": &region}
		}
		own.Source = m.Dataset.String()
		shards, s.each = append(shards, m), append(s.each, own)
		s.counts.Add(reconcile.Counts{Source: *own.Rows, Missing: own.Missing, Changed: own.Changed})
	}
	s.counts.Target, s.counts.Equal = int64(len(held)), s.counts.Source-s.counts.Missing-s.counts.Changed
	if d.key != "id" { // These are another source's, though MySQL's collation would find the second.
		held[shardRow{"asia", 1}], held[shardRow{"EU", shardRows}] = 0, 0
		s.repaired = append(s.repaired, "asia|1|0", fmt.Sprintf("EU|%d|0", shardRows))
	}
	var rows []string
	for _, key := range slices.Collect(maps.Keys(held)) {
		rows = append(rows, fmt.Sprintf("('%s', %d, %d)", strings.ReplaceAll(key.region, "'", "''"), key.id, held[key]))
	}
	s.target = table{
		columns: "region varchar(8) not null default '', id int not null, total int, primary key (" + d.key + ")",
		rows:    strings.Join(rows, ", "),
	}.create(target)
	s.pair = reconcile.Pair{Target: input(t, target.URL, s.target), Ignore: []string{"cents"}}
	s.pair.ChunkRows = 2 + random.IntN(9)
	s.pair.Source.Dataset = compose.Union("shards", shards, compose.Target{Dataset: s.pair.Target.Dataset})
	if !d.set {
		s.pair.Ignore = append(s.pair.Ignore, "region")
	}
	return s
}

// computing returns a table with the further column total.
func computing(in reconcile.Input, expression string) reconcile.Dataset {
	return in.Dataset.(dataset.Computer).Compute(map[string]string{"total": expression})
}

func spellSources(sources []reconcile.SourceCounts) (text string) {
	for _, s := range sources {
		rows := *s.Rows
		s.Rows = nil
		text += fmt.Sprintf("%d rows of %+v\n", rows, s)
	}
	return text
}

// Shards of three engines compare with a target of any as they do naively, and a repair leaves other rows alone.
func TestRandomShards(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, target *dialecttest.DB) {
		sources := []*dialecttest.DB{
			dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.MySQL),
			dialecttest.New(t, dialecttest.MariaDB), dialecttest.New(t, dialecttest.SQLite),
		}
		for trial := range uint64(len(divisions)) * max(*trials/15, 1) {
			random, d := rand.New(rand.NewPCG(*seed+trial, 0)), divisions[int(trial)%len(divisions)]
			t.Run(fmt.Sprint(d.name, "/", *seed+trial), func(t *testing.T) {
				random.Shuffle(len(sources), func(i, j int) { sources[i], sources[j] = sources[j], sources[i] })
				if trial == 0 { // These have buckets.
					slices.SortFunc(sources, func(a, b *dialecttest.DB) int { return cmp.Compare(a.Engine, b.Engine) })
				}
				newShards(t, random, d, sources[:3], target.For(t)).check(t, target.For(t))
			})
		}
	})
}

func (s shards) check(t *testing.T, target *dialecttest.DB) {
	for _, strategy := range []reconcile.Strategy{reconcile.Scan, reconcile.Buckets, reconcile.Ranges} {
		s.pair.Strategy = strategy
		result := run(t, s.pair, reconcile.Tuning{Workers: 2})
		if strategy == reconcile.Buckets && !s.hasBuckets && refused(result) {
			continue
		}
		if result.Err != nil || result.Counts != s.counts {
			t.Fatalf("by %s: %v\n got %+v\nwant %+v", strategy, result.Err, result.Counts, s.counts)
		}
		if got, want := spellSources(result.Sources), spellSources(s.each); got != want {
			t.Errorf("by %s:\n%swant\n%s", strategy, got, want)
		}
	}
	s.pair.Write = &reconcile.WriteOptions{
		Update: true, Delete: true, MaxDeletes: &reconcile.DeleteLimit{Percent: 100}, UndoDir: t.TempDir(),
	}
	if result := run(t, s.pair, reconcile.Tuning{}); result.Remaining != 0 || result.Err != nil {
		t.Errorf("the repair left %d: %v %v", result.Remaining, result.Err, result.RejectionGroups)
	}
	got := target.Rows("SELECT region, id, total FROM " + s.target)
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(s.repaired))) {
		t.Errorf("the target holds %v\nwant %v", got, s.repaired)
	}
}

// Wherever the target's rows can be divided, equal shards are proved so without being sent.
func TestShardsKeepDigests(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, target *dialecttest.DB) {
		const rows, width = 600, 1000
		sources := []*dialecttest.DB{dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.MySQL)}
		var all []string
		for shard, db := range sources {
			var own []string
			for id := shard * rows; id < (shard+1)*rows; id++ {
				own = append(own, fmt.Sprintf("(%d, %d, repeat('x', %d))", id, 50*id, width))
				all = append(all, fmt.Sprintf("(%d, %d, %d / 2.0, repeat('x', %d))", shard, id, id, width))
			}
			db.Exec("CREATE TABLE t (id int primary key, cents int, note text)",
				"INSERT INTO t VALUES "+strings.Join(own, ","))
		}
		for _, d := range []division{{key: "shard, id", set: true}, {key: "id", set: true}, {key: "id"}} {
			columns := "shard int, id int, total decimal(9,2), note text, primary key (" + d.key + ")"
			proxy := dialecttest.NewProxy(t, target.Addr())
			name := table{columns: columns, rows: strings.Join(all, ",")}.create(target)
			pair := reconcile.Pair{Target: input(t, target.Via(proxy.Addr()), name), ChunkRows: 50}
			pair.Ignore = []string{"cents"}
			var shards []compose.Shard
			for shard, db := range sources {
				shards = append(shards, compose.Shard{Dataset: computing(input(t, db.URL, "t"), "cents / 100.0")})
				if d.set {
					shards[shard].Set = map[string]*string{"shard": new(fmt.Sprint(shard))}
				}
			}
			pair.Strategy = reconcile.Ranges
			if !d.set {
				pair.Ignore = append(pair.Ignore, "shard")
			}
			pair.Source.Dataset = compose.Union("shards", shards, compose.Target{Dataset: pair.Target.Dataset})
			got := outcome(t, run(t, pair, reconcile.Tuning{Workers: 1}))
			if got != fmt.Sprint(2*rows, " equal") || proxy.Bytes() > 2*rows*width/5 {
				t.Errorf("%+v: %s, with %d bytes sent", d, got, proxy.Bytes())
			}
		}
	})
}

// MySQL may print an expression with fewer decimals than it declares, and trimming 10 as 10.00 would leave 1.
func TestComputedDecimalsAreNotTrimmedWrongly(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, my, func(t *testing.T, db *dialecttest.DB) {
		db.Exec("CREATE TABLE a (id int primary key); INSERT INTO a VALUES (1), (2), (3)",
			"CREATE TABLE b (id int primary key, total decimal(9,3)); INSERT INTO b VALUES (1, 1.5), (2, 1), (3, 10)")
		pair := reconcile.Pair{Source: input(t, db.URL, "a"), Target: input(t, db.URL, "b"), ChunkRows: 1}
		pair.Source.Dataset = computing(pair.Source, "IF(id = 1, 1.50, 10)")
		everyWay(t, pair, reconcile.Ranges, "2 equal, changed [2]")
	})
}
