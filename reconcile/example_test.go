package reconcile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/reconcile"
)

// This compares two files. For a table, use [dialects.OpenDatabase] and [dataset.Database.Table].
func ExampleRun() {
	shop, err := dialects.OpenFile(reconcile.File{Path: "testdata/shop.csv"})
	if err != nil {
		log.Fatal(err)
	}
	warehouse, err := dialects.OpenFile(reconcile.File{Path: "testdata/warehouse.jsonl"})
	if err != nil {
		log.Fatal(err)
	}
	result := reconcile.Run(context.Background(), []reconcile.Pair{{
		Source: reconcile.Input{Dataset: shop},
		Target: reconcile.Input{Dataset: warehouse},
		Key:    []string{"id"},
	}}, reconcile.Tuning{})
	defer result.Close()

	pair := result.Pairs[0]
	fmt.Println(pair.Status, "with", pair.Counts.Equal, "equal")
	for row, err := range pair.Rows() {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(row.Status, row.Source.Values(nil), row.Target.Values(nil))
	}
	// Output:
	// drift with 1 equal
	// changed [2 9.50] [2 9.75]
	// missing [3 1.00] []
}
