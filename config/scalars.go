package config

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

// Secret is text that may hold a credential. It prints and marshals as a mask.
type Secret string

// Reveal returns the text itself.
func (s Secret) Reveal() string { return string(s) }

func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return "<secret>"
}

// GoString masks the secret under %#v.
func (s Secret) GoString() string { return s.String() }

// MarshalText masks the secret in JSON and in logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Path is a file or a folder. In a loaded [Config] it is absolute.
type Path string

// Zone is a time zone by its IANA name. Location is nil when none was given.
type Zone struct{ Location *time.Location }

// UnmarshalText reads a name such as Europe/Berlin.
func (z *Zone) UnmarshalText(name []byte) (err error) {
	z.Location, err = time.LoadLocation(string(name))
	if err != nil {
		return fmt.Errorf("unknown time zone %q: want a name such as UTC or Europe/Berlin", name)
	}
	return nil
}

// Size is a number of bytes.
type Size int64

// UnmarshalText reads a size such as 256MiB or 1GB.
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes > math.MaxInt64/4 {
		return fmt.Errorf("want a size such as 256MiB, not %q", text)
	}
	*s = Size(bytes)
	return nil
}

// MarshalText spells the size as [Size.UnmarshalText] reads it.
func (s Size) MarshalText() ([]byte, error) { return []byte(humanize.IBytes(uint64(s))), nil }
