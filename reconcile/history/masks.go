package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Masks has the globs of a job's masked columns, by the glob of the tables that they apply to.
type Masks map[string][]string

const withheld = "withheld, as it may hold a masked value"

// SetMasks gives the store the masks that each job has now. They hide keys that were stored before them too.
func (s *Store) SetMasks(of func(job string) map[string][]string) { s.masks.Store(&of) }

func (s *Store) masksOf(job string) Masks {
	if of := s.masks.Load(); of != nil {
		return (*of)(job)
	}
	return nil
}

func (m Masks) covers(pair, column string) bool {
	matches := func(glob string) bool { return matchesLoosely(glob, column) }
	for table, columns := range m {
		if PairName(pair).Matches(table) && slices.ContainsFunc(columns, matches) {
			return true
		}
	}
	return false
}

func (m Masks) coversKey(pair reconcile.Summary) bool {
	return slices.ContainsFunc(pair.Key, func(column string) bool { return m.covers(pair.Name, column) })
}

// hide masks the columns of the key that the masks cover, and reports whether any was in the clear.
func (k Key) hide(masks Masks, pair string) (changed bool) {
	hidden := value.AppendJSON(nil, value.Value{Kind: value.Masked})
	for column, stored := range k {
		if !slices.Equal(stored, hidden) && masks.covers(pair, column) {
			k[column], changed = hidden, true
		}
	}
	return changed
}

// hide masks the pair's keys, drops the texts that may quote them, and reports whether that changed anything.
func (p *Pair) hide(masks Masks) (changed bool) {
	if !masks.coversKey(p.Summary) {
		return false
	}
	for _, sample := range p.Samples {
		changed = sample.Key.hide(masks, p.Name) || changed
	}
	for i, rejection := range p.Rejections {
		changed = rejection.Key.hide(masks, p.Name) || changed
		if !p.KeyMasked {
			p.Rejections[i].Reason = withheld
		}
	}
	if !p.KeyMasked && p.Error != "" {
		p.Error = withheld
	}
	changed = changed || !p.KeyMasked && (p.Error != "" || len(p.Rejections) > 0)
	p.KeyMasked = true
	return changed
}

// hideError withholds a run's error if the pair that it comes from does.
func (s *Store) hideError(ctx context.Context, run *Run) error {
	if run.Error == "" {
		return nil
	}
	masks := s.masksOf(run.Job)
	if len(masks) == 0 {
		return nil
	}
	var detail []byte
	var pair Pair
	err := s.db.GetContext(ctx, &detail,
		`SELECT detail FROM pairs WHERE run = ? AND detail ->> '$.error' <> '' ORDER BY position LIMIT 1`, run.ID)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(detail, &pair); err != nil {
		return err
	}
	pair.hide(masks)
	run.Error = pair.Error
	return nil
}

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
