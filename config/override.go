package config

import (
	"cmp"
	"maps"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// SettingsFor returns the settings for one table: the job's, with every override that matches one of its names applied.
func (j *Job) SettingsFor(names ...string) Pair {
	settings := j.Pair
	for _, glob := range naming.GlobsFirst(j.Overrides) {
		if naming.MatchesAny(glob, names) {
			settings = settings.Override(j.Overrides[glob])
		}
	}
	return settings
}

// Override returns the settings, with each one that top sets replaced.
func (p Pair) Override(top Pair) Pair {
	return Pair{
		Key:         orList(top.Key, p.Key),
		Columns:     orList(top.Columns, p.Columns),
		Ignore:      orList(top.Ignore, p.Ignore),
		MatchNames:  cmp.Or(top.MatchNames, p.MatchNames),
		Structure:   cmp.Or(top.Structure, p.Structure),
		Reading:     p.Reading.Override(top.Reading),
		Where:       cmp.Or(top.Where, p.Where),
		SourceWhere: cmp.Or(top.SourceWhere, p.SourceWhere),
		TargetWhere: cmp.Or(top.TargetWhere, p.TargetWhere),
		Since:       cmp.Or(top.Since, p.Since),
		Incremental: cmp.Or(top.Incremental, p.Incremental),
		FullEvery:   cmp.Or(top.FullEvery, p.FullEvery),
		KeysOnly:    cmp.Or(top.KeysOnly, p.KeysOnly),
		MinRows:     cmp.Or(top.MinRows, p.MinRows),
		Rules:       overrideRules(p.Rules, top.Rules),
		Settle:      cmp.Or(top.Settle, p.Settle),
		FailOn:      orList(top.FailOn, p.FailOn),
		Which:       orList(top.Which, p.Which),
		Strategy:    cmp.Or(top.Strategy, p.Strategy),
		ChunkRows:   cmp.Or(top.ChunkRows, p.ChunkRows),
		Write:       cmp.Or(top.Write, p.Write),
	}
}

// overrideRules replaces the rules of the columns that top names. A column that base masks stays masked.
func overrideRules(base, top map[string]Rule) map[string]Rule {
	all := mergeMaps(base, top)
	for column, rule := range top {
		rule.Mask = rule.Mask || base[column].Mask
		all[column] = rule
	}
	return all
}

// Override returns the options, with each one that top sets replaced.
func (r Reading) Override(top Reading) Reading {
	return Reading{
		Map: mergeMaps(r.Map, top.Map), Types: mergeMaps(r.Types, top.Types),
		Set: mergeMaps(r.Set, top.Set), Compute: mergeMaps(r.Compute, top.Compute),
		DateFormat: cmp.Or(top.DateFormat, r.DateFormat), Encoding: cmp.Or(top.Encoding, r.Encoding),
		Header: cmp.Or(top.Header, r.Header), SkipFooter: cmp.Or(top.SkipFooter, r.SkipFooter),
		Null: orList(top.Null, r.Null), Quote: cmp.Or(top.Quote, r.Quote),
		Escape: cmp.Or(top.Escape, r.Escape), Delimiter: cmp.Or(top.Delimiter, r.Delimiter),
	}
}

// orList returns list unless it is nil. An empty list counts as given.
func orList(list, otherwise []string) []string {
	if list != nil {
		return list
	}
	return otherwise
}

// WithEntry returns a copy of a map, which may be nil, with one more entry. Settings share their maps, so none is
// changed in place.
func WithEntry[V any](entries map[string]V, key string, value V) map[string]V {
	return mergeMaps(entries, map[string]V{key: value})
}

// mergeMaps returns a new map with the entries of both. Where both have a key, top wins.
func mergeMaps[V any](base, top map[string]V) map[string]V {
	all := make(map[string]V, len(base)+len(top))
	maps.Copy(all, base)
	maps.Copy(all, top)
	return all
}
