package config

import (
	"bytes"
	"encoding"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

const schemaFile = "../docs/reconcile.schema.json"

var update = flag.Bool("update", false, "write "+schemaFile)

func TestSchemaIsCurrent(t *testing.T) {
	g := generator{comments: fieldComments(t), definitions: schema{}}
	root := g.object(reflect.TypeFor[Config]())
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "reconcile configuration"
	root["definitions"], root["patternProperties"] = g.definitions, schema{"^x-": true}
	generated, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	generated = append(generated, '\n')
	if *update {
		if err := os.WriteFile(schemaFile, generated, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	saved, _ := os.ReadFile(schemaFile)
	if !bytes.Equal(saved, generated) {
		t.Errorf("%s is out of date: run go test ./config -update", schemaFile)
	}
}

func TestSchemaJudgesFiles(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	example, err := os.ReadFile("../reconcile.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		string(example): true,
		"connections: {a: 'sqlite:a.db', b: {zero_dates: null, max_connections: '${N}'}}": true,
		"jobs: {j: {ingore: [a]}}":                 false,
		"jobs: {j: {write: {if_exists: replace}}}": false,
		"jobs: {j: {workers: many}}":               false,
	} {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		err := compiled.Validate(document)
		if (err == nil) != valid {
			t.Errorf("%s\nvalid is %v, but: %v", text, valid, err)
		}
	}
}

type schema = map[string]any

// generator describes what [decoder] accepts.
type generator struct {
	// comments are by "Struct.Field".
	comments    map[string]string
	definitions schema
}

func (g generator) object(of reflect.Type) schema {
	properties := schema{}
	for key, field := range fields(of) {
		owner := of
		depth := len(field.Index)
		if depth > 1 {
			owner = of.FieldByIndex(field.Index[:depth-1]).Type
		}
		property := g.value(field.Type, field.Tag)
		// A comment opens with the field's name, which a user knows by its key.
		comment := g.comments[owner.Name()+"."+field.Name]
		if comment != "" {
			property["description"] = strings.Replace(comment, field.Name, key, 1)
		}
		properties[key] = property
	}
	return schema{"type": "object", "properties": properties, "additionalProperties": false}
}

func (g generator) value(of reflect.Type, tag reflect.StructTag) schema {
	text := schema{"type": "string"}
	kind := of.Kind()
	switch {
	case kind == reflect.Pointer:
		return g.value(of.Elem(), tag)
	case kind == reflect.Slice:
		return either(schema{"type": "array", "items": g.value(of.Elem(), tag)}, text)
	case of == reflect.TypeFor[map[string]*string]():
		scalar := schema{"type": []string{"string", "number", "boolean", "null"}}
		return schema{"type": "object", "additionalProperties": scalar}
	case kind == reflect.Map:
		return schema{"type": "object", "additionalProperties": g.value(of.Elem(), "")}
	case kind == reflect.Struct && len(fields(of)) > 0:
		g.definitions[of.Name()] = g.object(of)
		choices := []schema{{"$ref": "#/definitions/" + of.Name()}}
		if reflect.PointerTo(of).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
			choices = append(choices, text)
		}
		if of == reflect.TypeFor[Values]() {
			choices = append(choices, text, schema{"type": "array"})
		}
		if also := tag.Get("also"); also != "" {
			choices = append(choices, schema{"type": also})
		}
		return either(choices...)
	case of == reflect.TypeFor[ZeroDates]():
		return orVariable(schema{"enum": []any{"keep", ZeroDatesNull, nil}})
	case tag.Get("enum") != "":
		return orVariable(schema{"enum": strings.Split(tag.Get("enum"), ",")})
	case tag.Get("also") != "":
		return schema{"type": []string{"string", tag.Get("also")}}
	case of == reflect.TypeFor[time.Duration](), of == reflect.TypeFor[Size]():
		return schema{"type": []string{"string", "integer"}}
	case kind == reflect.Bool:
		return orVariable(schema{"type": "boolean"})
	case kind == reflect.Int, kind == reflect.Int64:
		return orVariable(schema{"type": "integer", "minimum": 0})
	}
	return text
}

func either(choices ...schema) schema { return schema{"anyOf": choices} }

func orVariable(s schema) schema { return either(s, schema{"type": "string", "pattern": `\$\{`}) }

func fieldComments(t *testing.T) map[string]string {
	comments := map[string]string{}
	sources, _ := filepath.Glob("*.go")
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		var owner string
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				owner = node.Name.Name
			case *ast.Field:
				if node.Tag != nil && len(node.Names) > 0 {
					comments[owner+"."+node.Names[0].Name] = strings.Join(strings.Fields(node.Doc.Text()), " ")
				}
			}
		}
	}
	return comments
}
