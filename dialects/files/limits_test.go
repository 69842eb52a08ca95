package files_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// readCapped reads a file, and fails the test if that takes much memory or time.
func readCapped(t *testing.T, file dataset.File) error {
	t.Helper()
	const maxHeap, maxTime = 512 << 20, 3 * time.Minute
	runtime.GC()
	ctx, cancel := context.WithTimeout(t.Context(), maxTime)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		_, err := filetest.Scan(t, file, filetest.Discard)
		done <- err
	}()
	for {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		if stats.HeapAlloc > maxHeap {
			t.Fatalf("the read took %d MiB", stats.HeapAlloc>>20)
		}
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			t.Fatal("the read took too long")
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// bomb returns gzip data that unpacks to head and then 4 GiB of filler.
func bomb(t *testing.T, head, filler string) string {
	pack := func(text string) string {
		var packed strings.Builder
		w := gzip.NewWriter(&packed)
		_, err := io.WriteString(w, text)
		if errors.Join(err, w.Close()) != nil {
			t.Fatal(err)
		}
		return packed.String()
	}
	return pack(head) + strings.Repeat(pack(strings.Repeat(filler, 1<<20/len(filler))), 4<<10)
}

// overstated returns a workbook in which one part claims a size.
func overstated(t *testing.T, name string, size uint64) string {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for part, text := range (filetest.Workbook{Sheets: []string{""}}).Parts() {
		length := uint64(len(text))
		header := &zip.FileHeader{Name: part, UncompressedSize64: length, CompressedSize64: length}
		if part == name {
			header.UncompressedSize64 = size
		}
		w, err := archive.CreateRaw(header)
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

// hugePage returns a Parquet file whose first page claims to unpack to 2 GiB.
func hugePage(t *testing.T) string {
	content := filetest.Content(t,
		filetest.MustCreate(t, "parquet", filetest.Columns("v"), filetest.Column(value.Text, "a")))
	const sizeOffset = len("PAR1") + 3
	_, width := binary.Varint(content[sizeOffset:])
	return string(binary.AppendVarint(bytes.Clone(content[:sizeOffset]), 1<<31-1)) + string(content[sizeOffset+width:])
}

func TestLimits(t *testing.T) {
	const (
		size    = "larger than the limit of 64 MiB"
		depth   = "deeper than the limit of 1000"
		columns = "more columns than the limit"
	)
	var newFields strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&newFields, `{"f%d":1}`, i)
	}
	fanOut := filetest.Workbook{
		Strings: "<si><t>" + strings.Repeat("a", 1<<20) + "</t></si>",
		Sheets:  []string{"<row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 10000) + "</row>"},
	}
	for _, c := range []filetest.Case{
		{"long line", "a.csv.gz", bomb(t, "a,b\n1,", "x"), "line 2: a record is " + size},
		{"endless quote", "a.csv.gz", bomb(t, "a,b\n1,\"", "x\n"), "line 2: a record is " + size},
		{"endless fields", "a.csv.gz", bomb(t, "", ","), columns},
		{"long string", "a.json.gz", bomb(t, "[\n{\"a\":\"", "x"), "line 2: a record is " + size},
		{"deep record", "a.jsonl", `{"a":` + strings.Repeat("[", 1001) + strings.Repeat("]", 1001) + "}", depth},
		{"endless arrays", "a.json.gz", bomb(t, `[{"a":`, "["), depth},
		{"endless wrappers", "a.json.gz", bomb(t, "", `{"a":`), depth},
		{"new fields", "a.jsonl", newFields.String(), columns},
		{"long text", "a.xml.gz", bomb(t, "<a><b>", "x"), size},
		{"endless elements", "a.xml.gz", bomb(t, "", "<a>"), depth},
		{"many elements", "a.xml#r", "<a><r>" + strings.Repeat("<b/>", 1<<20) + "</r></a>", size},
		{"large sheet", "a.xlsx", overstated(t, "xl/1.xml", 3<<30), "more than the limit of 2 GiB"},
		{"large strings", "a.xlsx", overstated(t, "xl/text.xml", 1<<30), "more than the limit of 256 MiB"},
		{"understated sheet", "a.xlsx", overstated(t, "xl/1.xml", 10), "not a valid zip file"},
		{"one string in every cell", "a.xlsx", fanOut.Zip(t), size},
		{"large page", "a.parquet", hugePage(t), "more than the limit of 256 MiB"},
	} {
		t.Run(c.About, func(t *testing.T) {
			err := readCapped(t, filetest.Save(t, c.Name, c.Content))
			if err == nil || !strings.Contains(err.Error(), c.Want) {
				t.Errorf("got %v, want %q", err, c.Want)
			}
		})
	}
}

func sampleFile(t testing.TB, extension string) dataset.File {
	columns, rows := orders(20)
	return filetest.MustCreate(t, extension, columns, rows)
}

// A file that states its own length or has a checksum is never read as other data.
func TestDamageIsAnError(t *testing.T) {
	for _, extension := range []string{"parquet", "xlsx", "csv.gz"} {
		file := sampleFile(t, extension)
		content := filetest.Content(t, file)
		want, _ := filetest.Show(t, file)
		_, want, _ = strings.Cut(want, " / ")
		for at := 1; at < len(content); at += 13 {
			flipped := bytes.Clone(content)
			flipped[at] ^= 0x55
			for _, damaged := range [][]byte{content[:at], flipped} {
				if err := os.WriteFile(file.Path, damaged, 0o600); err != nil {
					t.Fatal(err)
				}
				// Nothing guards the names and types in Parquet's footer.
				footer := extension == "parquet" && len(damaged) == len(content)
				got, err := filetest.Show(t, file)
				if err == nil && !strings.HasSuffix(got, want) && !footer {
					t.Errorf("%s, damaged at byte %d, was read as %.200q", extension, at, got)
				}
			}
		}
	}
}

// FuzzRead checks that any file is refused, or has a cell for each column in each row.
func FuzzRead(f *testing.F) {
	formats := []string{"csv", "json", "jsonl", "xml", "parquet", "sheet"}
	for i, extension := range formats[:5] {
		f.Add(uint8(i), filetest.Content(f, sampleFile(f, extension)))
	}
	f.Add(uint8(0), []byte("sep=;\nTitle;;\n\n;a; b\n1;\"\";\n"))
	f.Add(uint8(1), []byte(`{"a":{"b":[{"c":[1]}]},"d":[]}`))
	f.Add(uint8(3), []byte(`<a><b c="1">x<d/><d><field name="e">1</field></d></b><b/></a>`))
	f.Add(uint8(5), []byte(filetest.TextRow("a", "b")+`<row r="3"><c r="B3" s="3"><f>1</f><v>1.5</v></c></row>`))
	f.Fuzz(func(t *testing.T, format uint8, content []byte) {
		extension := formats[int(format)%len(formats)]
		if extension == "sheet" {
			extension, content = "xlsx", []byte(filetest.Workbook{Sheets: []string{string(content)}}.Zip(t))
		}
		widths, rows := map[int]bool{}, 0
		schema, err := filetest.Scan(t, filetest.Save(t, "a."+extension, string(content)), func(row value.Cells) error {
			widths[len(row.Values(nil))] = true
			rows++
			if rows > 1e5 {
				return errors.New("enough")
			}
			return nil
		})
		delete(widths, len(schema.Columns))
		if err == nil && len(widths) > 0 {
			t.Errorf("%d columns, but rows of %v", len(schema.Columns), widths)
		}
	})
}
