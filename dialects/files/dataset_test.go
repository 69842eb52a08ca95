package files_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestEncodings(t *testing.T) {
	for _, c := range []struct{ encoding, content, want string }{
		{"windows-1252", "v\n\xe9\x80\n", "v / é€"},
		{"latin1", "\uFEFFv\né\n", "v / é"},
		{"UTF-16BE", "\x00v\x00\n\x00\xe9", "v / é"},
		{"utf-8", "v\n\xe9\n", "!line 2: bytes that are not valid"},
		{"shift_jis", "v\na\n\x81\n", "!line 3: bytes that are not valid"},
		{"", "v\x00\n\x00a\x00", "!use encoding: utf-16le"},
		{"klingon", "v\n", `!unknown encoding "klingon"`},
	} {
		file := filetest.Save(t, "a.csv", c.content)
		file.Encoding = c.encoding
		filetest.Expect(t, file, c.want)
	}
}

func TestEmptyFilesWarn(t *testing.T) {
	for _, extension := range extensions {
		for _, file := range []dataset.File{
			filetest.Save(t, "a."+extension, ""), filetest.MustCreate(t, extension, filetest.Columns("a", "b"), nil),
			filetest.MustCreate(t, extension, nil, nil),
		} {
			schema, err := filetest.Scan(t, file, func(value.Cells) error { return errors.New("a row") })
			if err != nil || len(schema.Warnings) != 1 {
				t.Errorf("%s: got %v and the warnings %q", extension, err, schema.Warnings)
			}
		}
	}
}

func TestSinkErrorsNameThePlace(t *testing.T) {
	refused := errors.New("refused")
	for extension, place := range map[string]string{
		"csv": "line 3", "json": "line 3", "jsonl": "line 2", "xml": "line 4", "xlsx": `sheet "Sheet1", row 3`,
		"parquet": "row 2",
	} {
		file := filetest.MustCreate(t, extension, filetest.Columns("v"), filetest.Column(value.Text, "a", "b", "c"))
		_, err := filetest.Scan(t, file, func(row value.Cells) error {
			if row.At(0).String() == "b" {
				return refused
			}
			return nil
		})
		want := file.Path + ": " + place + ": refused"
		if !errors.Is(err, refused) || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAChangingFileIsAnError(t *testing.T) {
	file := filetest.Save(t, "a.csv", "v\n1\n2\n")
	_, err := filetest.Scan(t, file, func(value.Cells) error { return os.Truncate(file.Path, 4) })
	if err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("got %v", err)
	}
}

func TestSchema(t *testing.T) {
	file := filetest.Save(t, "people.2024.csv", "a;b\n1;2\n")
	schema, err := filetest.Scan(t, file, filetest.Discard)
	if err != nil || schema.Name != "people.2024" || !schema.DecimalComma || !schema.Static {
		t.Errorf("got %+v, %v", schema, err)
	}
	link := dataset.File{Path: filepath.Join(t.TempDir(), "link.csv")}
	if err := os.Symlink(file.Path, link.Path); err != nil {
		t.Fatal(err)
	}
	linked, err := filetest.Scan(t, link, filetest.Discard)
	if err != nil || linked.Identity != schema.Identity {
		t.Errorf("a link to %q is %q, %v", schema.Identity, linked.Identity, err)
	}
	filetest.Expect(t, dataset.File{Path: file.Path + ".gz"}, "!no such file")
	_, err = files.Open(dataset.File{Path: "a.xlsx.gz"})
	if err == nil {
		t.Error("a gzipped workbook was taken")
	}
}
