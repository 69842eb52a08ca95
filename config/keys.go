package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// fields returns a struct's fields by their keys.
func fields(of reflect.Type) map[string]reflect.StructField {
	byKey := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(of) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			byKey[key] = field
		}
	}
	return byKey
}

var plainKey = regexp.MustCompile(`^[\w -]{1,40}$`)

// errStrayText does not quote the key, which is likely part of a value, and so perhaps of a secret.
var errStrayText = errors.New("unknown key; put a space after each colon, and quotes around a value that holds a comma")

func unknownKey(key string, parent reflect.Type) error {
	known := fields(parent)
	var homes []string
	for _, name := range slices.Sorted(maps.Keys(known)) {
		inner := known[name].Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Map {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && fields(inner)[key].Name != "" {
			homes = append(homes, strconv.Quote(name))
		}
	}
	if homes != nil {
		return fmt.Errorf("unknown key %q; it belongs under %s", key, strings.Join(homes, " or "))
	}
	return fmt.Errorf("unknown key %q%s", key, suggest(key, maps.Keys(known)))
}
