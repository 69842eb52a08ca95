package job

import (
	"reflect"
	"testing"

	"github.com/reconcile/reconcile/config"
)

func TestOverrides(t *testing.T) {
	job := &config.Job{
		Pair: config.Pair{
			Ignore: []string{"x"},
			Where:  "job",
			Rules:  map[string]config.Rule{"a": {Mask: true, Trim: true}, "b": {Trim: true}},
		},
		Overrides: map[string]config.Pair{
			"events": {Where: "name", Ignore: []string{}, Rules: map[string]config.Rule{"a": {IgnoreCase: true}}},
			"e?e*":   {Where: "glob", Key: []string{"uid"}},
			"other":  {Strategy: "scan"},
		},
	}
	got := settingsFor(job, "Events")
	got.Reading = config.Reading{}
	want := config.Pair{
		Key: []string{"uid"}, Ignore: []string{}, Where: "name",
		Rules: map[string]config.Rule{"a": {Mask: true, IgnoreCase: true}, "b": {Trim: true}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}
