package combine

import (
	"maps"

	"github.com/reconcile/reconcile/reconcile/drift"
)

// Comparison sums up a [Combination]. It holds no key or value of any record.
type Comparison struct {
	Mode     Mode     `json:"mode"`
	Datasets []string `json:"datasets"`
	// KeyField is the names in Key, joined by commas.
	KeyField string        `json:"key_field"`
	Key      []string      `json:"key"`
	Stats    Stats         `json:"stats"`
	LeftOut  drift.LeftOut `json:"left_out,omitzero"`
	Warnings []string      `json:"warnings,omitempty"`
}

// Stats counts what a [Combination] holds.
type Stats struct {
	// Records counts the records of the result.
	Records int64 `json:"records"`
	// Matching counts the keys that every dataset has. Where the mode compares
	// values, their records must be equal too. Differing counts the other keys,
	// but in added and removed only those of the result.
	Matching  int64 `json:"matching"`
	Differing int64 `json:"differing"`
	// RecordsBySource counts each dataset's records, and SkippedBySource those left out for having no key.
	RecordsBySource map[string]int64 `json:"records_by_source"`
	SkippedBySource map[string]int64 `json:"skipped_by_source,omitzero"`
	// KeysByStatus counts the added and removed keys of two datasets, and the modified ones where values are compared.
	KeysByStatus map[string]int64 `json:"keys_by_status,omitzero"`
	// ChangesByField counts the changed values of diff and analyze, and ChangesByType the lines of analyze.
	ChangesByField map[string]int64 `json:"changes_by_field,omitzero"`
	ChangesByType  map[string]int64 `json:"changes_by_type,omitzero"`
	// SelectedBySource counts the records of a union or a merge by the dataset that ranked highest.
	SelectedBySource map[string]int64 `json:"selected_by_source,omitzero"`
	// ConflictsByField counts the conflicts of a merge.
	ConflictsByField map[string]int64 `json:"conflicts_by_field,omitzero"`
}

func (p *pass) stats() Stats {
	s := Stats{
		Records:         p.records,
		Matching:        p.matching,
		Differing:       p.keys - p.matching,
		RecordsBySource: map[string]int64{},
	}
	var skipped []int64
	for n, src := range p.sources {
		s.RecordsBySource[p.Datasets[n]] = src.loader.Rows.Len() + p.identical
		skipped = append(skipped, src.skipped)
	}
	if p.op.SkipMissingKeys {
		s.SkippedBySource = byName(p.Datasets, skipped)
	}
	byField := byName(p.columns.Names(), p.byField)
	maps.DeleteFunc(byField, func(_ string, count int64) bool { return count == 0 })
	switch p.Mode {
	case ModeAdded, ModeRemoved:
		s.Differing = p.records
		s.KeysByStatus = byName(changeTypes[:modified], p.byStatus[:])
	case ModeDiff:
		s.KeysByStatus = byName(changeTypes, p.byStatus[:])
		s.ChangesByField = byField
	case ModeAnalyze:
		s.KeysByStatus = byName(changeTypes, p.byStatus[:])
		s.ChangesByField = byField
		s.ChangesByType = byName(changeTypes, p.byType[:])
	case ModeUnion:
		s.SelectedBySource = byName(p.Datasets, p.selected)
	case ModeMerge:
		s.SelectedBySource = byName(p.Datasets, p.selected)
		s.ConflictsByField = byField
	case ModeIntersect:
	}
	return s
}

func byName(names []string, counts []int64) map[string]int64 {
	named := make(map[string]int64, len(names))
	for i, name := range names {
		named[name] = counts[i]
	}
	return named
}
