package history

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// The most differences that are remembered, so that the state stays small however many rows differ.
const (
	MaxPairDifferences = 10_000
	maxJobDifferences  = 100_000
)

// Difference is a key that was drift in the latest comparison of its pair.
type Difference struct {
	KeyHash, RowsHash reconcile.Hash
	// FirstRun is the run since which the key's rows have been just as they are.
	FirstRun int64
	Rows     int64
	// Key is nil if it cannot be looked up: it is masked or long, or the pair has none.
	Key value.Cells
}

// Keys returns the keys by which differences can be looked up, or nil if one of them cannot.
func Keys(differences []Difference) (keys []value.Cells) {
	for _, d := range differences {
		if d.Key == nil {
			return nil
		}
		keys = append(keys, d.Key)
	}
	return keys
}

// Differences returns those of a pair, the newest first.
func (s *Store) Differences(ctx context.Context, job, pair string) ([]Difference, error) {
	return selectDifferences(ctx, s.db, job, pair)
}

func selectDifferences(ctx context.Context, db sqlx.QueryerContext, job, pair string) (all []Difference, err error) {
	rows, err := db.QueryContext(ctx, `SELECT key_hash, rows_hash, first_run, row_count, key_cells FROM differences
		WHERE job = ? AND pair = ? ORDER BY first_run DESC, rowid`, job, pair)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var d Difference
		var keyHash, rowsHash, key []byte
		if err := rows.Scan(&keyHash, &rowsHash, &d.FirstRun, &d.Rows, &key); err != nil {
			return nil, err
		}
		copy(d.KeyHash[:], keyHash)
		copy(d.RowsHash[:], rowsHash)
		d.Key = key
		all = append(all, d)
	}
	return all, rows.Err()
}

// RememberDifferences replaces what is stored of the pairs that a result has compared, and gives each its
// [reconcile.Trend]. It ends the acceptances that no longer describe their keys. The run must have been made with the
// store's salt.
func (r *Recording) RememberDifferences(ctx context.Context, result *reconcile.Result) error {
	room := maxJobDifferences
	return r.store.transact(ctx, func(tx *sqlx.Tx) error {
		for _, pair := range result.Pairs {
			if pair.Status == reconcile.StatusError || pair.Comparison != nil {
				continue
			}
			found, err := differencesOf(pair, r.ID, min(room, MaxPairDifferences))
			if err == nil {
				err = r.remember(ctx, tx, pair, found)
			}
			if err == nil {
				err = r.endOutlived(ctx, tx, pair)
			}
			if err != nil {
				return err
			}
			room -= len(found)
		}
		return nil
	})
}

// countedKinds returns the kinds of rows that are left as drift, and count for a pair's status.
func countedKinds(pair reconcile.Summary) (kinds reconcile.Drift) {
	counted := pair.RowsCounted()
	for _, kind := range []reconcile.Drift{reconcile.Missing, reconcile.Changed, reconcile.Extra} {
		if *counted.Of(kind) > 0 {
			kinds |= kind
		}
	}
	return kinds
}

func differencesOf(pair *reconcile.PairResult, run int64, limit int) (found []Difference, err error) {
	kinds := countedKinds(pair.Summary)
	if kinds == 0 {
		return nil, nil
	}
	for d, err := range pair.Differences(kinds) {
		if err != nil || len(found) == limit {
			return found, err
		}
		key := d.Present().Pick(nil, pair.KeyColumns)
		masked := slices.ContainsFunc(key.Values(nil), func(v value.Value) bool { return v.Kind == value.Masked })
		if masked || len(key) == 0 || len(key) > 2*maxKeyBytes {
			key = nil
		}
		found = append(found, Difference{d.KeyHash, d.RowsHash, run, d.Rows, key})
	}
	return found, nil
}

// remember stores the differences of one pair, and sets its trend from those of the run before.
func (r *Recording) remember(ctx context.Context, tx *sqlx.Tx, pair *reconcile.PairResult, found []Difference) error {
	var since, before sql.NullInt64
	err := tx.QueryRowContext(ctx, `SELECT drifted_since, differing FROM standings WHERE job = ? AND pair = ?`,
		r.Job, pair.Name).Scan(&since, &before)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	old, err := selectDifferences(ctx, tx, r.Job, pair.Name)
	if err != nil {
		return err
	}
	newRows, err := r.replaceDifferences(ctx, tx, pair, old, found)
	if err != nil {
		return err
	}

	differing := pair.RowsCounted().Total()
	if before.Valid && differing > 0 {
		if rowsOf(old) < before.Int64 {
			newRows = 0 // A key that was not remembered may have differed all the same.
		}
		pair.NewIsMinimum = rowsOf(old) < before.Int64 || rowsOf(found) < differing && before.Int64 > 0
		pair.New = new(max(newRows, differing-before.Int64))
	}
	switch {
	case pair.Remaining > 0 && !since.Valid:
		since = sql.NullInt64{Int64: r.Started.UnixMilli(), Valid: true}
	case pair.Remaining == 0 && !pair.Unfinished:
		since = sql.NullInt64{}
	}
	if pair.Remaining > 0 {
		pair.DriftedSince = time.UnixMilli(since.Int64).UTC()
	}
	if pair.Unfinished {
		differing = max(differing, before.Int64)
	}
	_, err = tx.ExecContext(ctx, `REPLACE INTO standings VALUES (?, ?, ?, ?)`, r.Job, pair.Name, since, differing)
	return err
}

func rowsOf(differences []Difference) (rows int64) {
	for _, d := range differences {
		rows += d.Rows
	}
	return rows
}

// replaceDifferences writes only what has changed, and returns the number of rows that are new.
func (r *Recording) replaceDifferences(
	ctx context.Context, tx *sqlx.Tx, pair *reconcile.PairResult, old, found []Difference,
) (newRows int64, err error) {
	if len(old)+len(found) == 0 {
		return 0, nil
	}
	gone := make(map[reconcile.Hash]reconcile.Hash, len(old))
	for _, d := range old {
		gone[d.KeyHash] = d.RowsHash
	}
	insert, err := tx.PrepareContext(ctx, `REPLACE INTO differences VALUES (?, ?, ?, ?, ?, ?, nullif(?, x''))`)
	if err != nil {
		return 0, err
	}
	defer insert.Close()
	for _, d := range found {
		if gone[d.KeyHash] != d.RowsHash {
			newRows += d.Rows
			_, err = insert.ExecContext(ctx,
				r.Job, pair.Name, d.KeyHash[:], d.RowsHash[:], d.FirstRun, d.Rows, []byte(d.Key))
		}
		if err != nil {
			return 0, err
		}
		delete(gone, d.KeyHash)
	}
	// An unfinished pass has not looked at all the keys that it has not found.
	if pair.Unfinished && len(gone)+len(found) <= MaxPairDifferences {
		return newRows, nil
	}
	remove, err := tx.PrepareContext(ctx, `DELETE FROM differences WHERE job = ? AND pair = ? AND key_hash = ?`)
	if err != nil {
		return 0, err
	}
	defer remove.Close()
	for key := range gone {
		if _, err := remove.ExecContext(ctx, r.Job, pair.Name, key[:]); err != nil {
			return 0, err
		}
	}
	return newRows, nil
}
