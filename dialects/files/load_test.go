package files_test

import (
	"archive/zip"
	"io"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
)

// zipOf takes names and contents in turn.
func zipOf(t *testing.T, members ...string) string {
	var stored strings.Builder
	archive := zip.NewWriter(&stored)
	for i := 0; i < len(members); i += 2 {
		member, err := archive.Create(members[i])
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(member, members[i+1]) // It goes to memory.
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return stored.String()
}

func TestArchives(t *testing.T) {
	book := filetest.Workbook{Sheets: []string{filetest.TextRow("id") + filetest.TextRow("1")}}.Zip(t)
	backslashed := strings.ReplaceAll(book, "_rels/.rels", `_rels\.rels`)
	filetest.ExpectAll(t, []filetest.Case{
		{"one file", "a.zip", zipOf(t, "d/", "", "d/b.json", `[{"id":"1"}]`, "__MACOSX/d/._b.json", "?"), "id / 1"},
		{"a workbook", "a.zip", zipOf(t, "b.xlsx", book), "id / 1"},
		{"two files", "a.csv.zip", zipOf(t, "b.csv", "id\n", "c.csv", "id\n"), "!has 2 files"},
		{"backslashes in a workbook", "a.xlsx", backslashed, "id / 1"},
		{"Excel's Unicode text", "a.txt", "\xff\xfea\x00\t\x00b\x00\n\x00\xe9\x00\t\x00,\x00", "a|b / é|,"},
	})
}
