package config

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// KeyError is a fault in the value of one key.
type KeyError struct {
	// Key is a dotted path, such as write.max_deletes.
	Key string
	Err error
}

func (e *KeyError) Error() string { return e.Key + ": " + e.Err.Error() }
func (e *KeyError) Unwrap() error { return e.Err }

// Under says that err is about key. The key of a [KeyError] is taken to lie below it. A nil err stays nil.
func Under(key string, err error) error {
	if err == nil || key == "" {
		return err
	}
	if inner, ok := errors.AsType[*KeyError](err); ok {
		return &KeyError{key + "." + inner.Key, inner.Err}
	}
	return &KeyError{key, err}
}

// At is [Under] for a path from the top of the file, such as jobs.orders.schedule,
// and adds the file and the line.
func (c *Config) At(path string, err error) error {
	err = Under(path, err)
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*KeyError](err); ok {
		for path = fault.Key; path != ""; path = path[:max(0, strings.LastIndexByte(path, '.'))] {
			if line, ok := c.lines[path]; ok {
				return fmt.Errorf("%s:%d: %w", c.File, line, err)
			}
		}
	}
	return fmt.Errorf("%s: %w", c.File, err)
}

// suggest returns the end of a message about a name that is not among the known ones.
func suggest(name string, known iter.Seq[string]) string {
	names := slices.Sorted(known)
	if len(names) == 0 {
		return ""
	}
	if hint := naming.DidYouMean(name, names); hint != "" {
		return hint
	}
	return "; the choices are " + strings.Join(names, ", ")
}
