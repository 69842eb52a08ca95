package job

import (
	"testing"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// countedPool is a real database that says when it is closed.
type countedPool struct {
	reconcile.Database
	closed *int
}

func (p countedPool) Close() error {
	*p.closed++
	return p.Database.Close()
}

func TestPoolsAreSharedAndClosed(t *testing.T) {
	source, target := dialecttest.New(t, dialecttest.SQLite), dialecttest.New(t, dialecttest.SQLite)
	const tables = "create table a (id int primary key); create table b (id int primary key)"
	source.Exec(tables)
	target.Exec(tables)
	for _, c := range []struct {
		source, target string
		pairs, pools   int
	}{
		{source.URL, target.URL, 2, 2},
		{source.Table("a"), source.Table("b"), 1, 1},
	} {
		var opened, closed int
		runner := &Runner{
			Config: &config.Config{},
			OpenDatabase: func(c reconcile.Connection) (reconcile.Database, error) {
				opened++
				db, err := dialects.OpenDatabase(c)
				return countedPool{db, &closed}, err
			},
		}
		job := &config.Job{
			Source: config.Dataset{From: config.Secret(c.source)},
			Target: config.Dataset{From: config.Secret(c.target)},
		}
		result := runner.Run(t.Context(), job, Options{})
		result.Close()
		if result.Status() != reconcile.StatusEqual || len(result.Pairs) != c.pairs || opened != c.pools ||
			closed != c.pools {
			t.Errorf("%v: %s with %d pairs, %d pools opened and %d closed", c, result.Status(), len(result.Pairs),
				opened, closed)
		}
	}
}
