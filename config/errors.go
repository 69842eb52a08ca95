package config

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// KeyError is an error in the value of one configuration key.
type KeyError struct {
	// Key is a dotted path, such as write.max_deletes.
	Key string
	Err error
}

func (e *KeyError) Error() string { return e.Key + ": " + e.Err.Error() }
func (e *KeyError) Unwrap() error { return e.Err }

// Under marks err as being about a configuration key. If err is already a [KeyError], key is put in front of its
// path. A nil err stays nil.
func Under(key string, err error) error {
	if err == nil || key == "" {
		return err
	}
	if inner, ok := errors.AsType[*KeyError](err); ok {
		return &KeyError{key + "." + inner.Key, inner.Err}
	}
	return &KeyError{key, err}
}

// At is [Under] for a full path, such as jobs.orders.schedule. It also adds the file's name and the key's line.
func (c *Config) At(path string, err error) error {
	err = Under(path, err)
	if err == nil {
		return nil
	}
	if keyErr, ok := errors.AsType[*KeyError](err); ok {
		for path = keyErr.Key; path != ""; path = path[:max(0, strings.LastIndexByte(path, '.'))] {
			if line, ok := c.lines[path]; ok {
				return fmt.Errorf("%s:%d: %w", c.File, line, err)
			}
		}
	}
	return fmt.Errorf("%s: %w", c.File, err)
}

// suggest returns the end of an error message about an unknown name: the most similar known name, or else all of
// them.
func suggest(name string, known iter.Seq[string]) string {
	names := slices.Sorted(known)
	if len(names) == 0 {
		return ""
	}
	hint := naming.DidYouMean(name, names)
	if hint != "" {
		return hint
	}
	return "; the choices are " + strings.Join(names, ", ")
}
