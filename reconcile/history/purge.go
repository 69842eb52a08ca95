package history

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile"
)

// masksOfRun returns the job's masks, with the key columns that a result has masked: only a run knows those that a
// query derives from a masked column.
func (r *Recording) masksOfRun(result *reconcile.Result) Masks {
	masks := Masks{}
	maps.Copy(masks, r.store.masksOf(r.Job))
	for _, pair := range result.Pairs {
		for _, rule := range pair.Terms.Rules {
			if rule.Mask && slices.Contains(pair.Key, rule.Column) && !masks.covers(pair.Name, rule.Column) {
				masks[pair.Name] = slices.Concat(masks[pair.Name], []string{rule.Column})
			}
		}
	}
	return masks
}

// purge removes masked keys from all that is stored of the job, if its masks have changed since the last time.
func (r *Recording) purge(ctx context.Context, tx *sqlx.Tx, masks Masks) (purged bool, err error) {
	text, err := json.Marshal(masks)
	if err != nil {
		return false, err
	}
	noted, err := tx.ExecContext(ctx, `INSERT INTO purges VALUES (?, ?)
		ON CONFLICT DO UPDATE SET masks = excluded.masks WHERE masks <> excluded.masks`, r.Job, string(text))
	if err != nil {
		return false, err
	}
	if changes, err := noted.RowsAffected(); err != nil || changes == 0 || len(masks) == 0 {
		return false, err
	}
	if err := r.purgePairs(ctx, tx, masks); err != nil {
		return false, err
	}
	return true, r.purgeAcceptances(ctx, tx, masks)
}

type storedDetail struct {
	ID     int64
	Detail []byte
}

func (r *Recording) purgePairs(ctx context.Context, tx *sqlx.Tx, masks Masks) error {
	for last := int64(0); ; {
		var batch []storedDetail
		err := tx.SelectContext(ctx, &batch, `SELECT rowid AS id, detail FROM pairs WHERE rowid > ?
			AND (SELECT job FROM runs WHERE runs.id = run) = ? ORDER BY rowid LIMIT 500`, last, r.Job)
		if err != nil || len(batch) == 0 {
			return err
		}
		for _, row := range batch {
			if err := r.purgePair(ctx, tx, masks, row); err != nil {
				return err
			}
			last = row.ID
		}
	}
}

func (r *Recording) purgePair(ctx context.Context, tx *sqlx.Tx, masks Masks, row storedDetail) error {
	var pair Pair
	if err := json.Unmarshal(row.Detail, &pair); err != nil {
		return err
	}
	oldError := pair.Error
	if !pair.hide(masks) {
		return nil
	}
	detail, err := json.Marshal(pair)
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE pairs SET detail = ? WHERE rowid = ?`, string(detail), row.ID)
	}
	if err == nil {
		_, err = tx.ExecContext(ctx,
			`UPDATE runs SET error = ? WHERE id = (SELECT run FROM pairs WHERE rowid = ?) AND error = ?`,
			pair.Error, row.ID, oldError)
	}
	if err == nil {
		_, err = tx.ExecContext(ctx,
			`UPDATE differences SET key_cells = NULL WHERE job = ? AND pair = ? AND key_cells IS NOT NULL`,
			r.Job, pair.Name)
	}
	return err
}

func (r *Recording) purgeAcceptances(ctx context.Context, tx *sqlx.Tx, masks Masks) error {
	var all []storedDetail
	err := tx.SelectContext(ctx, &all, `SELECT rowid AS id, detail FROM acceptances WHERE job = ?`, r.Job)
	if err != nil {
		return err
	}
	for _, row := range all {
		var a Acceptance
		if err := json.Unmarshal(row.Detail, &a); err != nil {
			return err
		}
		if !a.Key.hide(masks, a.Table) {
			continue
		}
		detail, err := json.Marshal(a)
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE acceptances SET detail = ? WHERE rowid = ?`, string(detail), row.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
