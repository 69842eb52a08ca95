package jsonfile_test

import (
	"testing"

	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
)

func TestJSONLayouts(t *testing.T) {
	const clean = "id / number:1 / number:2"
	filetest.ExpectAll(t, []filetest.Case{
		{"array", "a.json", "\uFEFF" + `[{"id":1},{"i\u0064":2}]`, clean},
		{"lines", "a.ndjson", "{\"id\":1}\r\n\r\n{\"id\":2}", clean},
		{"lines as .json", "a.json", `{"a":[{}]} {"a":[]}`, `a / json:[{}] / json:[]`},
		{"wrapped", "a.json", `{"errors":[],"meta":{"links":[{"a":1}]},"data":[{"id":1},{"id":2}]}`, clean},
		{"path", "a.json#b/c", `{"a":[{"x":1}],"b":{"c":[{"id":1},{"id":2}]}}`, clean},
		{"one record", "a.json", `{"id":1,"tags":["a"]}`, `id|tags / number:1|json:["a"]`},
		{"union of fields", "a.jsonl", `{"a":"x\n","b":null} {"c":true,"a":""}`,
			"a|b|c / x\n|NULL|NULL / |NULL|boolean:true"},
		{"exact numbers", "a.json", `[{"a":9007199254740993,"b":1.10,"c":{ "d": 1e400 }}]`,
			`a|b|c / number:9007199254740993|number:1.10|json:{"d":1e400}`},
		{"empty", "a.json", "", ""},
		{"empty array", "a.json", `{"data":[]}`, ""},

		{"keyed by id", "a.json", `{"1":{"a":1,"tags":[]},"2":{"a":2}}`, "!save an array of objects"},
		{"by column", "a.json", `{"id":{"0":1,"1":2}}`, "!save an array of objects"},
		{"lists by column", "a.json", `{"id":[1,2],"a":[3,4]}`, "!save an array of objects"},
		{"two arrays", "a.json", `{"a":[{}],"b":[{}]}`, "!the records could be in a or b"},
		{"wrong path", "a.json#x", `{"a":[{}]}`, `!no array at "x"`},
		{"cut short", "a.json", "[{\"id\":1},\n{\"id\":2}", "!line 2: invalid JSON"},
		{"bad line", "a.jsonl", "{\"id\":1}\n{\"id\":x}\n", "!line 2: invalid JSON"},
		{"rubbish at the end", "a.json", "[]\nx", "!line 2: invalid JSON"},
		{"not an object", "a.json", "[{\"id\":1},\n2]", "!line 2: a record must be a JSON object"},
		{"repeated field", "a.jsonl", "{}\n{\"a\":1,\"a\":2}", `!line 2: a record repeats the field "a"`},
		{"Latin-1", "a.json", "[{},\n{\"a\":\n\"\xe9\"}]", "!line 3: bytes that are not valid"},
	})
}
