package history

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile"
)

// filtersHash stands for the filters under which a pair was compared.
func filtersHash(pair *reconcile.PairResult) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", pair.Terms.Filters))
	return sum[:]
}

// endOutlived removes the acceptances of a pair whose keys the run has found equal, or to differ in another way. If
// such a difference comes back, nobody has accepted it.
func (r *Recording) endOutlived(ctx context.Context, tx *sqlx.Tx, pair *reconcile.PairResult) error {
	if r.DryRun || len(pair.Sightings) == 0 {
		return nil
	}
	var stored []struct {
		Hash, Filters, Detail []byte
	}
	err := tx.SelectContext(ctx, &stored,
		`SELECT key_hash AS hash, filters, detail FROM acceptances WHERE job = ? AND pair = ?`, r.Job, pair.Name)
	if err != nil {
		return err
	}
	const ofKey = ` WHERE job = ? AND pair = ? AND key_hash = ?`
	filters := filtersHash(pair)
	for _, row := range stored {
		var a Acceptance
		if err := json.Unmarshal(row.Detail, &a); err != nil {
			return err
		}
		sighting, compared := pair.Sightings[reconcile.Hash(row.Hash)]
		// Other filters may hide the key's rows, until they have been seen under those.
		switch sameFilters := bytes.Equal(row.Filters, filters); {
		case !compared, a.Accepted.After(r.Started):
		case sighting.AsAccepted && !sameFilters:
			_, err = tx.ExecContext(ctx, `UPDATE acceptances SET filters = ?`+ofKey,
				filters, r.Job, pair.Name, row.Hash)
		case sameFilters && a.isOutlived(sighting, pair.Scope):
			_, err = tx.ExecContext(ctx, `DELETE FROM acceptances`+ofKey, r.Job, pair.Name, row.Hash)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isOutlived reports whether a run of some scope has shown that the key no longer differs as it was accepted.
func (a Acceptance) isOutlived(sighting reconcile.Sighting, scope reconcile.Scope) bool {
	if sighting.AsAccepted || scope != reconcile.ScopeKeys {
		return !sighting.AsAccepted
	}
	// Keys alone tell only which side lacks a row.
	lacked := a.Status != reconcile.Changed.String() && !a.Repeated
	return lacked && sighting.Kinds == 0 || !a.Repeated && sighting.Kinds != 0 && sighting.Kinds.String() != a.Status
}
