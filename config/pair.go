package config

import (
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// Pair holds the settings for comparing one source with one target.
type Pair struct {
	// Key names the columns that identify a row. The default is the source's primary or unique key, else the target's.
	Key []string `yaml:"key"`
	// Columns picks the columns to compare, by name or glob. The default is all.
	Columns []string `yaml:"columns" holds:"glob"`
	// Ignore names columns that are neither compared nor written.
	Ignore []string `yaml:"ignore" holds:"glob"`
	// MatchNames is auto, the default, which pairs names that differ in underscores or spaces but only appends through
	// them; loose, which updates and deletes too; or strict, which does not pair them.
	MatchNames string `yaml:"match_names" enum:"auto,loose,strict"`
	// Structure also compares keys, indexes, foreign keys, NOT NULL, defaults, checks, types and sequences.
	Structure *bool `yaml:"structure"`
	// In Reading, Map, Set and Compute apply to the source, and the other options apply to every file.
	Reading `yaml:",inline"`
	// Where is an SQL condition on both tables.
	Where string `yaml:"where" holds:"sql"`
	// SourceWhere is an SQL condition on the source.
	SourceWhere string `yaml:"source_where" holds:"source"`
	// TargetWhere is an SQL condition on the target.
	TargetWhere string `yaml:"target_where" holds:"target"`
	// Since compares only the keys with a recent row on either side, as in updated_at=3d or updated_at=2027-01-31.
	Since Since `yaml:"since"`
	// Incremental compares only the rows that have changed since the last run, and those that it did not prove equal.
	Incremental *Incremental `yaml:"incremental" also:"boolean"`
	// FullEvery is the time after which an incremental job compares every row again. The default is 7d.
	FullEvery time.Duration `yaml:"full_every"`
	// KeysOnly compares only which keys exist.
	KeysOnly *bool `yaml:"keys_only"`
	// MinRows makes it an error if the source has fewer rows.
	MinRows *int64 `yaml:"min_rows"`
	// Rules apply to columns, by name or glob.
	Rules map[string]Rule `yaml:"rules" holds:"glob"`
	// Settle is the wait before differing rows are read again. The default is 5s.
	Settle *time.Duration `yaml:"settle"`
	// FailOn is the kinds of remaining drift that count. The default is all but in_flight.
	FailOn []string `yaml:"fail_on" enum:"missing,changed,extra,schema,in_flight"`
	// Which is the rows to list. The default is those that are drift.
	Which []string `yaml:"which" enum:"missing,extra,changed,equal,in_flight,left_only,right_only,both"`
	// Strategy forces a way of reading the two sides, or fails. It never changes a result.
	Strategy string `yaml:"strategy" enum:"auto,ranges,buckets,scan,cluster"`
	// ChunkRows is the number of rows in a key range.
	ChunkRows int `yaml:"chunk_rows"`
	// Write repairs the target. Without it the job only audits.
	Write *Write `yaml:"write"`
}

// Rule loosens the comparison of a column, or hides its values.
type Rule struct {
	// Tolerance is a number, a percentage or a duration.
	Tolerance string `yaml:"tolerance" also:"number"`
	// Trim ignores white space around text.
	Trim bool `yaml:"trim"`
	// IgnoreCase ignores letter case.
	IgnoreCase bool `yaml:"ignore_case"`
	// Mask keeps the values out of every output.
	Mask bool `yaml:"mask"`
	// Type is the column's type in a file.
	Type string `yaml:"type"`
}

// Write says how the target is repaired. Missing rows are always appended.
type Write struct {
	// IfExists is append, the default, or fail, which refuses a table that exists. An absent table is created.
	IfExists string `yaml:"if_exists" enum:"append,fail"`
	// Update rewrites the differing columns of changed rows.
	Update bool `yaml:"update"`
	// Delete removes extra rows.
	Delete bool `yaml:"delete"`
	// MaxDeletes is a number of rows or a share of the target, past which nothing is written. The default is 10%.
	MaxDeletes string `yaml:"max_deletes" also:"integer"`
	// NoKey allows appending to a table that has no key.
	NoKey bool `yaml:"no_key"`
	// ToReplica allows writing to a replica or a subscribed table.
	ToReplica bool `yaml:"to_replica"`
}

// Masks returns the names and globs of the columns that the rules mask.
func (p Pair) Masks() []string {
	unmasked := func(column string) bool { return !p.Rules[column].Mask }
	return slices.DeleteFunc(naming.GlobsFirst(p.Rules), unmasked)
}

// SharedReading returns the options that apply to all of a job's datasets, with the column types that its rules set.
func (p Pair) SharedReading() Reading {
	types := map[string]string{}
	for column, rule := range p.Rules {
		if rule.Type != "" {
			types[column] = rule.Type
		}
	}
	return p.Reading.Override(Reading{Types: types})
}

// Deletes reports whether the settings delete extra rows.
func (p Pair) Deletes() bool { return p.Write != nil && p.Write.Delete }
