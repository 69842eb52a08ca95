package dialects_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		subject := dialecttest.Subject{Open: func(t *testing.T, f dialecttest.Fixture) reconcile.Dataset {
			return load(t, db, f).Dataset
		}}
		if db.Engine == dialecttest.SQLite {
			subject.Cannot = []string{"wide decimals", "ranges"}
		}
		dialecttest.ConformReading(t, subject)
		dialecttest.ConformTable(t, subject)
	})
}

// load makes a table of a fixture.
func load(t *testing.T, db *dialecttest.DB, f dialecttest.Fixture) reconcile.Input {
	t.Helper()
	name := newName()
	db.For(t).Load(name, f)
	return input(t, db.URL, name)
}

func allPairings() (all []pairing) {
	for _, source := range dialecttest.Engines {
		for _, target := range dialecttest.Engines {
			all = append(all, pairing{source, target})
		}
	}
	return all
}

// Every value of every everyday type meets itself, and NULL and every other value, in a range of its own.
func TestEverydayTypesInEveryPairing(t *testing.T) {
	eachPairing(t, allPairings(), func(t *testing.T, source, target *dialecttest.DB) {
		columns := []reconcile.Column{{Name: "id", Type: dialecttest.Integer}}
		for _, sample := range dialecttest.Everyday {
			columns = append(columns, sample.Column(sample.Name))
		}
		a, b := dialecttest.Fixture{Columns: columns, Key: 1}, dialecttest.Fixture{Columns: columns, Key: 1}
		var changed []int
		for c, sample := range dialecttest.Everyday {
			values := []value.Value{{}}
			for i := range sample.Spellings {
				values = append(values, sample.Value(i))
			}
			for i := range values {
				for j := range values[:i+1] {
					row := make([]value.Value, len(columns))
					row[0] = dialecttest.Int(len(a.Rows))
					if i != j {
						changed = append(changed, len(a.Rows))
					}
					a.Rows = append(a.Rows, value.Row(slices.Replace(row, c+1, c+2, values[i])...))
					b.Rows = append(b.Rows, value.Row(slices.Replace(row, c+1, c+2, values[j])...))
				}
			}
		}
		pair := reconcile.Pair{Source: load(t, source, a), Target: load(t, target, b), ChunkRows: 1}
		want := fmt.Sprint(len(a.Rows)-len(changed), " equal, changed ", changed)
		everyWay(t, pair, anyServers.strategy(pairing{source.Engine, target.Engine}), want)
	})
}
