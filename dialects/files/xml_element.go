package files

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// xmlField is an attribute, a child element or a run of text.
type xmlField struct {
	name  string
	value value.Value
}

// fieldCost is the memory that a field takes, beside its text. It counts toward a record's size.
const fieldCost = 64

// readElement reads the rest of an element, and returns its fields. Text is a field
// too, unless the element is only text and there is no textName: then it is plain.
func readElement(p *xmlParser, start xml.StartElement, textName string) (plain value.Value, fields []xmlField, err error) {
	for _, attr := range dataAttributes(start) {
		fields = append(fields, xmlField{unescapeHex(attr.Name.Local), value.Of(value.Untyped, attr.Value)})
	}
	var run []byte
	endRun := func() {
		if !value.IsBlank(run) {
			fields = append(fields, xmlField{cmp.Or(textName, "#text"), value.Value{Kind: value.Untyped, Bytes: run}})
		}
		run = nil
	}
	opened := p.InputOffset()
	err = p.content(func(text []byte) { run = append(run, text...) }, func(start xml.StartElement) error {
		endRun()
		p.limiter.taken += fieldCost
		v, err := readValue(p, start)
		fields = append(fields, xmlField{fieldName(start), v})
		return err
	})
	if fields != nil || textName != "" {
		endRun()
	} else if selfClosed := p.InputOffset() == opened; !selfClosed && (run != nil || attribute(start, "nil") != "true") {
		plain = value.Value{Kind: value.Untyped, Bytes: run}
	}
	return plain, fields, err
}

// readValue reads the rest of an element as text, or as a JSON object if it has fields.
func readValue(p *xmlParser, start xml.StartElement) (value.Value, error) {
	plain, fields, err := readElement(p, start, "")
	if err != nil || fields == nil {
		return plain, err
	}
	var object []byte
	for _, field := range joinRepeats(fields) {
		object = value.AppendJSON(append(object, ','), value.Of(value.Text, field.name))
		object = value.AppendJSON(append(object, ':'), field.value)
	}
	object[0] = '{'
	return value.Value{Kind: value.JSON, Bytes: append(object, '}')}, nil
}

// joinRepeats makes one JSON array of the fields that share a name.
func joinRepeats(fields []xmlField) []xmlField {
	if len(fields) < 32 && !hasRepeats(fields) { // For so few, a search costs less than a map.
		return fields
	}
	positions, isArray := map[string]int{}, make([]bool, len(fields))
	joined := fields[:0]
	for _, field := range fields {
		i, repeated := positions[field.name]
		if !repeated {
			positions[field.name] = len(joined)
			joined = append(joined, field)
			continue
		}
		array := joined[i].value.Bytes
		if isArray[i] {
			array = array[:len(array)-1]
		} else {
			array, isArray[i] = value.AppendJSON([]byte("["), joined[i].value), true
		}
		array = value.AppendJSON(append(array, ','), field.value)
		joined[i].value = value.Value{Kind: value.JSON, Bytes: append(array, ']')}
	}
	return joined
}

func hasRepeats(fields []xmlField) bool {
	for i, field := range fields {
		if slices.ContainsFunc(fields[:i], func(earlier xmlField) bool { return earlier.name == field.name }) {
			return true
		}
	}
	return false
}

// dataAttributes leaves out the attributes that only steer a parser or name a field.
func dataAttributes(start xml.StartElement) []xml.Attr {
	if len(start.Attr) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(start.Attr), func(attr xml.Attr) bool {
		switch prefix := attr.Name.Space; attr.Name.Local {
		case "xmlns":
			return true
		case "nil", "space", "schemaLocation", "noNamespaceSchemaLocation":
			return prefix != ""
		case "type":
			return prefix != "" && strings.HasPrefix(attr.Value, "xs") // A built-in type, not a class of record.
		case "name":
			return isNamedField(start)
		default:
			return prefix == "xmlns"
		}
	})
}

// isNamedField reports whether an element is <field name="...">, as MySQL writes its columns.
func isNamedField(start xml.StartElement) bool {
	return start.Name.Local == "field" && attribute(start, "name") != ""
}

func fieldName(start xml.StartElement) string {
	if isNamedField(start) {
		return attribute(start, "name")
	}
	return unescapeHex(start.Name.Local)
}
