package drift

// Outcome is what a repair made of a row that differs.
type Outcome string

// The outcomes of a run that writes.
const (
	Inserted Outcome = "inserted"
	Updated  Outcome = "updated"
	Deleted  Outcome = "deleted"
	Rejected Outcome = "rejected"
	// Gone is a missing row that the source no longer had.
	Gone Outcome = "gone"
	// Skipped is a row on which the two sides had come to agree.
	Skipped Outcome = "skipped"
	// NotWritten is a row that the options, or a check before the first write, left alone.
	NotWritten Outcome = "not_written"
	// Unconfirmed is a row that may or may not have been written before the run failed.
	Unconfirmed Outcome = "unconfirmed"
)

// The outcomes of a dry run or a script.
const (
	ToInsert Outcome = "to_insert"
	ToUpdate Outcome = "to_update"
	ToDelete Outcome = "to_delete"
	ToReject Outcome = "to_reject"
)

// Mended reports whether a row with this outcome no longer differs.
func (o Outcome) Mended() bool {
	return o == Inserted || o == Updated || o == Deleted || o == Gone || o == Skipped
}

// Failed reports whether a row with this outcome was to be written, and was not, or perhaps not.
func (o Outcome) Failed() bool { return o == Rejected || o == Unconfirmed }

// RejectionGroup is the rows that were rejected for one reason.
type RejectionGroup struct {
	// Reason has "…" for the values in which the rows' own reasons differ.
	Reason string `json:"reason"`
	Rows   int64  `json:"rows"`
	// First holds a few of the rows.
	First []Rejection `json:"-"`
}
