package option

import (
	"fmt"
	"regexp"
)

// Spelling is the way in which a caller names options, so that a message can give advice in the same terms.
type Spelling int

// The spellings.
const (
	// Fields are those of the library's structs, as in Pair.Key.
	Fields Spelling = iota
	// Flags are those of the command line, as in --key.
	Flags
	// ConfigKeys are those of a job in the configuration file, as in "key".
	ConfigKeys
)

// spellings has, for each flag that a message names, the key in the configuration and the field in the library.
var spellings = map[string]struct{ key, field string }{
	"allow-empty":      {"allow_empty", "Compare.AllowEmpty"},
	"compare-fields":   {"compare_fields", "Operation.Fields"},
	"date-format":      {"date_format", "Input.DateFormat"},
	"expect-matches":   {"expect_matches", "Dataset.ExpectMatches"},
	"fail-on":          {"fail_on", "Pair.FailOn"},
	"header":           {"header", "File.Header"},
	"ignore":           {"ignore", "Ignore"},
	"key":              {"key", "Pair.Key"},
	"keys-only":        {"keys_only", "Pair.KeysOnly"},
	"map":              {"map", "Input.Rename"},
	"map-table":        {"map_tables", "Job.MapTables"},
	"match-names":      {"match_names", "Pair.MatchNames"},
	"max-deletes":      {"max_deletes", "WriteOptions.MaxDeletes"},
	"max-runtime":      {"max_runtime", "Tuning.MaxRuntime"},
	"min-rows":         {"min_rows", "Pair.MinRows"},
	"missing-key":      {"missing_key", "Operation.SkipMissingKeys"},
	"newest":           {"newest", "Operation.Newest"},
	"no-key":           {"no_key", "WriteOptions.NoKey"},
	"on":               {"on", "Operation.Key"},
	"prefer":           {"prefer", "Operation.PreferLast"},
	"require-all":      {"require_all", "Operation.RequireAll"},
	"settle":           {"settle", "Pair.Settle"},
	"since":            {"since", "Pair.Since"},
	"strategy":         {"strategy", "Pair.Strategy"},
	"source-where":     {"source_where", "Source.Where"},
	"tables":           {"tables", "Job.Tables"},
	"target-where":     {"target_where", "Target.Where"},
	"temp-dir":         {"temp_dir", "Tuning.TempDir"},
	"type":             {"types", "Input.Types"},
	"write-to-replica": {"to_replica", "WriteOptions.ToReplica"},
	"where":            {"where", "Pair.Where"},
	"which":            {"which", "Pair.Which"},
}

// flagPattern matches a flag, and its argument where that is an assignment such as zip=text, or a way to match
// names.
var flagPattern = regexp.MustCompile(`--([a-z-]+)(?: ([^\s=]+)=([^\s,;]*[^\s,;.:])| (loose|strict)\b)?`)

// Text returns a message, which names options as flags, with the options in this spelling.
// The message must be the program's own text: a user's values are put in afterwards, as by [Spelling.Errorf].
func (s Spelling) Text(message string) string {
	return flagPattern.ReplaceAllStringFunc(message, func(flag string) string {
		parts := flagPattern.FindStringSubmatch(flag)
		names, known := spellings[parts[1]]
		name := names.field
		if s == ConfigKeys {
			name = names.key
		}
		switch {
		case s == Flags || !known:
			return flag
		case parts[2] != "":
			return name + ": {" + parts[2] + ": " + parts[3] + "}"
		case parts[4] != "":
			return name + ": " + parts[4]
		case s == ConfigKeys:
			return `"` + name + `"`
		}
		return name
	})
}

// Errorf is [fmt.Errorf] for a format that names options as flags.
func (s Spelling) Errorf(format string, args ...any) error {
	return fmt.Errorf(s.Text(format), args...)
}

// Setting returns a flag, which is named without its dashes, with a value, in this spelling.
func (s Spelling) Setting(flag, value string) string {
	switch s {
	case Flags:
		return "--" + flag + " " + value
	case ConfigKeys:
		return spellings[flag].key + ": " + value
	default:
		return spellings[flag].field + ": " + value
	}
}
