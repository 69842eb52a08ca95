package xmlfile

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/xmltext"
	"github.com/reconcile/reconcile/reconcile/value"
)

// field is an attribute, a child element or a run of text.
type field struct {
	name  string
	value value.Value
}

// readElement reads the rest of an element, and returns its attributes, children and text as fields. The text is
// named textName, or #text if that is empty. If textName is empty and the element has only text, there are no
// fields, and the text is returned as plain.
func readElement(
	p *xmltext.Parser, start xml.StartElement, textName string,
) (plain value.Value, fields []field, err error) {
	for _, attr := range dataAttributes(start) {
		fields = append(fields, field{xmltext.UnescapeHex(attr.Name.Local), value.Of(value.Untyped, attr.Value)})
	}
	var run []byte
	endRun := func() {
		if !value.IsBlank(run) {
			fields = append(fields, field{cmp.Or(textName, "#text"), value.Value{Kind: value.Untyped, Bytes: run}})
		}
		run = nil
	}
	opened := p.InputOffset()
	err = p.Content(func(text []byte) { run = append(run, text...) }, func(start xml.StartElement) error {
		endRun()
		p.Limiter.Count(xmltext.FieldCost)
		v, err := readValue(p, start)
		fields = append(fields, field{fieldName(start), v})
		return err
	})
	if fields != nil || textName != "" {
		endRun()
		return plain, fields, err
	}
	selfClosed := p.InputOffset() == opened
	if !selfClosed && (run != nil || !isNil(start)) {
		plain = value.Value{Kind: value.Untyped, Bytes: run}
	}
	return plain, fields, err
}

// readValue reads the rest of an element as text, or as a JSON object if it has fields.
func readValue(p *xmltext.Parser, start xml.StartElement) (value.Value, error) {
	plain, fields, err := readElement(p, start, "")
	if err != nil || fields == nil {
		return plain, err
	}
	var object []byte
	for _, f := range joinRepeats(fields) {
		object = value.AppendJSON(append(object, ','), value.Of(value.Text, f.name))
		object = value.AppendJSON(append(object, ':'), f.value)
	}
	object[0] = '{'
	return value.Value{Kind: value.JSON, Bytes: append(object, '}')}, nil
}

// joinRepeats makes one JSON array of the fields that share a name.
func joinRepeats(fields []field) []field {
	if len(fields) < 32 && !hasRepeats(fields) { // For so few, a search costs less than a map.
		return fields
	}
	positions, isArray := map[string]int{}, make([]bool, len(fields))
	joined := fields[:0]
	for _, f := range fields {
		i, repeated := positions[f.name]
		if !repeated {
			positions[f.name] = len(joined)
			joined = append(joined, f)
			continue
		}
		array := joined[i].value.Bytes
		if isArray[i] {
			array = array[:len(array)-1]
		} else {
			array, isArray[i] = value.AppendJSON([]byte("["), joined[i].value), true
		}
		array = value.AppendJSON(append(array, ','), f.value)
		joined[i].value = value.Value{Kind: value.JSON, Bytes: append(array, ']')}
	}
	return joined
}

func hasRepeats(fields []field) bool {
	for i, f := range fields {
		if slices.ContainsFunc(fields[:i], func(earlier field) bool { return earlier.name == f.name }) {
			return true
		}
	}
	return false
}

// dataAttributes returns the attributes that hold data. It leaves out those that only direct a parser, such as
// xmlns, and the one that names a <field>.
func dataAttributes(start xml.StartElement) []xml.Attr {
	if len(start.Attr) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(start.Attr), func(attr xml.Attr) bool {
		prefix := attr.Name.Space
		switch attr.Name.Local {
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
	return start.Name.Local == "field" && xmltext.Attribute(start, "name") != ""
}

func fieldName(start xml.StartElement) string {
	if isNamedField(start) {
		return xmltext.Attribute(start, "name")
	}
	return xmltext.UnescapeHex(start.Name.Local)
}

// isNil reports whether xsi:nil is true, in either of the ways that XML Schema spells that.
func isNil(start xml.StartElement) bool {
	stated := strings.TrimSpace(xmltext.Attribute(start, "nil"))
	return stated == "true" || stated == "1"
}
