package files_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/combine"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// longJSON returns JSON Lines whose last record lies beyond the sample.
func longJSON(t *testing.T, last string) reconcile.Input {
	var text strings.Builder
	for id := range 2000 {
		fmt.Fprintf(&text, `{"id":%d,"note":"%01000d"}`+"\n", id, 0)
	}
	file, err := files.Open(filetest.Save(t, "a.jsonl", text.String()+last))
	if err != nil {
		t.Fatal(err)
	}
	schema, err := file.(dataset.Sampler).Sampled().Describe(t.Context())
	if err != nil || len(schema.Columns) != 2 {
		t.Fatalf("the sample has the columns %v, %v", schema.Columns, err)
	}
	return reconcile.Input{Dataset: file}
}

func TestRecordsBeyondTheSample(t *testing.T) {
	for _, c := range []struct{ source, target, ignore, want string }{
		{`{"id":-1}`, `{"id":-1,"note":"x"}`, "", "1 changed, only []"},
		{`{"id":-1,"late":1}`, `{"id":-1,"late":2}`, "", "1 changed, only []"},
		{`{"id":-1,"late":1}`, `{"id":-1,"late":2}`, "late", "0 changed, only []"},
		{`{"id":-1}`, `{"id":-1,"late":2}`, "", "0 changed, only [late]"},
		{`{"id":-1}`, `{"id":-1,"id":-1}`, "", `line 2001: a record repeats the field "id"`},
		{`{"id":-1}`, `{"id":`, "", "line 2001: invalid JSON"},
	} {
		pair := reconcile.Pair{
			Source: longJSON(t, c.source), Target: longJSON(t, c.target),
			Key: []string{"id"}, Ignore: strings.Fields(c.ignore),
		}
		result := reconcile.Run(t.Context(), []reconcile.Pair{pair}, reconcile.Tuning{})
		p := result.Pairs[0]
		got := fmt.Sprintf("%d changed, only %v", p.Counts.Changed, p.Schema.TargetOnly)
		if p.Err != nil {
			got = p.Err.Error()
		}
		result.Close()
		if !strings.Contains(got, c.want) {
			t.Errorf("%s against %s: got %s, want %s", c.source, c.target, got, c.want)
		}
	}
}

func TestAMergeKeepsAFieldBeyondTheSample(t *testing.T) {
	inputs := []reconcile.Input{longJSON(t, ""), longJSON(t, `{"id":-1,"late":2}`)}
	merged, err := combine.Read(t.Context(),
		combine.Operation{Mode: combine.ModeMerge, Inputs: inputs, Key: []string{"id"}}, reconcile.Tuning{})
	if err != nil {
		t.Fatal(err)
	}
	defer merged.Close()
	if names := dataset.ColumnNames(merged.Columns); !slices.Contains(names, "late") {
		t.Errorf("the columns are %q", names)
	}
}
