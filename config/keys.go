package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// fields returns a struct's fields by their YAML keys.
func fields(of reflect.Type) map[string]reflect.StructField {
	byKey := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(of) {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key != "" && key != "-" {
			byKey[key] = field
		}
	}
	return byKey
}

var plainKey = regexp.MustCompile(`^[\w -]{1,40}$`)

// errUnquotedValue does not quote the key, which is likely part of a value, and so perhaps of a secret.
var errUnquotedValue = errors.New(
	"unknown key; put a space after each colon, and quotes around a value that holds a comma",
)

// unknownKey returns the error for a key that the parent struct lacks. It says where the key belongs if a nested
// struct has it, and otherwise suggests a similar key.
func unknownKey(key string, parent reflect.Type) error {
	known := fields(parent)
	var parents []string
	for _, name := range slices.Sorted(maps.Keys(known)) {
		inner, form := known[name].Type, "{"+key+": ...}"
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Map {
			if inner.Kind() == reflect.Map {
				form = "{NAME: " + form + "}"
			}
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && fields(inner)[key].Name != "" {
			parents = append(parents, fmt.Sprintf("%q (%[1]s: %s)", name, form))
		}
	}
	if parents != nil {
		return fmt.Errorf("unknown key %q; it belongs under %s", key, strings.Join(parents, " or "))
	}
	return fmt.Errorf("unknown key %q%s", key, suggest(key, maps.Keys(known)))
}
