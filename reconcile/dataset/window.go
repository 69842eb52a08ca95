package dataset

import "time"

// Window is the keys that have, on either side, a row whose time in a column is at or after a cutoff.
type Window struct {
	Column string    `json:"column"`
	Cutoff time.Time `json:"cutoff"`
}
