package sqltable_test

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func withStallTimeout(t *testing.T, address, timeout string) dataset.Database {
	t.Helper()
	u, err := url.Parse(address)
	must(t, err)
	options := u.Query()
	options.Set("stall_timeout", timeout)
	u.RawQuery = options.Encode()
	db := open(t, dataset.Connection{URL: u.String()})
	// On a busy machine a handshake can outlast so short a timeout, so the pool gets its connection first.
	for range 20 {
		if _, err = db.Tables(t.Context(), ""); err == nil {
			break
		}
	}
	must(t, err)
	return db
}

// sleeping returns the usual selection with a filter that takes so many seconds for each row.
func sleeping(engine dialecttest.Engine, seconds string) dataset.Selection {
	sel := pair
	sel.Where = "SLEEP(" + seconds + ") = 0"
	if engine == dialecttest.Postgres {
		sel.Where = "pg_sleep(" + seconds + ")::text = ''"
	}
	return sel
}

func TestSlowStatementIsNoStall(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, db *dialecttest.DB) {
		fill(db, "t", "int", "1")
		wantRows(t, withStallTimeout(t, db.URL, "600ms").Table("", "t"), sleeping(db.Engine, "2"), "0|1")
	})
}

func TestSlowStatementThatFillsAPoolerIsNoStall(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	fill(db, "t", "int", "1")
	wantRows(t, withStallTimeout(t, db.Bouncer(1).URL, "600ms").Table("", "t"), sleeping(db.Engine, "3"), "0|1")
}

func TestStallIsTransient(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, db *dialecttest.DB) {
		db.Load("t", dialecttest.Numbered(5000, "v"))
		proxy := dialecttest.NewProxy(t, db.Addr())
		proxy.StallAfter(40_000, 1)
		if _, err := scan(
			t,
			withStallTimeout(t, db.Via(proxy.Addr()), "600ms").Table("", "t"),
			pair,
		); !errors.Is(
			err,
			dataset.ErrTransient,
		) {
			t.Errorf("error = %v", err)
		}
	})
}

func TestCancelStopsTheServer(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, db *dialecttest.DB) {
		// MySQL cuts each row's sleep to five seconds once the client has gone, so it takes many rows.
		fill(db, "t", "int", slices.Repeat([]string{"1"}, 50)...)
		sleepers := "SELECT count(*) FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User sleep'"
		if db.Engine == dialecttest.Postgres {
			sleepers = "SELECT count(*) FROM pg_stat_activity " +
				"WHERE datname = current_database() AND wait_event = 'PgSleep'"
		}
		await := func(count string) {
			for start := time.Now(); db.Rows(sleepers)[0] != count; time.Sleep(10 * time.Millisecond) {
				if time.Since(start) > time.Minute {
					t.Fatalf("the server never had %s statements asleep", count)
				}
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		table, done := connect(t, db).Table("", "t"), make(chan error, 1)
		go func() { done <- table.Scan(ctx, sleeping(db.Engine, "60"), func(value.Cells) error { return nil }) }()
		await("1")
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("error = %v", err)
		}
		await("0")
	})
}

func TestLostServerIsTransientOnceReached(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, db *dialecttest.DB) {
		fill(db, "t", "int", "1")
		proxy := dialecttest.NewProxy(t, db.Addr())
		proxy.CutAfter(0, dialecttest.Always)
		table := open(t, dataset.Connection{URL: db.Via(proxy.Addr())}).Table("", "t")
		_, err := scan(t, table, pair)
		wantError(t, err, "check the host and port")
		if errors.Is(err, dataset.ErrTransient) {
			t.Errorf("%v is transient", err)
		}
		proxy.CutAfter(0, 0)
		wantRows(t, table, pair, "0|1")
		proxy.CutAfter(0, dialecttest.Always)
		for range 2 {
			if _, err := scan(t, table, pair); !errors.Is(err, dataset.ErrTransient) {
				t.Errorf("error = %v", err)
			}
		}
	})
}
