package jsonfile

import (
	"bytes"
	"errors"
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
		var members [][]byte
		p := &parser{Decoder: jsontext.NewDecoder(bytes.NewReader(text))}
		err = p.record(func(name []byte) error {
			member := append(value.AppendJSON(nil, value.Of(value.Text, string(name))), ':')
			cells, err := p.appendValue(nil)
			members = append(members, value.AppendJSON(member, cells.At(0)))
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		got, want := jsontext.Value("{"+string(bytes.Join(members, []byte(",")))+"}"), text.Clone()
		err = errors.Join(got.Format(), want.Format())
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s became %s, %v", want, got, err)
		}
	})
}
