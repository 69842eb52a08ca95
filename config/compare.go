package config

// Compare is a set operation, a field analysis or a merge. The job's columns,
// ignore, rules, where, map, types, date_format and encoding apply to all its datasets.
type Compare struct {
	// Datasets are compared in this order.
	Datasets []Dataset `yaml:"datasets"`
	// Mode is the operation. The default is diff.
	Mode string `yaml:"mode" enum:"added,removed,diff,intersect,union,analyze,merge"`
	// On names the key fields.
	On []string `yaml:"on"`
	// CompareFields narrows what diff and analyze compare, and what merge merges.
	CompareFields []string `yaml:"compare_fields"`
	// MissingKey says what to do with a record that has no key. The default is error.
	MissingKey string `yaml:"missing_key" enum:"error,skip"`

	// Prefer says whether a merge ranks the first or the last dataset highest. The default is first.
	Prefer string `yaml:"prefer" enum:"first,last"`
	// Newest is a column by which a merge ranks the records of a key, the greatest first.
	Newest string `yaml:"newest"`
	// RequireAll makes a merge keep only the keys that every dataset has.
	RequireAll bool `yaml:"require_all"`
	// Conflicts is a JSON file that lists the fields on which a merge's datasets disagree.
	Conflicts Path `yaml:"conflicts" holds:"path"`

	// Out is a file or a table for the result.
	Out Dataset `yaml:"out"`
	// IfExists says what to do with an out table that exists. The default is fail.
	IfExists string `yaml:"if_exists" enum:"fail,append"`
	// AllowEmpty lets an empty result replace an out file that has records.
	AllowEmpty bool `yaml:"allow_empty"`
}
