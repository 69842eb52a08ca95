package files_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

var benchFormats = []string{"csv", "csv.gz", "json", "jsonl", "parquet", "xlsx", "xml"}

const benchRows = 100_000

// orders returns rows of nine columns and about 116 bytes.
func orders(n int) ([]dataset.Column, []value.Cells) {
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([]value.Cells, n)
	for i := range rows {
		placed := time.Unix(1.7e9+random.Int64N(1e8), 0).UTC()
		rows[i] = value.Row(value.Of(value.Number, strconv.Itoa(i)),
			value.Of(value.Number, strconv.Itoa(random.IntN(1e6))),
			value.Of(value.Text, fmt.Sprintf("user%d@example.org", random.IntN(1e6))),
			value.Of(value.Text, []string{"open", "paid", "void"}[random.IntN(3)]),
			value.Of(value.Number, fmt.Sprintf("%d.%02d", random.IntN(1e4), random.IntN(100))),
			value.Of(value.Bool, strconv.FormatBool(i%3 == 0)), value.Of(value.Date, placed.Format(time.DateOnly)),
			value.Of(value.Timestamp, placed.Format(time.DateTime)),
			value.Of(value.Text, fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())))
	}
	return filetest.Columns("id", "customer", "email", "status", "total", "gift", "due", "placed", "note"), rows
}

func reportRate(b *testing.B, file dataset.File) {
	info, err := os.Stat(file.Path)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(info.Size())
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*benchRows), "ns/row")
}

func BenchmarkRead(b *testing.B) {
	columns, rows := orders(benchRows)
	for _, extension := range benchFormats {
		b.Run(extension, func(b *testing.B) {
			file := filetest.MustCreate(b, extension, columns, rows)
			for b.Loop() {
				if _, err := filetest.Scan(b, file, filetest.Discard); err != nil {
					b.Fatal(err)
				}
			}
			reportRate(b, file)
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	columns, rows := orders(benchRows)
	for _, extension := range benchFormats {
		b.Run(extension, func(b *testing.B) {
			var file dataset.File
			for b.Loop() {
				file = filetest.MustCreate(b, extension, columns, rows)
			}
			reportRate(b, file)
		})
	}
}
