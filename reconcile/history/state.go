package history

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Resume registers a job's schedule, and returns the time up to which its due runs have been handled. For a new or
// changed schedule that is now, so that no earlier run counts as missed.
func (s *Store) Resume(ctx context.Context, job, schedule string, now time.Time) (time.Time, error) {
	var served int64
	err := s.db.GetContext(ctx, &served, `INSERT INTO schedules (job, schedule, served) VALUES (?, ?, ?)
		ON CONFLICT (job) DO UPDATE SET
			served = iif(schedule = excluded.schedule, min(served, excluded.served), excluded.served),
			schedule = excluded.schedule
		RETURNING served`, job, schedule, now.UnixMilli())
	return time.UnixMilli(served), err
}

// Serve records that the due runs of a job's schedule have been handled up to a time.
func (s *Store) Serve(ctx context.Context, job, schedule string, upTo time.Time) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO schedules (job, schedule, served) VALUES (?, ?, ?)
		ON CONFLICT (job) DO UPDATE SET served = excluded.served WHERE schedule = excluded.schedule`,
		job, schedule, upTo.UnixMilli())
	return err
}

// AlertMemory returns the alert state that was last saved for a job and a destination, or nil.
func (s *Store) AlertMemory(ctx context.Context, job, destination string) ([]byte, error) {
	var memory []byte
	err := s.db.GetContext(ctx, &memory, `SELECT memory FROM alerts WHERE job = ? AND destination = ?`,
		job, destination)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return memory, err
}

// SaveAlertMemory saves what a destination has been told of a job.
func (s *Store) SaveAlertMemory(ctx context.Context, job, destination string, memory []byte) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO alerts (job, destination, memory) VALUES (?, ?, ?)
		ON CONFLICT (job, destination) DO UPDATE SET memory = excluded.memory`, job, destination, string(memory))
	return err
}
