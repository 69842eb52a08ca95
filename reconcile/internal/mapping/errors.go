package mapping

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// unknownColumn is the error for an option that names no column. It suggests the nearest name, or lists them all.
func unknownColumn(option, name string, known []string) error {
	hint := cmp.Or(naming.DidYouMean(name, known), "; the columns are "+strings.Join(known, ", "))
	return fmt.Errorf("%s: no column %q%s", option, name, hint)
}
