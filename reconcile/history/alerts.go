package history

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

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

// reservedBytes is the size of a file of [ReservedMemory]. The memory of one alert is far less.
const reservedBytes = 1024

// ReservedMemory keeps what destinations have been told of the state folder itself, and so cannot rely on its database.
// It has a small file for each, which it overwrites in place. Once made, such a file needs no room on a full disk.
type ReservedMemory struct{ folder }

// NewReservedMemory returns that of a state folder. It does not make the folder.
func NewReservedMemory(dir string) ReservedMemory { return ReservedMemory{folder(dir)} }

// AlertMemory is as [Store.AlertMemory].
func (m ReservedMemory) AlertMemory(_ context.Context, job, destination string) ([]byte, error) {
	memory, err := os.ReadFile(m.fileFor("told", job, destination))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return bytes.TrimSpace(memory), err
}

// SaveAlertMemory is as [Store.SaveAlertMemory].
func (m ReservedMemory) SaveAlertMemory(_ context.Context, job, destination string, memory []byte) error {
	file, err := os.OpenFile(m.fileFor("told", job, destination), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-*s", reservedBytes, memory)
	return errors.Join(err, file.Close())
}
