package job

import (
	"cmp"

	"github.com/reconcile/reconcile/config"
)

// settingsFor returns the settings for one table: the job's, with every override that matches one of its names applied.
func settingsFor(job *config.Job, names ...string) config.Pair {
	settings := job.Pair
	for _, glob := range globsFirst(job.Overrides) {
		if matchesAny(glob, names) {
			settings = override(settings, job.Overrides[glob])
		}
	}
	return settings
}

func override(base, top config.Pair) config.Pair {
	return config.Pair{
		Key:         orList(top.Key, base.Key),
		Columns:     orList(top.Columns, base.Columns),
		Ignore:      orList(top.Ignore, base.Ignore),
		MatchNames:  cmp.Or(top.MatchNames, base.MatchNames),
		Structure:   cmp.Or(top.Structure, base.Structure),
		Reading:     mergeReadOptions(base.Reading, top.Reading),
		Where:       cmp.Or(top.Where, base.Where),
		SourceWhere: cmp.Or(top.SourceWhere, base.SourceWhere),
		TargetWhere: cmp.Or(top.TargetWhere, base.TargetWhere),
		Since:       cmp.Or(top.Since, base.Since),
		Incremental: cmp.Or(top.Incremental, base.Incremental),
		FullEvery:   cmp.Or(top.FullEvery, base.FullEvery),
		KeysOnly:    cmp.Or(top.KeysOnly, base.KeysOnly),
		MinRows:     cmp.Or(top.MinRows, base.MinRows),
		Rules:       overrideRules(base.Rules, top.Rules),
		Settle:      cmp.Or(top.Settle, base.Settle),
		FailOn:      orList(top.FailOn, base.FailOn),
		Which:       orList(top.Which, base.Which),
		Strategy:    cmp.Or(top.Strategy, base.Strategy),
		ChunkRows:   cmp.Or(top.ChunkRows, base.ChunkRows),
		Write:       cmp.Or(top.Write, base.Write),
	}
}

// overrideRules replaces the rules of the columns that top names. A column that base masks stays masked.
func overrideRules(base, top map[string]config.Rule) map[string]config.Rule {
	all := mergeMaps(base, top)
	for column, rule := range top {
		rule.Mask = rule.Mask || base[column].Mask
		all[column] = rule
	}
	return all
}

// orList returns list unless it is nil. An empty list counts as given.
func orList(list, otherwise []string) []string {
	if list != nil {
		return list
	}
	return otherwise
}
