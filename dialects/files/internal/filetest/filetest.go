package filetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Save writes a file in a new folder. The name may end in #part.
func Save(t testing.TB, name, content string) dataset.File {
	t.Helper()
	name, part, _ := strings.Cut(name, "#")
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dataset.File{Path: path, Part: part}
}

// Scan passes every column of a file to sink.
func Scan(t testing.TB, file dataset.File, sink dataset.Sink) (dataset.Schema, error) {
	t.Helper()
	data, err := files.Open(file)
	if err != nil {
		return dataset.Schema{}, err
	}
	schema, err := data.Describe(t.Context())
	if err != nil {
		return schema, err
	}
	return schema, data.Scan(t.Context(), dataset.Selection{Columns: dataset.ColumnNames(schema.Columns)}, sink)
}

// Show reads a file as "a|b / 1|NULL". A cell that has a type other than text is shown as kind:text.
func Show(t testing.TB, file dataset.File) (string, error) {
	t.Helper()
	var rows strings.Builder
	schema, err := Scan(t, file, func(row value.Cells) error {
		var cells []string
		for _, v := range row.All() {
			if v.Kind == value.Untyped || v.Kind == value.Text || v.Kind == value.Null {
				cells = append(cells, v.String())
			} else {
				cells = append(cells, v.Kind.String()+":"+v.String())
			}
		}
		rows.WriteString(" / " + strings.Join(cells, "|"))
		return nil
	})
	return strings.Join(dataset.ColumnNames(schema.Columns), "|") + rows.String(), err
}

// Expect checks a file's rows or, if want starts with "!", a part of its error.
func Expect(t *testing.T, file dataset.File, want string) {
	t.Helper()
	got, err := Show(t, file)
	cause, fails := strings.CutPrefix(want, "!")
	if fails {
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), file.Path) {
			t.Errorf("got %q, %v; want an error with the path and %q", got, err, cause)
		}
	} else if err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	data, err := files.Open(file)
	if err != nil {
		return
	}
	schema, err := data.Describe(t.Context())
	if err == nil && len(schema.Columns) > 0 {
		all := dataset.Selection{Columns: dataset.ColumnNames(schema.Columns), Key: []int{0}}
		dialecttest.ConformRawScan(t, data, all)
	}
}

// Case is a file's name and content, and what [Expect] should find in it.
type Case = struct{ About, Name, Content, Want string }

// ExpectAll saves and checks each case in a subtest.
func ExpectAll(t *testing.T, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.About, func(t *testing.T) { Expect(t, Save(t, c.Name, c.Content), c.Want) })
	}
}

// Create writes rows to a file in a new folder.
func Create(t testing.TB, extension string, columns []dataset.Column, rows []value.Cells) (dataset.File, error) {
	t.Helper()
	file := dataset.File{Path: filepath.Join(t.TempDir(), "data."+extension)}
	w, err := files.Create(file.Path, "", columns)
	if err != nil {
		return file, err
	}
	defer w.Close()
	for _, row := range rows {
		if err := w.Write(row); err != nil {
			return file, err
		}
	}
	return file, w.Commit()
}

// MustCreate is [Create], but fails the test on an error.
func MustCreate(t testing.TB, extension string, columns []dataset.Column, rows []value.Cells) dataset.File {
	t.Helper()
	file, err := Create(t, extension, columns, rows)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// Columns returns columns that take values of any kind.
func Columns(names ...string) []dataset.Column {
	var columns []dataset.Column
	for _, name := range names {
		columns = append(columns, dataset.Column{Name: name, Type: value.Type{Kind: value.Mixed}, Nullable: true})
	}
	return columns
}

// Discard is a sink that ignores its rows.
func Discard(value.Cells) error { return nil }

// Content returns a file's bytes.
func Content(t testing.TB, file dataset.File) []byte {
	content, err := os.ReadFile(file.Path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// RunPython runs a script of testdata in a folder, with pandas and pyarrow at hand.
func RunPython(t *testing.T, folder, script string, args ...string) {
	t.Helper()
	cache, _ := os.UserCacheDir()
	python, err := exec.LookPath(filepath.Join(cache, "reconcile", "peers", "bin", "python"))
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("no Python with pandas and pyarrow: %v", err)
	} else if err != nil {
		t.Skipf("SKIPPED: no Python with pandas and pyarrow: %v", err)
	}
	// Reading the script here also tells `go test` that a cached result depends on it.
	source, err := os.ReadFile(filepath.Join("testdata", script))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), python, append([]string{"-c", string(source)}, args...)...)
	cmd.Dir = folder
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// Column returns rows of one column.
func Column(kind value.Kind, texts ...string) (rows []value.Cells) {
	for _, text := range texts {
		rows = append(rows, value.Row(value.Of(kind, text)))
	}
	return rows
}
