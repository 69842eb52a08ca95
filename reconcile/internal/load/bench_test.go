package load_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/combine"
	"github.com/reconcile/reconcile/reconcile/internal/fixture"
)

// orderFiles saves the same orders in n shuffled files, of which each has one row in a thousand changed.
func orderFiles(b *testing.B, n int) (inputs []reconcile.Input) {
	const rows = 200_000
	for file := range n {
		var text strings.Builder
		text.WriteString("id,customer,name,email,status,total,quantity,placed,paid")
		for _, id := range rand.New(rand.NewPCG(uint64(file), 0)).Perm(rows) {
			quantity := id % 9
			if id%1000 == file {
				quantity++
			}
			fmt.Fprintf(&text, "|%d,%d,Customer %[2]d,user%[2]d@example.org,shipped,", id, id*7%50_000)
			fmt.Fprintf(&text, "%d.%02d,%d,", id%5000, id%100, quantity)
			fmt.Fprintf(&text, "2024-%02d-%02d 10:%02d:00,%t", 1+id%12, 1+id%28, id%60, id%2 == 0)
		}
		inputs = append(inputs, fixture.TextFile(b, fmt.Sprint("orders", file), text.String()))
	}
	return inputs
}

func BenchmarkDiffOfFiles(b *testing.B) {
	inputs := orderFiles(b, 2)
	for b.Loop() {
		pair := reconcile.Pair{Source: inputs[0], Target: inputs[1], Key: []string{"id"}}
		result := reconcile.Run(b.Context(), []reconcile.Pair{pair}, reconcile.Tuning{})
		result.Close()
		if result.Pairs[0].Counts.Changed != 400 {
			b.Fatalf("got %+v", result.Pairs[0].Summary)
		}
	}
}

func BenchmarkMergeOfFiles(b *testing.B) {
	op := combine.Operation{Mode: combine.ModeMerge, Key: []string{"id"}, Inputs: orderFiles(b, 3)}
	for b.Loop() {
		c, err := combine.Read(b.Context(), op, reconcile.Tuning{})
		if err != nil {
			b.Fatal(err)
		}
		out, err := files.NewEncoder(io.Discard, files.CSV, c.Columns, files.EncoderOptions{})
		if err != nil {
			b.Fatal(err)
		}
		summary, err := c.Each(b.Context(), out.Write, nil)
		if err != nil || summary.Stats.ConflictsByField["quantity"] != 600 {
			b.Fatalf("got %+v, %v", summary, err)
		}
		c.Close()
	}
}
