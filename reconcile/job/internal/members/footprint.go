package members

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// footprint is what a member writes to, as far as its settings tell. Each field is empty where they do not.
type footprint struct {
	// target identifies the target, or the output of a compare job, and database the connection to it.
	target, database string
	// filter and constants are what may limit the target to the member's own rows.
	filter, constants string
}

func (f footprint) ofTarget() footprint { return footprint{target: f.target} }

// footprint is for the job's settings, with those of one override if its glob is given.
func (m Member) footprint(glob string) (f footprint) {
	if m.Job == nil {
		return f
	}
	written := m.Job.Target
	if m.Job.Compare != nil {
		written = m.Job.Compare.Out
	}
	target, err := address.Locate(m.Config, written, m.Job.Dir)
	if err != nil {
		return f
	}
	f.database = target.Connection.URL.Reveal()
	f.target = fmt.Sprintf("%q %v %v %q", f.database, target.File, target.Table, target.Query)
	if m.ownTables {
		f.target += fmt.Sprintf("%q", m.Job.Tables)
	}
	if target.IsDatabase() && m.Job.Compare == nil {
		// The target's tables are named after the source's.
		if source, _, err := address.Sides(m.Config, m.Job); err == nil && !source.IsDatabase() {
			f.target += source.Stem()
		}
	}
	given := m.Job.Override(m.Job.Overrides[glob])
	f.filter = dataset.AllOf(target.Where, given.TargetWhere, given.Where)
	f.constants = fmt.Sprintf("%q", m.constants(given))
	return f
}

// constants returns the values that the member's sources give to each constant column, as JSON.
func (m Member) constants(given config.Pair) map[string]string {
	values := map[string]string{}
	if source, err := address.Source(m.Config, m.Job); err == nil && m.Job.Compare == nil {
		for _, part := range append(source.Parts, source) {
			for column, value := range given.Reading.Override(part.Reading).Set {
				text, _ := json.Marshal(value) // It is text, or nil.
				values[column] += string(text)
			}
		}
	}
	return values
}

// varyingConstants names the constant columns whose values are not the same for all the members.
func varyingConstants(members []Member) (columns []string) {
	for _, m := range members {
		for _, glob := range append(naming.GlobsFirst(m.Job.Overrides), "") {
			first := members[0].constants(members[0].Job.Override(members[0].Job.Overrides[glob]))
			for column, value := range m.constants(m.Job.Override(m.Job.Overrides[glob])) {
				if value != first[column] && !slices.Contains(columns, column) {
					columns = append(columns, column)
				}
			}
		}
	}
	return columns
}

// repeats reports whether two members have the same footprint.
func repeats(members []Member, of func(Member) footprint) bool {
	seen := map[footprint]bool{}
	for _, m := range members {
		f := of(m)
		if seen[f] && f.target != "" {
			return true
		}
		seen[f] = true
	}
	return false
}

// TargetDatabase returns the URL of the database that the member writes to, or "" if there is none.
func (m Member) TargetDatabase() string { return m.footprint("").database }
