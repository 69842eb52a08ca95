package history

import (
	"encoding/json"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
	"github.com/reconcile/reconcile/reconcile/wording"
)

const (
	// maxSamples is the maximum number of keys kept for each kind of difference. The limit is for each kind so that
	// missing rows that were appended do not crowd out rows that still differ.
	maxSamples = 20
	// maxKeyBytes is the length at which the value of a key column is truncated.
	maxKeyBytes = 256
)

// Pair is the stored outcome of one pair. The only row data in it are sample keys, and any values that an error or a
// rejection's reason quotes. It never holds a masked value.
type Pair struct {
	reconcile.Summary
	Samples    []Sample    `json:"samples,omitempty"`
	Rejections []Rejection `json:"rejections,omitempty"`
	// KeyMasked is set if a column of the key was masked, so that no text quotes a value.
	KeyMasked bool `json:"key_masked,omitzero"`
}

// Label is the word for the pair's status.
func (p Pair) Label() string { return wording.Label(p.Status, p.NotCounted.Total(), p.Counts) }

// Tone returns the status whose colour the pair is shown in.
func (p Pair) Tone() reconcile.Status { return wording.Tone(p.Status, p.NotCounted.Total()) }

// Sample is a row that differs.
type Sample struct {
	Status string `json:"status"`
	Key    Key    `json:"key"`
	// Columns names the columns in which a changed row differs.
	Columns []string `json:"columns,omitempty"`
	// Outcome is what the run's writes made of the row. It is empty in an audit.
	Outcome reconcile.Outcome `json:"outcome,omitempty"`
	// Repeated is set where the key has several rows on a side, so that the other may well have it too.
	Repeated bool `json:"repeated,omitzero"`
}

// Label says what the row is after the run.
func (s Sample) Label() string {
	switch {
	case s.Outcome.Mended(), s.Outcome.Failed():
		return string(s.Outcome)
	case s.Repeated && s.Status == reconcile.Missing.String():
		return "repeated key, more in the source"
	case s.Repeated && s.Status == reconcile.Extra.String():
		return "repeated key, more in the target"
	}
	return s.Status
}

// Tone returns the kind of row whose colour the sample is shown in.
func (s Sample) Tone() string {
	switch {
	case s.Outcome.Mended():
		return string(reconcile.StatusRepaired)
	case s.Outcome.Failed():
		return string(reconcile.StatusError)
	}
	return s.Status
}

// Rejection is a row that was not written. Its key is empty where whole rows are matched.
type Rejection struct {
	Key    Key    `json:"key"`
	Reason string `json:"reason"`
}

// Key holds the value of each key column.
type Key map[string]json.RawMessage

// Text spells the key as id=7, region="eu", in the order of the given columns.
func (k Key) Text(columns []string) string {
	var parts []string
	for _, column := range columns {
		parts = append(parts, column+"="+string(k[column]))
	}
	return strings.Join(parts, ", ")
}

// Value returns the value of one column as it would be typed, without the quotes and escapes of JSON.
func (k Key) Value(column string) string {
	var text string
	if raw := k[column]; len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
		return text
	} else if string(raw) == "null" {
		return "NULL"
	}
	return string(k[column])
}

// newPair returns a pair's outcome as it is stored: its summary, and a sample of the differing and rejected rows.
func newPair(result *reconcile.PairResult) Pair {
	pair := Pair{Summary: result.Summary}
	for _, rejection := range result.Rejections[:min(len(result.Rejections), maxSamples)] {
		pair.Rejections = append(pair.Rejections, Rejection{keyOf(pair.Key, rejection.Key), rejection.Reason})
	}
	if len(pair.Key) == 0 {
		return pair
	}
	wanted := map[reconcile.Drift]int64{
		reconcile.Missing: min(pair.Counts.Missing, maxSamples),
		reconcile.Changed: min(pair.Counts.Changed, maxSamples),
		reconcile.Extra:   min(pair.Counts.Extra, maxSamples),
	}
	remaining := wanted[reconcile.Missing] + wanted[reconcile.Changed] + wanted[reconcile.Extra]
	for row, err := range result.Rows() {
		if err != nil || remaining == 0 {
			break
		}
		if row.InFlight || wanted[row.Status] == 0 {
			continue
		}
		wanted[row.Status]--
		remaining--
		pair.Samples = append(pair.Samples, newSample(result, row))
	}
	return pair
}

func newSample(pair *reconcile.PairResult, row reconcile.Finding) Sample {
	s := Sample{
		Status: row.Status.String(), Key: keyOf(pair.Key, row.Present().Pick(nil, pair.KeyColumns)),
		Outcome: row.Outcome, Repeated: row.Repeated,
	}
	for _, position := range row.Changed {
		s.Columns = append(s.Columns, pair.Columns[position].Name)
	}
	return s
}

func keyOf(columns []string, cells value.Cells) Key {
	key := Key{}
	for i, cell := range cells.All() {
		if i == len(columns) {
			break
		}
		if len(cell.Bytes) > maxKeyBytes {
			start := value.AppendText(nil, cell)[:maxKeyBytes]
			cell = value.Of(value.Text, strings.ToValidUTF8(string(start), "")+"…")
		}
		key[columns[i]] = value.AppendJSON(nil, cell)
	}
	return key
}
