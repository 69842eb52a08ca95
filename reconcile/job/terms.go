package job

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// stamp completes the terms of a run's result with what only the job knows.
func (run *jobRun) stamp(result *reconcile.Result) *reconcile.Result {
	result.Version, result.Started, result.Finished = run.Version, run.started, time.Now()
	source, target, err := run.locateSides(run.job)
	if err != nil || run.job.Compare != nil || run.job.ForEach != nil {
		return result
	}
	var zones []string
	source.name, target.name = "source", "target"
	for _, loc := range slices.Concat(source.parts, []location{source, target}) {
		if zone := loc.connection.Timezone.Location; zone != nil {
			zones = append(zones, fmt.Sprint(loc.name, ": ", zone))
		}
	}
	for _, pair := range result.Pairs {
		terms := &pair.Terms
		if terms.Source == "" && terms.Target == "" { // The job failed before it had a pair.
			terms.Source, terms.Target = run.address(source), run.address(target)
		}
		terms.Source, terms.Target, terms.Zones = absolute(terms.Source), absolute(terms.Target), zones
	}
	return result
}

// address returns a location as reports show it, or "" if its URL cannot be read. It does not connect.
func (run *jobRun) address(loc location) string {
	if loc.parts != nil {
		var addresses []string
		for _, part := range loc.parts {
			addresses = append(addresses, run.address(part))
		}
		return strings.Join(addresses, sourceSeparator)
	}
	if loc.isFile() {
		return loc.file.Path
	}
	db, err := run.database(loc.connection)
	switch {
	case err != nil:
		return ""
	case loc.table.name != "":
		return db.Table(loc.table.schema, loc.table.name).String()
	}
	return db.String()
}

// absolute returns a dataset's address with any path in it made absolute.
func absolute(address string) string {
	if first, others, several := strings.Cut(address, sourceSeparator); several && !isFile(address) {
		return absolute(first) + sourceSeparator + absolute(others)
	}
	if address == "" || serverURL.MatchString(address) || formatPrefix.MatchString(address) {
		return address
	}
	rest, inSQLite := strings.CutPrefix(address, "sqlite:")
	path, _, _ := strings.Cut(rest, "#")
	whole, err := filepath.Abs(path)
	if err != nil {
		return address
	}
	if inSQLite {
		whole = "sqlite:" + whole
	}
	return whole + rest[len(path):]
}
