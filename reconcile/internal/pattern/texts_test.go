package pattern

import (
	"testing"

	"golang.org/x/text/cases"
)

func TestEveryLetterEqualsItsFoldedForm(t *testing.T) {
	t.Parallel()
	fold := cases.Fold()
	for r := range rune(0x20000) {
		if letter := []byte(string(r)); !equalFold(letter, fold.Bytes(letter)) {
			t.Errorf("%U is not equal to %q", r, fold.Bytes(letter))
		}
	}
}
