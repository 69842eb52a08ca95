package xmlfile_test

import (
	"testing"

	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
)

func TestXMLLayouts(t *testing.T) {
	const clean = "id|name / 1|Ada / 2|Bo"
	const rows = "<p><id>1</id><name>Ada</name></p>\n<p><name>Bo</name><id>2</id></p>"
	filetest.ExpectAll(t, []filetest.Case{
		{"elements", "a.xml", "<all>" + rows + "</all>", clean},
		{"attributes", "a.xml", `<all xmlns:x="u"><p xmlns="v" id="1" x:name="Ada"/><p id="2"><x:name><![CDATA[B]]>` +
			`<!-- -->o</x:name></p></all>`, clean},
		{"wrapped", "a.xml", `<doc><meta><by>me</by></meta><all n="2">` + rows + "</all></doc>", clean},
		{"path", "a.xml#b/p", "<doc><a><p x='1'/><p x='2'/></a><b>" + rows + "</b></doc>", clean},
		{"named fields", "a.xml", `<set><row><field name="id">1</field><field name="v" xsi:nil="true"></field></row>` +
			`</set>`, "id|v / 1|NULL"},
		{"nil as 1", "a.xml", `<all><p><id>1</id><v xsi:nil="1"></v></p></all>`, "id|v / 1|NULL"},
		{"one record", "a.xml", "<all><p><id>1</id></p></all>", "id / 1"},
		{"one record with a list", "a.xml", `<all><p><id>1</id><i n="1"/><i n="2"/></p></all>`,
			`id|i / 1|json:[{"n":"1"},{"n":"2"}]`},
		{"record as the root", "a.xml", "<p><id>1</id><name>Ada</name></p>", "id|name / 1|Ada"},
		{"plain values", "a.xml", "<ids><id>1</id><id>2</id></ids>", "id / 1 / 2"},
		{"NULL and empty", "a.xml", "<all><p><a/><b></b></p><p><c> x </c></p></all>",
			"a|b|c / NULL||NULL / NULL|NULL| x "},
		{"nested", "a.xml", `<all><p><a u="kg">5</a><b><c>1</c><c/><c>3</c></b></p><p/></all>`,
			`a|b / json:{"u":"kg","#text":"5"}|json:{"c":["1",null,"3"]} / NULL|NULL`},
		{"declared encoding", "a.xml", "<?xml version='1.0' encoding='ISO-8859-1'?><all><p a='\xe9'/></all>", "a / é"},
		{"empty", "a.xml", "<all>\n</all>", ""},
		{"empty wrapper", "a.xml", "<doc><all/></doc>", ""},

		{"two tables", "a.xml", "<doc><a><p x='1'/><p x='2'/></a><b>" + rows + "</b></doc>",
			"!could be in doc/a/p or doc/b/p"},
		{"wrong path", "a.xml#q", "<all>" + rows + "</all>", `!no element at "q"`},
		{"cut short", "a.xml", "<all>" + rows, "!line 2: invalid XML: unexpected EOF"},
		{"mismatched", "a.xml", "<all>\n<p></q></all>", "!line 2: invalid XML"},
		{"not XML", "a.xml", "id,name\n1,Ada\n", "!there is no element"},
		{"entities", "a.xml", "<!DOCTYPE a [<!ENTITY e 'x'>]>\n<all><p a='&e;'/></all>", "!line 2: invalid XML"},
		{"Latin-1", "a.xml", "<all>\n<p a='\xe9'/></all>", "!line 2: bytes that are not valid"},
	})
}
