package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
)

// check verifies a tool's answer: its standard output, or what it wrote to the datasets.
type check func(out io.Reader, locations []location) error

// expectation computes an expected count from a table's size and the drift between the two sides.
type expectation func(rows int, d drift) int

func allRows(rows int, _ drift) int     { return rows }
func sharedRows(rows int, d drift) int  { return rows - d.missing }
func changedRows(_ int, d drift) int    { return d.changed }
func missingRows(_ int, d drift) int    { return d.missing }
func differingRows(_ int, d drift) int  { return d.changed + d.missing }
func differingLines(_ int, d drift) int { return 2*d.changed + d.missing }

// of evaluates the expectation for a benchmark's datasets, of which the second is the one that has drifted.
func (e expectation) of(locs []location) int { return e(locs[1].rows, locs[1].drift) }

func checkCount(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("wrong answer: %d %s, want %d", got, what, want)
	}
	return nil
}

// record matches a CSV line that begins with an id.
const record = `^\d`

// lines checks the number of lines that match a pattern.
func lines(pattern string, want expectation) check {
	matcher := regexp.MustCompile(pattern)
	return func(out io.Reader, locations []location) error {
		got, scanner := 0, bufio.NewScanner(out)
		for scanner.Scan() {
			if matcher.Match(scanner.Bytes()) {
				got++
			}
		}
		if err := scanner.Err(); err != nil {
			return err
		}
		return checkCount("lines", got, want.of(locations))
	}
}

// listsEveryChange checks that the changed value is shown once for each changed row. A report's patterns may name it
// once more.
func listsEveryChange(out io.Reader, locations []location) error {
	got, scanner := 0, bufio.NewScanner(out)
	scanner.Buffer(nil, 1<<30)
	for scanner.Scan() {
		got += bytes.Count(scanner.Bytes(), []byte(amended))
	}
	if err := scanner.Err(); err != nil {
		return err
	}
	want := expectation(changedRows).of(locations)
	if got == want+1 {
		return nil
	}
	return checkCount("changes", got, want)
}

type counts struct{ Equal, Changed, Missing, Extra int }

func reportsTheDrift(out io.Reader, locations []location) error {
	target := locations[1]
	want := counts{target.rows - differingRows(0, target.drift), target.drift.changed, target.drift.missing, 0}
	if target.shape.key == "" {
		want = counts{want.Equal, 0, want.Missing + want.Changed, want.Changed}
	}
	return reportsCounts(out, want, max(target.shape.tables, 1))
}

// reportsCounts checks that a JSON report has so many pairs, each with the same counts.
func reportsCounts(out io.Reader, want counts, pairs int) error {
	var report struct{ Pairs []struct{ Counts counts } }
	if err := json.NewDecoder(out).Decode(&report); err != nil {
		return err
	}
	for _, pair := range report.Pairs {
		if pair.Counts != want {
			return fmt.Errorf("wrong answer: %+v, want %+v", pair.Counts, want)
		}
	}
	return checkCount("pairs", len(report.Pairs), pairs)
}

func checkACE(out io.Reader, locations []location) error {
	verdict := fmt.Sprintf("Found %d differences", differingRows(0, locations[1].drift))
	if locations[1].drift == equal {
		verdict = "TABLES MATCH"
	}
	return lines(verdict, func(int, drift) int { return 1 })(out, locations)
}

// targetMatchesSource checks that the target table has as many rows as the source, and as many amended ones.
func targetMatchesSource(_ io.Reader, locations []location) error {
	var rows, changed int
	source, target := locations[0], locations[1]
	query := fmt.Sprintf("SELECT count(*), count(CASE WHEN status = '%s' THEN 1 END) FROM %s", amended, target.table)
	if err := target.db.SQL.QueryRow(query).Scan(&rows, &changed); err != nil {
		return err
	}
	if err := checkCount("rows", rows, source.rows-source.drift.missing); err != nil {
		return err
	}
	return checkCount("amended rows", changed, source.drift.changed)
}
