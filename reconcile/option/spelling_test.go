package option_test

import (
	"errors"
	"io"
	"testing"

	"github.com/reconcile/reconcile/reconcile/option"
)

func TestSpelling(t *testing.T) {
	for _, c := range []struct{ flags, keys, fields string }{
		{"name one with --key", `name one with "key"`, "name one with Pair.Key"},
		{"--key, or --no-key.", `"key", or "no_key".`, "Pair.Key, or WriteOptions.NoKey."},
		{"pass --type zip=text.", "pass types: {zip: text}.", "pass Input.Types: {zip: text}."},
		{"--map a=b; or not", "map: {a: b}; or not", "Input.Rename: {a: b}; or not"},
		{"raise --max-deletes first", `raise "max_deletes" first`, "raise WriteOptions.MaxDeletes first"},
		{"--unknown a=b -- stays", "--unknown a=b -- stays", "--unknown a=b -- stays"},
	} {
		wants := map[option.Spelling]string{option.Flags: c.flags, option.ConfigKeys: c.keys, option.Fields: c.fields}
		for spelling, want := range wants {
			got := spelling.Text(c.flags)
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestErrorfLeavesItsArgumentsAlone(t *testing.T) {
	err := option.ConfigKeys.Errorf("column %s needs --type %s=text; %w", "--key", "--on", io.EOF)
	if err.Error() != "column --key needs types: {--on: text}; EOF" || !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}
