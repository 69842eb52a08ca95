package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// ErrNoRun is the error for an id that the history does not hold.
var ErrNoRun = errors.New("no such run in the history")

// Filter selects runs. Its zero value selects them all.
type Filter struct {
	Job    string
	Status reconcile.Status
	// Before and After are IDs. With After, the limit keeps the earliest runs, and otherwise the latest.
	Before, After int64
	// Until leaves out the runs that started at or after a time.
	Until time.Time
	Limit int
}

// clauses returns the end of a query on the table runs. Conditions are joined to the filter's own.
func (f Filter) clauses(conditions []string, args []any) (string, []any) {
	add := func(given bool, condition string, arg any) {
		if given {
			conditions, args = append(conditions, condition), append(args, arg)
		}
	}
	add(f.Job != "", "job = ?", f.Job)
	add(f.Status != "", "status = ?", f.Status)
	add(f.Before > 0, "id < ?", f.Before)
	add(f.After > 0, "id > ?", f.After)
	add(!f.Until.IsZero(), "started < ?", f.Until.UnixMilli())
	order := "DESC"
	if f.After > 0 {
		order = "ASC"
	}
	where := strings.Join(append(conditions, "true"), " AND ")
	return "WHERE " + where + " ORDER BY id " + order + " LIMIT ?", append(args, cmp.Or(max(f.Limit, 0), -1))
}

// Runs returns up to limit runs of a job, newest first and without their pairs.
// An empty job means all jobs, and a limit of 0 all runs.
func (s *Store) Runs(ctx context.Context, job string, limit int) ([]Run, error) {
	return s.Find(ctx, Filter{Job: job, Limit: limit})
}

// Find returns the runs that a filter selects, newest first and without their pairs.
func (s *Store) Find(ctx context.Context, filter Filter) ([]Run, error) {
	clauses, args := filter.clauses(nil, nil)
	return s.selectRuns(ctx, clauses, args...)
}

// FindPair is [Store.Find] for the runs that have a pair of some name. Each has that pair alone, and its status and
// totals are the pair's.
func (s *Store) FindPair(ctx context.Context, name string, filter Filter) ([]Run, error) {
	status := filter.Status
	filter.Status = ""
	clauses, args := filter.clauses(
		[]string{"EXISTS (SELECT 1 FROM pairs WHERE name = ? AND run = id AND ? IN ('', detail ->> '$.status'))"},
		[]any{name, status})
	runs, err := s.selectRuns(ctx, clauses, args...)
	if err != nil {
		return nil, err
	}
	for i, run := range runs {
		var detail []byte
		var pair Pair
		err := s.db.GetContext(ctx, &detail, `SELECT detail FROM pairs WHERE name = ? AND run = ?`, name, run.ID)
		if err := cmp.Or(err, json.Unmarshal(detail, &pair)); err != nil {
			return nil, fmt.Errorf("run %d: %w", run.ID, err)
		}
		pair.hide(s.masksOf(run.Job))
		runs[i] = run.narrowedTo(pair)
	}
	return runs, nil
}

// Run returns one run with its pairs.
func (s *Store) Run(ctx context.Context, id int64) (Run, error) {
	runs, err := s.selectRuns(ctx, `WHERE id = ?`, id)
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, fmt.Errorf("run %d: %w", id, ErrNoRun)
	}
	var details []string
	err = s.db.SelectContext(ctx, &details, `SELECT detail FROM pairs WHERE run = ? ORDER BY position`, id)
	if err != nil {
		return Run{}, err
	}
	var leftOut []byte
	if err := s.db.GetContext(ctx, &leftOut, `SELECT left_out FROM runs WHERE id = ?`, id); err != nil {
		return Run{}, err
	}
	run := runs[0]
	if err := json.Unmarshal(leftOut, &run.LeftOut); err != nil {
		return Run{}, fmt.Errorf("run %d: %w", id, err)
	}
	run.Pairs = make([]Pair, len(details))
	masks := s.masksOf(run.Job)
	for i, detail := range details {
		if err := json.Unmarshal([]byte(detail), &run.Pairs[i]); err != nil {
			return Run{}, fmt.Errorf("run %d: %w", id, err)
		}
		run.Pairs[i].hide(masks)
	}
	return run, nil
}

// PairNames returns the names of a run's pairs.
func (s *Store) PairNames(ctx context.Context, run int64) (names []string, err error) {
	err = s.db.SelectContext(ctx, &names, `SELECT ifnull(name, '') FROM pairs WHERE run = ? ORDER BY position`, run)
	return names, err
}

// Standing is a job's latest runs, without their pairs. Each is nil if there is none.
type Standing struct {
	Running *Run `json:"running"`
	// Last is the latest run with a verdict, and LastSuccess the latest that was [Run.Completed].
	Last        *Run `json:"last_run"`
	LastSuccess *Run `json:"last_success"`
}

// Standing returns a job's current run, its last finished run and its last successful run.
func (s *Store) Standing(ctx context.Context, job string) (Standing, error) {
	statuses, err := json.Marshal(append([]reconcile.Status{Running}, reconcile.Statuses...))
	if err != nil {
		return Standing{}, err
	}
	runs, err := s.selectRuns(ctx, `WHERE id IN (
		SELECT (SELECT max(runs.id) FROM runs WHERE job = ? AND status = value) FROM json_each(?))`,
		job, string(statuses))
	var standing Standing
	for _, run := range slices.Backward(runs) {
		switch {
		case run.Status == Running:
			standing.Running = &run
		case run.Completed():
			standing.Last, standing.LastSuccess = &run, &run
		default:
			standing.Last = &run
		}
	}
	return standing, err
}

// Longest returns the duration of a job's longest run that was [Run.Completed], or 0.
func (s *Store) Longest(ctx context.Context, job string) (time.Duration, error) {
	var longest int64
	err := s.db.GetContext(ctx, &longest,
		`SELECT ifnull(max(finished - started), 0) FROM runs WHERE job = ? AND status NOT IN (?, ?)`,
		job, reconcile.StatusError, Interrupted)
	return time.Duration(longest) * time.Millisecond, err
}

// selectRuns returns the runs that the end of a query picks, newest first.
func (s *Store) selectRuns(ctx context.Context, clauses string, args ...any) ([]Run, error) {
	_ = s.markAbandonedRuns(ctx) // A folder that cannot be written can still be read.
	rows, err := s.db.QueryContext(ctx, `SELECT id, job, triggered_by, dry_run, started, finished, status, error,
		source, target, equal, changed, missing, extra, duplicate_keys, remaining,
		inserted, updated, deleted, rejected, gone, skipped, not_counted, note, in_flight, scope, last_full,
		accepted
		FROM runs `+clauses, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	runs := []Run{}
	for rows.Next() {
		var (
			r                  Run
			c, w               = &r.Counts, &r.Writes
			started            int64
			finished, lastFull sql.NullInt64
		)
		err := rows.Scan(&r.ID, &r.Job, &r.Trigger, &r.DryRun, &started, &finished, &r.Status, &r.Error,
			&c.Source, &c.Target, &c.Equal, &c.Changed, &c.Missing, &c.Extra, &c.DuplicateKeys, &r.Remaining,
			&w.Inserted, &w.Updated, &w.Deleted, &w.Rejected, &w.Gone, &w.Skipped, &r.NotCounted, &r.Note,
			&c.InFlight, &r.Scope, &lastFull, &c.Accepted)
		if err != nil {
			return nil, err
		}
		r.Started = time.UnixMilli(started)
		if finished.Valid {
			r.Finished = time.UnixMilli(finished.Int64)
		}
		if lastFull.Valid {
			r.LastFull = time.UnixMilli(lastFull.Int64)
		}
		runs = append(runs, r)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Compare(b.ID, a.ID) })
	for i := range runs {
		if err := s.hideError(ctx, &runs[i]); err != nil {
			return nil, err
		}
	}
	return runs, nil
}
