package codec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

var plainWord = regexp.MustCompile(`^[\w.:-]+$`)

// Option spells an option with its value so that it applies to this file alone, as in --encoding crm:utf-16le.
func (s *Source) Option(name, value string) string {
	quote := func(text string) string {
		if plainWord.MatchString(text) {
			return text
		}
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	if s.Scope == "" {
		return strings.ReplaceAll(name, "-", "_") + ": " + quote(value) + " for this dataset"
	}
	return "--" + name + " " + quote(s.Scope+":"+value)
}

// Advise adds to an error about the file's encoding how to mend it. It returns any other error as it is.
func (s *Source) Advise(err error) error {
	switch {
	case !errors.Is(err, ErrEncoding):
		return err
	case s.Encoding != "":
		return fmt.Errorf("%w, which is set to %s: the file is in another, or is damaged", err, s.Encoding)
	case s.Path == dataset.Stdin && !errors.Is(err, ErrWideText):
		return fmt.Errorf("%w, UTF-8 by default: decompress it if it is compressed, or name its encoding, as with %s",
			err, s.Option("encoding", "windows-1252"))
	case errors.Is(err, ErrWideText):
		return fmt.Errorf("%w, UTF-8 by default: if it is UTF-16, use %s", err, s.Option("encoding", "utf-16le"))
	}
	return fmt.Errorf("%w, UTF-8 by default: name its encoding, as with %s", err, s.Option("encoding", "windows-1252"))
}
