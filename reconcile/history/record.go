package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile"
)

// Recording is a run in progress. It holds its job's lock until [Recording.Finish] is called.
type Recording struct {
	Run
	store  *Store
	unlock func()
}

// Unrecorded returns a run that has started but is in no store. Its ID is 0.
func Unrecorded(job string, trigger Trigger, dryRun bool) Run {
	return Run{Job: job, Trigger: trigger, DryRun: dryRun, Started: now(), Status: Running}
}

// Begin records that a job has started. If the job is running, in any process,
// Begin calls waiting and waits for that run to end.
func (s *Store) Begin(
	ctx context.Context, job string, trigger Trigger, dryRun bool, waiting func(),
) (*Recording, error) {
	unlock, err := s.LockJob(ctx, job, waiting)
	if err != nil {
		return nil, err
	}
	run := Unrecorded(job, trigger, dryRun)
	err = s.markInterrupted(ctx, job)
	if err == nil {
		err = s.db.GetContext(ctx, &run.ID,
			`INSERT INTO runs (job, triggered_by, dry_run, started, status) VALUES (?, ?, ?, ?, ?) RETURNING id`,
			job, trigger, dryRun, run.Started.UnixMilli(), Running)
	}
	if err != nil {
		unlock()
		return nil, fmt.Errorf("record run: %w", err)
	}
	return &Recording{Run: run, store: s, unlock: unlock}, nil
}

// Finish fills in the run from its result, saves it even if ctx has been cancelled, and releases the job's lock.
func (r *Recording) Finish(ctx context.Context, result *reconcile.Result) error {
	defer r.unlock()
	r.Conclude(ctx, result)
	ctx = context.WithoutCancel(ctx)
	masks, purged := r.masksOfRun(result), false
	for i := range r.Pairs {
		r.Pairs[i].KeyMasked = masks.coversKey(r.Pairs[i].Summary)
	}
	err := r.store.transact(ctx, func(tx *sqlx.Tx) (err error) {
		if purged, err = r.purge(ctx, tx, masks); err != nil {
			return err
		}
		return r.save(ctx, tx)
	})
	if err != nil {
		return fmt.Errorf("record run: %w", err)
	}
	if purged {
		// The journal has the old pages. If a reader keeps it from being emptied now, they are overwritten later.
		_, _ = r.store.db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return nil
}

func (r *Recording) save(ctx context.Context, tx *sqlx.Tx) error {
	c, w := r.Counts, r.Writes
	lastFull := sql.NullInt64{Int64: r.LastFull.UnixMilli(), Valid: !r.LastFull.IsZero()}
	leftOut, err := json.Marshal(r.LeftOut)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE runs SET finished = ?, status = ?, error = ?,
		source = ?, target = ?, equal = ?, changed = ?, missing = ?, extra = ?, duplicate_keys = ?, remaining = ?,
		inserted = ?, updated = ?, deleted = ?, rejected = ?, gone = ?, skipped = ?,
		not_counted = ?, in_flight = ?, scope = ?, last_full = ?, note = ?, left_out = ?,
		accepted = ? WHERE id = ?`,
		r.Finished.UnixMilli(), r.Status, r.Error,
		c.Source, c.Target, c.Equal, c.Changed, c.Missing, c.Extra, c.DuplicateKeys, r.Remaining,
		w.Inserted, w.Updated, w.Deleted, w.Rejected, w.Gone, w.Skipped,
		r.NotCounted, c.InFlight, r.Scope, lastFull, r.Note, string(leftOut), c.Accepted, r.ID)
	if err != nil {
		return err
	}
	for position, pair := range r.Pairs {
		var detail strings.Builder
		encoder := json.NewEncoder(&detail)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(pair); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO pairs (run, position, detail) VALUES (?, ?, ?)`,
			r.ID, position, detail.String())
		if err != nil {
			return err
		}
	}
	return nil
}

// markInterrupted marks as interrupted the runs of a job that are still recorded as running. The caller must hold
// the job's lock.
func (s *Store) markInterrupted(ctx context.Context, job string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE runs SET status = ? WHERE status = ? AND job = ?`,
		Interrupted, Running, job)
	return err
}

// markAbandonedRuns marks as interrupted the runs whose process has died. Such a run is recorded as running, but
// nobody holds its job's lock.
func (s *Store) markAbandonedRuns(ctx context.Context) error {
	var jobs []string
	if err := s.db.SelectContext(ctx, &jobs, `SELECT job FROM runs WHERE status = ?`, Running); err != nil {
		return err
	}
	for _, job := range jobs {
		unlock, err := s.tryLock("job", job)
		if unlock != nil {
			err = s.markInterrupted(ctx, job)
			unlock()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Prune deletes the runs that started before a time. It keeps each job's latest
// run of each status, so that a rare job still shows its state and its last success.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE started < ? AND EXISTS (
		SELECT 1 FROM runs AS later WHERE later.status = runs.status AND later.job = runs.job AND later.id > runs.id)`,
		before.UnixMilli())
	if err == nil {
		_, err = s.db.ExecContext(ctx, `DELETE FROM acceptances WHERE until < ?`, before.UnixMilli())
	}
	return err
}

// now returns the current time in whole milliseconds, which is the precision that is stored.
func now() time.Time { return time.UnixMilli(time.Now().UnixMilli()) }
