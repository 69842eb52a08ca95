package accept

import (
	"testing"

	"github.com/reconcile/reconcile/reconcile/history"
)

func TestNamesKey(t *testing.T) {
	key := history.Key{"tenant": []byte(`"e,u\\"`), "id": []byte("7"), "email": []byte(`"***"`)}
	a := history.Acceptance{
		ID: "0123456789abcdef", Sample: history.Sample{Key: key}, KeyColumns: []string{"tenant", "id", "email"},
	}
	for text, want := range map[string]bool{
		`tenant="e,u\\", id=7`: true, "ID=7": true, "0123456789ab": true,
		"7": false, "": false, "id=70": false, "id=7,tenant=e": false, "email=***": false, "id=7,rest": false,
	} {
		if namesKey(text, a) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
