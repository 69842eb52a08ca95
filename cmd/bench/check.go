package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
)

// check judges a tool's standard output, and what it left in the places.
type check func(out io.Reader, places []place) error

// expectation is a number that follows from a table's size and the drift between the sides.
type expectation func(rows int, d drift) int

func allRows(rows int, _ drift) int     { return rows }
func sharedRows(rows int, d drift) int  { return rows - d.missing }
func changedRows(_ int, d drift) int    { return d.changed }
func missingRows(_ int, d drift) int    { return d.missing }
func differingRows(_ int, d drift) int  { return d.changed + d.missing }
func differingLines(_ int, d drift) int { return 2*d.changed + d.missing }

// of evaluates the expectation. The second place is the one that has drifted.
func (e expectation) of(p []place) int { return e(p[1].rows, p[1].drift) }

func agree(what string, got, want int) error {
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
	return func(out io.Reader, places []place) error {
		got, scanner := 0, bufio.NewScanner(out)
		for scanner.Scan() {
			if matcher.Match(scanner.Bytes()) {
				got++
			}
		}
		if err := scanner.Err(); err != nil {
			return err
		}
		return agree("lines", got, want.of(places))
	}
}

// listsEveryChange checks that the changed value is shown once for each changed row.
func listsEveryChange(out io.Reader, places []place) error {
	got, scanner := 0, bufio.NewScanner(out)
	scanner.Buffer(nil, 1<<30)
	for scanner.Scan() {
		got += bytes.Count(scanner.Bytes(), []byte(amended))
	}
	if err := scanner.Err(); err != nil {
		return err
	}
	return agree("changes", got, expectation(changedRows).of(places))
}

func reportsTheDrift(out io.Reader, places []place) error {
	type counts struct{ Equal, Changed, Missing, Extra int }
	var report struct{ Pairs []struct{ Counts counts } }
	if err := json.NewDecoder(out).Decode(&report); err != nil {
		return err
	}
	target := places[1]
	want := counts{target.rows - differingRows(0, target.drift), target.drift.changed, target.drift.missing, 0}
	if target.shape.key == "" {
		want = counts{want.Equal, 0, want.Missing + want.Changed, want.Changed}
	}
	for _, pair := range report.Pairs {
		if pair.Counts != want {
			return fmt.Errorf("wrong answer: %+v, want %+v", pair.Counts, want)
		}
	}
	return agree("pairs", len(report.Pairs), max(target.shape.tables, 1))
}

func aceAnswer(out io.Reader, places []place) error {
	verdict := fmt.Sprintf("Found %d differences", differingRows(0, places[1].drift))
	if places[1].drift == equal {
		verdict = "TABLES MATCH"
	}
	return lines(verdict, func(int, drift) int { return 1 })(out, places)
}

// filled asks the target's server whether the target now has the source's rows and amendments.
func filled(_ io.Reader, places []place) error {
	var rows, changed int
	source, target := places[0], places[1]
	query := fmt.Sprintf("SELECT count(*), count(CASE WHEN status = '%s' THEN 1 END) FROM %s", amended, target.table)
	if err := target.db.SQL.QueryRow(query).Scan(&rows, &changed); err != nil {
		return err
	}
	if err := agree("rows", rows, source.rows-source.drift.missing); err != nil {
		return err
	}
	return agree("amended rows", changed, source.drift.changed)
}
