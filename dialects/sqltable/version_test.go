package sqltable_test

import (
	"testing"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

func TestOlder(t *testing.T) {
	for _, c := range []struct {
		version, release string
		want             bool
	}{
		{"9.6.24", "12", true},
		{"11.22 (Debian 11.22-1)", "12", true},
		{"12.0", "12", false},
		{"19beta1", "12", false},
		{"5.6.51-log", "5.7", true},
		{"5.7.24", "5.7", false},
		{"10.11.6-MariaDB", "10.2", false},
		{"unknown", "5.7", false},
	} {
		if got := sqltable.Older(c.version, c.release); got != c.want {
			t.Errorf("Older(%q, %q) = %v", c.version, c.release, got)
		}
	}
}
