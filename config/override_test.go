package config

import (
	"reflect"
	"testing"
)

func TestOverrides(t *testing.T) {
	job := &Job{
		Pair: Pair{
			Ignore: []string{"x"},
			Where:  "job",
			Rules:  map[string]Rule{"a": {Mask: true, Trim: true}, "b": {Trim: true}},
		},
		Overrides: map[string]Pair{
			"events": {Where: "name", Ignore: []string{}, Rules: map[string]Rule{"a": {IgnoreCase: true}}},
			"e?e*":   {Where: "glob", Key: []string{"uid"}},
			"other":  {Strategy: "scan"},
		},
	}
	got := job.SettingsFor("Events")
	got.Reading = Reading{}
	want := Pair{
		Key: []string{"uid"}, Ignore: []string{}, Where: "name",
		Rules: map[string]Rule{"a": {Mask: true, IgnoreCase: true}, "b": {Trim: true}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}
