package history

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile"
)

// Acceptance is a difference that someone has said is not drift. It holds for as long as the key's rows stay the same.
type Acceptance struct {
	// ID names the key, also a masked one. The same key has another in each table, so that where it is in the
	// clear, it does not give away a masked one.
	ID    string `json:"id"`
	Table string `json:"table"`
	Sample
	// KeyColumns gives the order of the sample's key.
	KeyColumns []string `json:"key_columns"`
	Rows       int64    `json:"rows"`
	// Run is the one that found the difference.
	Run      int64     `json:"run"`
	Reason   string    `json:"reason"`
	By       string    `json:"by"`
	Accepted time.Time `json:"accepted"`
	// Until is zero for an acceptance that does not expire.
	Until time.Time `json:"until,omitzero"`

	keyHash, rowsHash reconcile.Hash
	filters           []byte
}

// NewAcceptance describes a difference of a pair. The caller adds why it is accepted, and by whom.
func NewAcceptance(pair *reconcile.PairResult, d reconcile.Difference) Acceptance {
	id := sha256.Sum256(append(d.KeyHash[:], pair.Name...))
	return Acceptance{
		ID: hex.EncodeToString(id[:len(d.KeyHash)]), Table: pair.Name, Rows: d.Rows, Accepted: now(),
		Sample: newSample(pair, d.Finding), KeyColumns: pair.Key,
		keyHash: d.KeyHash, rowsHash: d.RowsHash, filters: filtersHash(pair),
	}
}

// Accept stores acceptances, all or none. Each replaces any earlier one of its key.
func (s *Store) Accept(ctx context.Context, job string, acceptances []Acceptance) error {
	return s.transact(ctx, func(tx *sqlx.Tx) error {
		for _, a := range acceptances {
			detail, err := json.Marshal(a)
			if err == nil {
				_, err = tx.ExecContext(ctx, `REPLACE INTO acceptances VALUES (?, ?, ?, ?, ?, ?, ?)`,
					job, a.Table, a.keyHash[:], a.rowsHash[:], a.filters,
					sql.NullInt64{Int64: a.Until.UnixMilli(), Valid: !a.Until.IsZero()}, string(detail))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// inForce is the end of a query for a job's acceptances that have not expired by a time.
const inForce = ` FROM acceptances WHERE job = ? AND (until IS NULL OR until > ?)`

// Acceptances returns those of a job that have not expired, by table.
func (s *Store) Acceptances(ctx context.Context, job string) ([]Acceptance, error) {
	var stored []struct{ Hash, Detail []byte }
	err := s.db.SelectContext(ctx, &stored, `SELECT key_hash AS hash, detail`+inForce+` ORDER BY pair, rowid`,
		job, now().UnixMilli())
	if err != nil {
		return nil, err
	}
	all, masks := make([]Acceptance, len(stored)), s.masksOf(job)
	for i, row := range stored {
		if err := json.Unmarshal(row.Detail, &all[i]); err != nil {
			return nil, err
		}
		all[i].keyHash = reconcile.Hash(row.Hash)
		all[i].Key.hide(masks, all[i].Table)
	}
	return all, nil
}

// CountAcceptances returns the length of [Store.Acceptances].
func (s *Store) CountAcceptances(ctx context.Context, job string) (count int64, err error) {
	err = s.db.GetContext(ctx, &count, `SELECT count(*)`+inForce, job, now().UnixMilli())
	return count, err
}

// HasAcceptances reports whether any job has one that has not expired.
func (s *Store) HasAcceptances(ctx context.Context) (has bool, err error) {
	err = s.db.GetContext(ctx, &has, `SELECT EXISTS (SELECT 1 FROM acceptances WHERE until IS NULL OR until > ?)`,
		now().UnixMilli())
	return has, err
}

// Withdraw removes some of [Store.Acceptances], all or none.
func (s *Store) Withdraw(ctx context.Context, job string, acceptances []Acceptance) error {
	return s.transact(ctx, func(tx *sqlx.Tx) error {
		for _, a := range acceptances {
			_, err := tx.ExecContext(ctx, `DELETE FROM acceptances WHERE job = ? AND pair = ? AND key_hash = ?`,
				job, a.Table, a.keyHash[:])
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Accepted returns what a run of a job needs to recognise its accepted differences: the salt, and for each pair its
// [reconcile.Review.Accepted].
func (s *Store) Accepted(
	ctx context.Context, job string,
) (salt []byte, byPair map[string]map[reconcile.Hash]reconcile.Hash, err error) {
	if err := s.db.GetContext(ctx, &salt, `SELECT salt FROM salt`); err != nil {
		return nil, nil, err
	}
	rows, err := s.db.QueryContext(ctx, `SELECT pair, key_hash, rows_hash`+inForce, job, now().UnixMilli())
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	byPair = map[string]map[reconcile.Hash]reconcile.Hash{}
	for rows.Next() {
		var pair string
		var key, content []byte
		if err := rows.Scan(&pair, &key, &content); err != nil {
			return nil, nil, err
		}
		if byPair[pair] == nil {
			byPair[pair] = map[reconcile.Hash]reconcile.Hash{}
		}
		byPair[pair][reconcile.Hash(key)] = reconcile.Hash(content)
	}
	return salt, byPair, rows.Err()
}
