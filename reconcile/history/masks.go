package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/naming"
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
	matches := func(glob string) bool { return naming.MatchesLoosely(glob, column) }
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
