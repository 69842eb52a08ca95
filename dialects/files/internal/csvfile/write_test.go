package csvfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestFormulaGuard(t *testing.T) {
	for guard, want := range map[bool]string{
		false: "=v\n=1+1\n@a\n-5\n-a\n\" +1\"\n",
		true:  "'=v\n'=1+1\n'@a\n-5\n'-a\n' +1\n",
	} {
		var out strings.Builder
		w, err := files.NewEncoder(&out, files.CSV, filetest.Columns("=v"), files.EncoderOptions{GuardFormulas: guard})
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range filetest.Column(value.Text, "=1+1", "@a", "-5", "-a", " +1") {
			err = errors.Join(err, w.Write(row))
		}
		err = errors.Join(err, w.Commit())
		if err != nil || out.String() != want {
			t.Errorf("guard %v: got %q, %v; want %q", guard, out.String(), err, want)
		}
	}
}
