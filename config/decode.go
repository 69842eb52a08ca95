package config

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on a file once its aliases are expanded.
const (
	maxValues = 200_000
	maxDepth  = 50
)

// decoder fills structs from YAML nodes. The YAML library's own decoder is not used, because its errors do not
// suggest the key that was probably meant, and they quote values, which may be secrets.
type decoder struct {
	config        *Config
	values, depth int
	// keys leads to the value at hand.
	keys  []string
	unset []unsetValue
}

var (
	syntaxLine = regexp.MustCompile(`^yaml:(?: line (\d+)(:))?`)
	// The parser quotes the anchor, which may be a password that starts with *.
	anchorName = regexp.MustCompile(`unknown anchor .*`)
)

const syntaxHint = "indent with spaces, " +
	"and put quotes around a value that starts with @, *, ! or {{, or has ${NAME} or {{name}} inside braces"

var errKeyNotText = errors.New(
	"a key must be plain text; put quotes around it, and around a value such as ${NAME} or {{name}}")

func decode(text []byte, c *Config) error {
	var document, another yaml.Node
	parser := yaml.NewDecoder(bytes.NewReader(text))
	err := parser.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err == nil {
		err = parser.Decode(&another)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		message := anchorName.ReplaceAllString(err.Error(), "unknown anchor")
		return fmt.Errorf("%s:%s (%s)", c.File, syntaxLine.ReplaceAllString(message, "$1$2 not valid YAML:"),
			syntaxHint)
	case err == nil && another.Content[0].Tag != "!!null":
		return fmt.Errorf("%s:%d: a second YAML document; the file may hold only one", c.File, another.Line)
	}
	d := &decoder{config: c}
	if err := d.value(document.Content[0], "", reflect.ValueOf(c).Elem()); err != nil {
		return err
	}
	for _, value := range slices.Backward(d.unset) {
		entry, ok := value.entry()
		if !ok {
			return value.err
		}
		c.unset[entry] = value.err
	}
	return nil
}

// errorAt adds the file, the node's line and the key's path to an error.
func (d *decoder) errorAt(node *yaml.Node, path string, err error) error {
	return fmt.Errorf("%s:%d: %w", d.config.File, node.Line, Under(path, err))
}

// value decodes a node of any kind into a Go value. path is the dotted path of its key.
func (d *decoder) value(node *yaml.Node, path string, into reflect.Value) error {
	d.values++
	d.depth++
	defer func() { d.depth-- }()
	if d.values > maxValues || d.depth > maxDepth {
		err := fmt.Errorf("aliases expand to more than %d values or %d levels", maxValues, maxDepth)
		return d.errorAt(node, "", err)
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return d.value(node.Alias, path, into)
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		return d.errorAt(node, path, errors.New("a value that starts with ! needs quotes around it"))
	case node.Tag == "!!null":
		if into.Type() == reflect.TypeFor[ZeroDates]() && node.Value != "" {
			into.SetString(string(ZeroDatesNull))
		}
		if into.Type() == reflect.TypeFor[NullMarkers]() && node.Value != "" {
			into.Set(reflect.ValueOf(NullMarkers{node.Value}))
		}
		return nil
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.value(node, path, into.Elem())
	case into.Type() == reflect.TypeFor[Values]():
		return d.valuesOfName(node, path, into.Addr().Interface().(*Values))
	case node.Kind == yaml.MappingNode && (into.Kind() == reflect.Map || into.Kind() == reflect.Struct):
		return d.mapping(node, path, into)
	case node.Kind == yaml.ScalarNode && into.Type() == reflect.TypeFor[Command]():
		return d.errorAt(node, path, errors.New("want a list such as [program, argument], since no shell reads it"))
	case node.Kind != yaml.MappingNode && into.Kind() == reflect.Slice:
		return d.list(node, path, into)
	case node.Kind == yaml.MappingNode && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode:
		return d.errorAt(node, path, errKeyNotText)
	case node.Kind != yaml.ScalarNode:
		return d.errorAt(node, path, fmt.Errorf("want %s", expectedShape(into)))
	}
	err := d.scalar(node.Value, into)
	if errors.Is(err, ErrUnset) && len(d.keys) > 0 {
		// This is no KeyError, as it is reported under the keys of whatever uses the value.
		err = d.errorAt(node, "", fmt.Errorf("%s: %w", path, err))
		d.unset = append(d.unset, unsetValue{slices.Clone(d.keys), err})
	} else if err != nil {
		return d.errorAt(node, path, err)
	}
	return nil
}

// valuesOfName decodes one entry of for_each, which is a list or has keys.
func (d *decoder) valuesOfName(node *yaml.Node, path string, into *Values) error {
	into.position = d.values
	if node.Kind == yaml.MappingNode {
		return d.mapping(node, path, reflect.ValueOf(into).Elem())
	}
	return d.list(node, path, reflect.ValueOf(&into.List).Elem())
}

// list decodes a YAML sequence, or a single value whose items are separated by commas, as in a flag.
func (d *decoder) list(node *yaml.Node, path string, into reflect.Value) error {
	items := node.Content
	if node.Kind == yaml.ScalarNode {
		for item := range strings.SplitSeq(node.Value, ",") {
			items = append(items, &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(item), Line: node.Line})
		}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Tag == "!!null" {
			return d.errorAt(item, path, errors.New("an item is empty; put quotes around the word null"))
		}
		if err := d.value(item, path, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// mapping reads the entries of a map or the fields of a struct. Its own keys replace those merged in by <<.
func (d *decoder) mapping(node *yaml.Node, path string, into reflect.Value) error {
	for entry := range slices.Chunk(node.Content, 2) {
		if entry[0].Tag != "!!merge" {
			continue
		}
		bases := entry[1:]
		if entry[1].Kind == yaml.SequenceNode {
			bases = entry[1].Content
		}
		for _, base := range slices.Backward(bases) {
			if err := d.value(base, path, into); err != nil {
				return err
			}
		}
	}
	seen := map[string]int{}
	for entry := range slices.Chunk(node.Content, 2) {
		key := entry[0]
		if key.Kind != yaml.ScalarNode {
			return d.errorAt(key, path, errKeyNotText)
		}
		if line, repeated := seen[key.Value]; repeated {
			return d.errorAt(key, path, fmt.Errorf("%q was already given on line %d", key.Value, line))
		}
		seen[key.Value] = key.Line
		if key.Tag != "!!merge" {
			if err := d.entry(key, entry[1], node.Style&yaml.FlowStyle != 0, path, into); err != nil {
				return err
			}
		}
	}
	return nil
}

// entry decodes one key of a mapping and its value. inline is set if the mapping is written in braces.
func (d *decoder) entry(key, node *yaml.Node, inline bool, parent string, into reflect.Value) error {
	path := strings.TrimPrefix(parent+"."+key.Value, ".")
	d.config.lines[path] = key.Line
	d.keys = append(d.keys, key.Value)
	defer func() { d.keys = d.keys[:len(d.keys)-1] }()
	// This value replaces what << has merged in, and with it the need for its variables.
	d.unset = slices.DeleteFunc(d.unset, func(v unsetValue) bool {
		return slices.Equal(v.keys[:min(len(v.keys), len(d.keys))], d.keys)
	})
	if into.Kind() == reflect.Map {
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		item := reflect.New(into.Type().Elem()).Elem()
		err := d.value(node, path, item)
		into.SetMapIndex(reflect.ValueOf(key.Value), item)
		return err
	}
	field, known := fields(into.Type())[key.Value]
	if !known {
		if parent == "" && strings.HasPrefix(key.Value, "x-") {
			return nil // Top-level x- keys are ignored, so that they can hold YAML anchors.
		}
		if inline && node.Tag == "!!null" || !plainKey.MatchString(key.Value) {
			return d.errorAt(key, parent, errUnquotedValue)
		}
		return d.errorAt(key, parent, unknownKey(key.Value, into.Type()))
	}
	into = into.FieldByIndex(field.Index)
	into.SetZero() // It may hold what << merged in.
	return d.value(node, path, into)
}

// expectedShape describes, for an error message, the kind of YAML that a Go value is decoded from.
func expectedShape(of reflect.Value) string {
	_, isText := of.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case of.Kind() == reflect.Slice:
		return "a list such as [a, b]"
	case of.Kind() == reflect.Map, of.Kind() == reflect.Struct && !isText:
		return "keys and values such as {key: value}"
	}
	return "a single value"
}
