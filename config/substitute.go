package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// substitution puts the values of for_each in place of their names. A field's tag "holds" says what kind of text the
// field is, and so how a value is spelt in it:
//
//	address         a URL, a path or a connection's name, and a table after a #
//	path            the path of a file
//	sql             SQL for the dataset that it belongs to, or else for both sides
//	source, target  SQL for that side
//	glob            names or globs; for a map, its keys
//	literal         text that is left as it is
type substitution struct {
	config *Config
	values map[string]string
	// sides has the datasets of the source and of the target.
	sides map[string][]Dataset
	// err is the first fault, and unknown the first name that has no value.
	err     error
	unknown string
}

// place is where in a job some text stands.
type place struct {
	// key is the dotted path, and holds the tag of that name.
	key, holds string
	// dataset is set within one.
	dataset *Dataset
}

// substitute returns a deep copy of some settings, with the values in it.
func substitute[T any](s *substitution, settings T) T {
	s.walk(reflect.ValueOf(&settings).Elem(), place{})
	return settings
}

// walk replaces the text in a value. It first copies whatever the value refers to.
func (s *substitution) walk(v reflect.Value, at place) {
	switch kind := v.Kind(); {
	case at.holds == "literal" || v.IsZero():
	case kind == reflect.String:
		v.SetString(s.text(v.String(), at))
	case kind == reflect.Pointer && v.Type() != reflect.TypeOf(Zone{}.Location):
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		s.walk(copied.Elem(), at)
		v.Set(copied)
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			s.walk(v.Index(i), at)
		}
	case kind == reflect.Map:
		s.walkMap(v, at)
	case kind == reflect.Struct:
		s.walkStruct(v, at)
	}
}

func (s *substitution) walkMap(v reflect.Value, at place) {
	copied := reflect.MakeMap(v.Type())
	for key, original := range v.Seq2() {
		ofKey, ofItem := place{key: at.key}, at
		ofItem.key += "." + key.String()
		if at.holds == "glob" {
			ofKey.holds, ofItem.holds = "glob", ""
		}
		item := reflect.New(original.Type()).Elem()
		item.Set(original)
		s.walk(item, ofItem)
		copied.SetMapIndex(reflect.ValueOf(s.text(key.String(), ofKey)), item)
	}
	v.Set(copied)
}

func (s *substitution) walkStruct(v reflect.Value, at place) {
	if dataset, ok := v.Interface().(Dataset); ok {
		at.dataset = &dataset
	}
	for i := range v.NumField() {
		field := v.Type().Field(i)
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if field.IsExported() && key != "-" {
			s.walk(v.Field(i), place{strings.Trim(at.key+"."+key, "."), field.Tag.Get("holds"), at.dataset})
		}
	}
}

// text returns one piece of text with the values in it.
func (s *substitution) text(template string, at place) string {
	names := placeholder.FindAllStringSubmatch(template, -1)
	for _, name := range names {
		if _, known := s.values[name[1]]; !known {
			hint := suggest(name[1], maps.Keys(s.values))
			s.unknown = cmp.Or(s.unknown, name[1])
			s.err = cmp.Or(s.err, Under(at.key, fmt.Errorf("{{%s}} %w%s", name[1], ErrNeedsValue, hint)))
			return template
		}
	}
	if names == nil {
		return template
	}
	f := &filler{values: s.values}
	var text string
	switch at.holds {
	case "address":
		text = f.address(template, s.config.Connections)
	case "sql", "source", "target":
		text = f.sql(template, s.nameQuote(at))
	case "glob":
		text = f.fill(template, globEscaper.Replace)
	case "path":
		text = f.fill(template, f.pathPart)
	default:
		text = f.fill(template, strings.Clone)
	}
	s.err = cmp.Or(s.err, Under(at.key, f.err))
	return text
}

// nameQuote returns the character that quotes a name on every engine that runs some SQL, or "" if there is none.
func (s *substitution) nameQuote(at place) string {
	datasets := s.sides[at.holds]
	switch {
	case at.dataset != nil:
		datasets = []Dataset{*at.dataset}
	case datasets == nil:
		datasets = slices.Concat(s.sides["source"], s.sides["target"])
	}
	var standard, backtick bool
	for _, dataset := range datasets {
		switch s.scheme(dataset) {
		case "", "sqlite": // SQLite takes either.
		case "mysql", "mariadb":
			backtick = true
		default:
			standard = true
		}
	}
	switch {
	case standard && backtick:
		return ""
	case standard:
		return `"`
	}
	return "`"
}

// scheme returns that of the URL which a dataset leads to, or "" for a file.
func (s *substitution) scheme(dataset Dataset) string {
	for range len(s.config.Datasets) + 1 {
		address := (&filler{values: s.values}).fill(dataset.From.Reveal(), strings.Clone)
		address = strings.TrimPrefix(address, addressLabel.FindString(address))
		named, isNamed := s.config.Datasets[address]
		if !isNamed {
			base, _, _ := strings.Cut(address, "#")
			url := cmp.Or(s.config.Connections[base].URL.Reveal(), base)
			return strings.ToLower(strings.TrimSuffix(urlScheme.FindString(url), ":"))
		}
		dataset = named
	}
	return ""
}
