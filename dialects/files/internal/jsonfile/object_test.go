package jsonfile

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile/value"
)

func FuzzJSONObject(f *testing.F) {
	for _, seed := range []string{`{}`, `{"a":1,"":null}`, `{ "\\" : "\"\u00e9" , "b":[{"]":"\\"}, true],"c":false}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		text, err := jsontext.NewDecoder(bytes.NewReader(input)).ReadValue()
		if err != nil || text.Kind() != '{' {
			return
		}
		var object recordBuffer
		if err := object.read(&parser{Decoder: jsontext.NewDecoder(bytes.NewReader(text))}); err != nil {
			t.Fatal(err)
		}
		var members [][]byte
		for m := range slices.Chunk(object.members.Values(nil), 2) {
			members = append(members, value.AppendJSON(append(value.AppendJSON(nil, m[0]), ':'), m[1]))
		}
		got, want := jsontext.Value("{"+string(bytes.Join(members, []byte(",")))+"}"), text.Clone()
		err = errors.Join(got.Format(), want.Format())
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s became %s, %v", want, got, err)
		}
	})
}
