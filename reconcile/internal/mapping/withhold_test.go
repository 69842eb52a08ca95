package mapping

import (
	"testing"

	"github.com/reconcile/reconcile/reconcile/option"
)

func TestFiltersThatMayQuoteMaskedValuesAreWithheld(t *testing.T) {
	rules := []option.Rule{{Column: "first_name", Mask: true}, {Column: "card*no", Mask: true}, {Column: "region"}}
	masks := MasksOf(rules, option.Input{Rename: map[string]string{"given": "FirstName"}})
	for condition, shown := range map[string]bool{
		"region = 'EU' and id > 5":         true,
		`"FirstName" = 'Ada'`:              false,
		"given <> 'Ada'":                   false,
		"card_ref_no = 4111":               false,
		"id in (select id from v)":         false,
		"people::text like '%Ada%'":        false,
		"f('host=h password=hunter2') = 1": false,
	} {
		got := masks.AppendFilter(nil, "source", condition)[0].Condition
		if (got == condition) != shown || !shown && got != "" {
			t.Errorf("%s is stated as %q", condition, got)
		}
	}
}
