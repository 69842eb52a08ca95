package diff

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"iter"
	"slices"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/pattern"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// hasher makes the hashes of a [drift.Review].
type hasher struct {
	columns *mapping.Mapping
	mac     hash.Hash
	buffer  []byte
}

func (c *Comparison) newHasher() *hasher {
	return &hasher{columns: c.columns, mac: hmac.New(sha256.New, c.options.Review.Salt)}
}

func (h *hasher) sum(input []byte) drift.Hash {
	h.mac.Reset()
	h.mac.Write(input)
	h.buffer = h.mac.Sum(h.buffer[:0])
	return drift.Hash(h.buffer)
}

// addRows adds the hash of a finding to that of its key's others, whose order then does not matter. NULLs are left
// out, so that adding an empty column to a table changes no hash.
func (h *hasher) addRows(total *drift.Hash, f *Row) {
	input := h.buffer[:0]
	field := func(kind byte, content []byte) {
		input = append(binary.AppendUvarint(append(input, kind), uint64(len(content))), content...)
	}
	field(byte(f.Status), f.Key)
	for side, cells := range f.Rows {
		for i, v := range cells.All() {
			if v.Kind != value.Null {
				field(byte(side), []byte(h.columns.Columns[i].Name))
				field(byte(v.Kind), v.Bytes)
			}
		}
	}
	h.buffer = input
	sum, order := h.sum(input), binary.BigEndian
	for i := 0; i < len(total); i += 8 {
		order.PutUint64(total[i:], order.Uint64(total[i:])+order.Uint64(sum[i:]))
	}
}

// reviewsRows reports whether the pair's differences can be recognised. Those of an absent table cannot: a repair
// creates and fills it whole.
func (c *Comparison) reviewsRows() bool {
	return c.options.Review != nil && c.description.Schema.Absent == ""
}

// SetAcceptedApart takes the keys whose rows are just as they were accepted out of the differences, and counts them.
// Call it after the last reading.
func (c *Comparison) SetAcceptedApart() error {
	if !c.reviewsRows() || len(c.options.Review.Accepted) == 0 {
		return nil
	}
	h, accepted, found := c.newHasher(), c.options.Review.Accepted, map[drift.Hash]drift.Hash{}
	kinds := map[drift.Hash]drift.Kind{}
	err := EachRow(c.findings.differences, func(f *Row) error {
		key := h.sum(f.Key)
		if _, listed := accepted[key]; listed {
			kinds[key] |= f.Status & differing
			rows := found[key]
			h.addRows(&rows, f)
			found[key] = rows
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.accepted = map[drift.Hash]bool{}
	for key, rows := range found {
		if accepted[key] == rows {
			c.accepted[key] = true
		}
	}
	if err := c.sight(kinds); err != nil {
		return err
	}
	return c.setApart(c.accepted)
}

// SetApartLike is [Comparison.SetAcceptedApart] for the keys that another comparison of the pair has accepted.
func (c *Comparison) SetApartLike(other *Comparison) error { return c.setApart(other.accepted) }

func (c *Comparison) setApart(keys map[drift.Hash]bool) error {
	if len(keys) == 0 {
		return nil
	}
	found, h, comparer := c.findings, c.newHasher(), mapping.NewComparer(c.columns)
	all := found.differences
	defer all.Reset()
	found.differences = found.memory.NewSorter()
	found.columns, found.values = slices.Clone(found.columns), pattern.Totals{}
	counts := map[drift.Kind]*int64{
		drift.Missing: &found.drifted.Missing, drift.Changed: &found.drifted.Changed, drift.Extra: &found.drifted.Extra,
	}
	err := EachRow(all, func(f *Row) error {
		if counts[f.Status] == nil || !keys[h.sum(f.Key)] {
			return f.AddTo(found.differences, &found.encoded)
		}
		f.Accepted = true
		found.drifted.Accepted++
		*counts[f.Status]--
		for _, position := range f.Changed(nil, &comparer) {
			found.columns[position]--
		}
		return f.AddTo(found.accepted, &found.encoded)
	})
	if err == nil {
		err = found.accepted.Finish()
	}
	if err != nil {
		return err
	}
	return found.finish()
}

// Remaining yields, in key order, the keys that have rows of some statuses which no write has mended. Masked values are
// hidden. It yields none without [Options.Review].
func (c *Comparison) Remaining(kinds drift.Kind) iter.Seq2[drift.Difference, error] {
	return func(yield func(drift.Difference, error) bool) {
		if !c.reviewsRows() {
			return
		}
		var (
			h, comparer = c.newHasher(), mapping.NewComparer(c.columns)
			current     drift.Difference
			key         []byte
			wanted      bool
		)
		err := c.eachOfKinds(differing, func(_ int, f *Row, outcome drift.Outcome, _ []byte) error {
			if outcome.Mended() {
				return nil
			}
			if current.Rows == 0 || !bytes.Equal(key, f.Key) {
				if wanted && !yield(current, nil) {
					return work.ErrStop
				}
				key, wanted = append(key[:0], f.Key...), false
				current = drift.Difference{KeyHash: h.sum(key), Finding: drift.Finding{
					Status: f.Status, Repeated: f.Repeated, Changed: f.Changed(nil, &comparer), Outcome: outcome,
					Source: bytes.Clone(c.columns.Mask(new(value.Cells), f.Rows[mapping.Source])),
					Target: bytes.Clone(c.columns.Mask(new(value.Cells), f.Rows[mapping.Target])),
				}}
			}
			current.Rows++
			wanted = wanted || f.Status&kinds != 0
			h.addRows(&current.RowsHash, f)
			return nil
		})
		if err == nil && wanted {
			yield(current, nil)
		} else if err != nil && !errors.Is(err, work.ErrStop) {
			yield(drift.Difference{}, err)
		}
	}
}

// looksUpReviewedKeys reports whether the review's keys can take the place of a whole reading.
func (c *Comparison) looksUpReviewedKeys() bool {
	misfit := func(key value.Cells) bool { return len(key.Values(nil)) != len(c.columns.Key) }
	return c.reviewsRows() && len(c.options.Review.Keys) > 0 && c.bothLive() && c.window == nil &&
		!slices.ContainsFunc(c.options.Review.Keys, misfit)
}

func (c *Comparison) readReviewedKeys(ctx context.Context) error {
	k, d := c.newCandidates(), c.newDiffer(c.findings)
	defer k.sorter.Reset()
	defer d.close()
	if err := k.addAll(c.options.Review.Keys); err != nil {
		return err
	}
	return c.compareCandidates(ctx, k, d)
}
