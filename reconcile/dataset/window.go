package dataset

import "time"

// Window limits a comparison to recent rows. It covers the keys that have, on either side, a row whose time in
// Column is at or after Cutoff.
type Window struct {
	Column string    `json:"column"`
	Cutoff time.Time `json:"cutoff"`
}
