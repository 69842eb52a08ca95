package files_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// panicking is a file whose rows go to a sink that has a bug.
type panicking struct{ dataset.Dataset }

func (p panicking) Scan(ctx context.Context, sel dataset.Selection, _ dataset.Sink) error {
	return p.Dataset.Scan(ctx, sel, func(value.Cells) error { panic("a bug in the sink") })
}

func TestAPanicInTheSinkIsAnInternalError(t *testing.T) {
	for _, extension := range extensions {
		dataset, err := files.Open(sampleFile(t, extension))
		if err != nil {
			t.Fatal(err)
		}
		input := reconcile.Input{Dataset: panicking{dataset}}
		pair := reconcile.Pair{Source: input, Target: input, Key: []string{"id"}}
		result := reconcile.Run(t.Context(), []reconcile.Pair{pair}, reconcile.Tuning{})
		got := fmt.Sprint(result.Pairs[0].Err)
		result.Close()
		if !strings.Contains(got, "internal error: a bug in the sink") {
			t.Errorf("%s: got %s", extension, got)
		}
	}
}
