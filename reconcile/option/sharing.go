package option

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Sharing says how one member of a run shares its target tables with the others.
type Sharing struct {
	// Claim stands in for the pairs that are left out or cannot be planned. It returns the member's claim to the target
	// table of another member, or nil if it has none. It may be nil itself, and is called concurrently.
	Claim func(ctx context.Context, other string, table dataset.Schema) *Claim
	// NeedsConstant is set where the target is shared and no filter divides it, so that a constant in the key must.
	NeedsConstant bool
	// Constants names the source's constant columns that tell the members apart.
	Constants []string
}

// Claim tells which rows of a table are a member's.
type Claim struct {
	// Filter is the SQL condition that picks them, or empty.
	Filter string
	// Constants names the constant columns whose values differ from the other member's.
	Constants []string
	// Err is why the member's target could not be identified. It then may be that table.
	Err error
}
