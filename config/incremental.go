package config

import (
	"errors"
	"fmt"
	"strconv"
	"time"
)

// Incremental says how a job finds the rows that have changed. The word true stands for it without a column.
type Incremental struct {
	// Column is a time or a number that grows with each change of a row. Without it both sides must be PostgreSQL.
	Column string `yaml:"column"`
	// Overlap is how far before its mark a run looks, for late commits. The default is 1h, or 1000 for a number.
	Overlap Overlap `yaml:"overlap" also:"integer"`
	// Off is set by the word false, with which an override takes the job's setting back.
	Off bool `yaml:"-"`
}

// UnmarshalText takes true or false.
func (i *Incremental) UnmarshalText(text []byte) error {
	on, err := parseBool(string(text))
	if err != nil {
		return fmt.Errorf("want true, false or {column: updated_at, overlap: 1h}, not %q", text)
	}
	*i = Incremental{Off: !on}
	return nil
}

// Overlap is a span or a number. At most one field is set.
type Overlap struct {
	Span   *time.Duration
	Number *int64
}

// UnmarshalText reads a span such as 1h, or a whole number.
func (o *Overlap) UnmarshalText(text []byte) error {
	if number, err := strconv.ParseInt(string(text), 10, 64); err == nil && number >= 0 {
		*o = Overlap{Number: &number}
		return nil
	}
	if span, err := parseDuration(string(text)); err == nil && span >= 0 {
		*o = Overlap{Span: &span}
		return nil
	}
	return fmt.Errorf("want a span such as 1h, or a whole number, not %q", text)
}

// IsIncremental reports whether the pair compares only what has changed.
func (p Pair) IsIncremental() bool { return p.Incremental != nil && !p.Incremental.Off }

// IsKeysOnly reports whether the pair compares only which keys exist.
func (p Pair) IsKeysOnly() bool { return p.KeysOnly != nil && *p.KeysOnly }

// CheckScope refuses settings that choose the rows to compare in ways that contradict each other.
func (p Pair) CheckScope() error {
	switch incremental := p.IsIncremental(); {
	case incremental && p.IsKeysOnly():
		return Under("incremental", errors.New(`cannot stand beside "keys_only": choose one`))
	case incremental && p.Since.Column != "":
		return Under("incremental", errors.New(`cannot stand beside "since": choose one`))
	case incremental && p.Incremental.Column == "" && p.Incremental.Overlap != Overlap{}:
		return Under("incremental", errors.New(`has an "overlap", but no "column"`))
	case p.IsKeysOnly() && p.Write != nil && p.Write.Update:
		return Under("keys_only", errors.New("finds no changed row to update: drop one of the two"))
	}
	return nil
}
