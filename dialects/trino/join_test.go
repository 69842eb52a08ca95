//go:build trino

package trino_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// column is a type and values for it, which are cast from text unless they are in parentheses.
type column struct{ native, values string }

func (c column) literals() []string {
	literals := []string{"CAST(NULL AS " + c.native + ")"}
	for text := range strings.SplitSeq(c.values, "|") {
		if !strings.HasPrefix(text, "(") {
			text = "'" + text + "'"
		}
		literals = append(literals, "CAST("+text+" AS "+c.native+")")
	}
	return literals
}

const anID = "12151fd2-7586-11e9-8f9e-2a86e4085a59"

var (
	integers = column{"bigint", "0|1|10|9007199254740993|9007199254740992"}
	cents    = column{"decimal(20,2)", "0|1|10|0.1|1.5|9007199254740993|16777217"}
	fine     = column{"decimal(38,20)", "1|10|1.5|1.504|0.1|0.10000000000000000001"}
	doubles  = column{"double", "0|1|0.1|NaN|9007199254740992|1073741820|(REAL '0.1')"}
	reals    = column{"real", "1|0.1|NaN|16777216|1073741824"}
	numerals = column{"varchar", "1|01|1.0|1.5.0|1.50|10|1e1|1 |x"}
	words    = column{"varchar", "a|A|a ||true|TRUE"}
	padded   = column{"char(3)", "a|A|"}
	flags    = column{"boolean", "true|false"}
	ids      = column{"uuid", anID}
	idTexts  = column{"varchar", anID + "|" + strings.ToUpper(anID) + "|x"}
	days     = column{"date", "2024-01-10|-0043-03-15"}
	dayTexts = column{"varchar", "2024-01-10|2024-01-10.0|-0043-03-15|0044-03-15 BC"}
	millis   = column{"timestamp(3)", "2024-01-10 00:00:00|2024-01-10 00:00:00.120"}
	instants = column{"timestamp(12) with time zone", "2024-01-10 01:00:00 +01:00|" +
		"2024-01-10 00:00:00.120000000001 UTC|2024-01-10 00:00:00.12 UTC"}
	blobs     = column{"varbinary", "a|A|(X'ff')"}
	documents = column{"json", `(JSON '[1]')|(JSON '[1.0]')|(JSON 'null')`}
	lists     = column{"array(integer)", "(ARRAY[1])|(ARRAY[NULL])"}
	keyPairs  = [][2]column{
		{integers, cents}, {numerals, integers}, {words, padded}, {ids, idTexts}, {days, instants},
		{doubles, doubles}, {flags, integers}, {cents, fine},
	}
	valuePairs = append([][2]column{
		{doubles, reals}, {integers, doubles}, {fine, doubles}, {reals, cents}, {cents, numerals},
		{numerals, doubles}, {millis, instants},
		{dayTexts, days}, {words, flags}, {blobs, words}, {documents, lists}, {integers, days},
	}, keyPairs...)
)

// pick returns SQL for the value at a position, from 0, and for NULL past the last.
func (c column) pick(position string) string {
	return "element_at(ARRAY[" + strings.Join(c.literals(), ", ") + "], " + position + " + 1)"
}

// provesOnlyWhatIsEqual sets every value of a type against every value of another.
// Each pair of types has a column and a hundred rows, whose last two digits pick the values.
func (c *cluster) provesOnlyWhatIsEqual(t *testing.T) {
	db := open(t, c.url("memory"))
	var sides [2]dataset.Dataset
	for n, digit := range []string{"id % 10", "id / 10 % 10"} {
		query := "SELECT id"
		for i, types := range valuePairs {
			query += fmt.Sprintf(", %s v%d", types[n].pick(fmt.Sprintf("if(id / 100 = %d, %s, 10)", i, digit)), i)
		}
		sides[n] = db.Query(fmt.Sprintf("%s FROM UNNEST(sequence(0, %d)) AS t (id)", query, 100*len(valuePairs)-1))
	}
	changed := bothWays(t, pairOf(sides[0], sides[1], "id")).ChangedColumns
	if len(changed) != len(valuePairs) {
		t.Errorf("only these columns differ: %v", changed)
	}
}

// agreesWithScan draws tables with NULL, repeated and absent keys, and keys of two types.
// A row is drawn as three digits: two for its key, and one for its value.
func (c *cluster) agreesWithScan(t *testing.T) {
	db := open(t, c.url("memory"))
	for seed, types := range keyPairs {
		random := rand.New(rand.NewPCG(1, uint64(seed)))
		var sides [2]dataset.Dataset
		for n, key := range types {
			var rows []string
			for part := range 10 {
				for position := range key.literals() {
					for range []int{0, 1, 1, 1, 1, 2}[random.IntN(6)] {
						rows = append(rows, fmt.Sprint(100*position+10*part+random.IntN(6)/5))
					}
				}
			}
			sides[n] = db.Query(fmt.Sprintf(
				"SELECT %s k, nullif(r / 10 %% 10, 0) part, r %% 10 v FROM UNNEST(ARRAY[%s]) AS t (r)",
				key.pick("r / 100"), strings.Join(rows, ", ")))
		}
		pair := pairOf(sides[0], sides[1], "k", "part")
		switch seed % 4 {
		case 1:
			pair.Settle = time.Millisecond
		case 2:
			pair.Key = nil
		case 3:
			pair.Source.Where, pair.Target.Where = "v = 0", "v = 0"
		}
		t.Run(types[0].native+" and "+types[1].native, func(t *testing.T) { bothWays(t, pair) })
	}
}

// joinsAcrossCatalogs has text that MariaDB takes for equal, and counts the rows that leave the cluster.
func (c *cluster) joinsAcrossCatalogs(t *testing.T) {
	c.Postgres.For(t).Exec(`CREATE TABLE people (
			name text, code char(4), price numeric(10,2), active boolean, seen timestamp(3));
		INSERT INTO people SELECT 'p' || n, 'x', 1.5, true, '2024-01-01 10:00:00.12' FROM generate_series(1, 1000) n;
		INSERT INTO people (name, code, price) VALUES ('a', 'x', 1), ('b', 'x', 1), ('c', 'x', 1),
			('d', 'x', 1), ('e', 'x', 1)`)
	c.MariaDB.For(t).Exec(`CREATE TABLE people (name varchar(9), code varchar(4), price decimal(12,4),
			active tinyint(1), seen datetime(6)) COLLATE utf8mb4_general_ci;
		INSERT INTO people SELECT concat('p', seq), 'x', 1.5, 1, '2024-01-01 10:00:00.12' FROM seq_1_to_1000;
		INSERT INTO people (name, code, price) VALUES ('A', 'x', 1), ('b ', 'x', 1), ('c', 'X', 1),
			('d', 'x ', 1), ('e', 'x', 1.0001);
		CREATE TABLE lower LIKE people;
		INSERT INTO lower SELECT lower(name), lower(code), price, active, seen FROM people`)
	maria := open(t, c.url("maria/"+c.MariaDB.Name))
	source, target := open(t, c.url("pg")).Table("public", "people"), maria.Table("", "people")
	pair := pairOf(source, target, "name")
	pair.Settle = time.Millisecond
	wantCounts(t, bothWays(t, pair), 1000, 3, 2, 2)
	wantCounts(t, bothWays(t, pairOf(maria.Table("", "lower"), target, "name")), 1003, 1, 1, 1)

	tolerance, err := value.ParseTolerance("0.001")
	must(t, err)
	pair.Rules = []reconcile.Rule{{Column: "price", Tolerance: tolerance}, {Column: "code", Trim: true, Mask: true}}
	pair.Target.Where = "name IN (SELECT name FROM people)"
	wantCounts(t, bothWays(t, pair), 1002, 1, 2, 2)

	sel := dataset.Selection{Columns: []string{"name", "code", "price", "active", "seen"}, Key: []int{0}}
	join, err := source.(dataset.Joiner).Join(t.Context(), sel, target, sel)
	must(t, err)
	unproved := 0
	take := func(value.Cells) error { unproved++; return nil }
	equal, err := join(t.Context(), [2]dataset.Sink{take, take}, func(int64) {})
	if equal != 1000 || unproved != 10 || err != nil {
		t.Errorf("the cluster proved %d keys and sent %d rows, want 1000 and 10: %v", equal, unproved, err)
	}
}
