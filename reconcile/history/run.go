package history

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// The statuses of a run that has no verdict.
const (
	Running reconcile.Status = "running"
	// Interrupted is a run that was stopped, or whose process died.
	Interrupted reconcile.Status = "interrupted"
)

// Trigger is what started a run.
type Trigger string

// The triggers.
const (
	Scheduled Trigger = "schedule"
	// CatchUp stands in for all the runs that were due while no daemon was up.
	CatchUp Trigger = "catch-up"
	Manual  Trigger = "manual"
)

const (
	// MaxSamples is the most keys, and the most rejections, kept for a pair.
	MaxSamples = 20
	// maxKeyBytes is where a key's value is cut short.
	maxKeyBytes = 256
)

// Run is one run of a job.
type Run struct {
	ID      int64     `json:"id"`
	Job     string    `json:"job"`
	Trigger Trigger   `json:"trigger"`
	DryRun  bool      `json:"dry_run"`
	Started time.Time `json:"started"`
	// Finished is zero while the run goes on, and if its process died.
	Finished time.Time        `json:"finished,omitzero"`
	Status   reconcile.Status `json:"status"`
	// Error is that of the first pair that failed.
	Error string `json:"error,omitempty"`
	// Counts, Writes and Remaining are totals over the pairs.
	Counts    reconcile.Counts `json:"counts"`
	Writes    reconcile.Writes `json:"writes"`
	Remaining int64            `json:"remaining"`
	// Pairs is left out of lists of runs.
	Pairs []Pair `json:"pairs,omitempty"`
}

// Duration is how long the run took, and 0 if it has not finished.
func (r Run) Duration() time.Duration {
	return max(r.Finished.Sub(r.Started), 0)
}

// Took is the duration rounded for a person, and "-" if the run has not finished.
func (r Run) Took() string {
	switch took := r.Duration(); {
	case r.Finished.IsZero():
		return "-"
	case took >= time.Minute:
		return took.Round(time.Second).String()
	case took >= time.Second:
		return took.Round(100 * time.Millisecond).String()
	default:
		return took.String()
	}
}

// Origin says what started the run, and whether it was a dry run.
func (r Run) Origin() string {
	if r.DryRun {
		return string(r.Trigger) + ", dry run"
	}
	return string(r.Trigger)
}

// Completed reports whether every pair was compared to the end.
func (r Run) Completed() bool {
	return r.Status == reconcile.StatusEqual || r.Status == reconcile.StatusRepaired || r.Status == reconcile.StatusDrift
}

// Pair is the outcome for one pair. Of its rows it holds only keys, with masked values hidden.
type Pair struct {
	reconcile.Summary
	Samples    []Sample    `json:"samples,omitempty"`
	Rejections []Rejection `json:"rejections,omitempty"`
}

// Sample is a row that differs.
type Sample struct {
	Status string `json:"status"`
	Key    Key    `json:"key"`
	// Columns names the columns in which a changed row differs.
	Columns []string `json:"columns,omitempty"`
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

// Conclude fills in the run from its result. If ctx has been cancelled, a run that failed counts as interrupted.
func (r *Run) Conclude(ctx context.Context, result *reconcile.Result) {
	r.Finished, r.Status = now(), result.Status()
	for _, pair := range result.Pairs {
		r.Pairs = append(r.Pairs, sample(pair))
		r.Counts.Add(pair.Counts)
		r.Remaining += pair.Remaining
		r.Writes.Inserted += pair.Writes.Inserted
		r.Writes.Updated += pair.Writes.Updated
		r.Writes.Deleted += pair.Writes.Deleted
		r.Writes.Rejected += pair.Writes.Rejected
		if r.Error == "" {
			r.Error = pair.Error
		}
	}
	if ctx.Err() != nil && !r.Completed() {
		r.Status, r.Error = Interrupted, ""
	}
}

func sample(result *reconcile.PairResult) Pair {
	pair := Pair{Summary: result.Summary}
	for _, rejection := range result.Rejections[:min(len(result.Rejections), MaxSamples)] {
		pair.Rejections = append(pair.Rejections, Rejection{keyOf(pair.Key, rejection.Key), rejection.Reason})
	}
	if len(pair.Key) == 0 {
		return pair
	}
	listed := 0
	for row, err := range result.Rows() {
		if listed++; err != nil || listed > MaxSamples {
			break
		}
		if row.Status == reconcile.Equal {
			continue
		}
		cells := row.Source
		if cells == nil {
			cells = row.Target
		}
		s := Sample{Status: row.Status.String(), Key: keyOf(pair.Key, cells.Pick(nil, result.KeyColumns))}
		for _, position := range row.Changed {
			s.Columns = append(s.Columns, result.Columns[position].Name)
		}
		pair.Samples = append(pair.Samples, s)
	}
	return pair
}

func keyOf(columns []string, cells value.Cells) Key {
	key := Key{}
	for i, cell := range cells.All() {
		if i == len(columns) {
			break
		}
		if len(cell.Bytes) > maxKeyBytes {
			cell = value.Of(value.Text, strings.ToValidUTF8(string(value.AppendText(nil, cell)[:maxKeyBytes]), "")+"…")
		}
		key[columns[i]] = value.AppendJSON(nil, cell)
	}
	return key
}
