package history

import (
	"context"
	"time"
)

// RegisterSchedule notes a job's schedule, and returns the time up to which its due runs have been handled. For a new
// or changed schedule that is now, so that no earlier run counts as missed.
func (s *Store) RegisterSchedule(ctx context.Context, job, schedule string, now time.Time) (time.Time, error) {
	var served int64
	err := s.db.GetContext(ctx, &served, `INSERT INTO schedules (job, schedule, served) VALUES (?, ?, ?)
		ON CONFLICT (job) DO UPDATE SET
			served = iif(schedule = excluded.schedule, min(served, excluded.served), excluded.served),
			schedule = excluded.schedule
		RETURNING served`, job, schedule, now.UnixMilli())
	return time.UnixMilli(served), err
}

// MarkServed records that the due runs of a job's schedule have been handled up to a time.
func (s *Store) MarkServed(ctx context.Context, job, schedule string, upTo time.Time) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO schedules (job, schedule, served) VALUES (?, ?, ?)
		ON CONFLICT (job) DO UPDATE SET served = excluded.served WHERE schedule = excluded.schedule`,
		job, schedule, upTo.UnixMilli())
	return err
}
