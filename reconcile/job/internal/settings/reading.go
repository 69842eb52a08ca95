package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// CheckReading refuses options that no dataset could be read with.
func CheckReading(reading config.Reading) error {
	if err := checkAddedColumns(reading); err != nil {
		return err
	}
	for _, column := range naming.GlobsFirst(reading.Types) {
		if err := reconcile.CheckType(reading.Types[column]); err != nil {
			return config.Under("types", err)
		}
	}
	if _, err := File(reconcile.File{}, reading); err != nil || reading.DateFormat == "" {
		return err
	}
	return config.Under("date_format", reconcile.CheckDateFormat(reading.DateFormat))
}

// checkAddedColumns refuses constants and computed columns that no dataset could have.
func checkAddedColumns(reading config.Reading) error {
	var names []string
	all := slices.Concat(slices.Sorted(maps.Keys(reading.Set)), slices.Sorted(maps.Keys(reading.Compute)))
	for _, name := range all {
		expression, computed := reading.Compute[name]
		key := map[bool]string{false: "set", true: "compute"}[computed]
		switch {
		case name == "":
			return config.Under(key, errors.New("a column needs a name"))
		case computed && strings.TrimSpace(expression) == "":
			return config.Under(key, fmt.Errorf("column %q needs an SQL expression", name))
		case slices.Contains(names, strings.ToLower(name)):
			return config.Under(key, fmt.Errorf("column %q is given twice", name))
		}
		names = append(names, strings.ToLower(name))
	}
	return nil
}

// File returns a file with the options that its reader needs.
func File(file reconcile.File, given config.Reading) (_ reconcile.File, err error) {
	file.Encoding, file.Null, file.Quote, file.Escape = given.Encoding, given.Null, given.Quote, given.Escape
	switch given.Header {
	case "":
	case dataset.None:
		file.Header = dataset.NoHeader
	default:
		if file.Header, err = strconv.Atoi(given.Header); err != nil || file.Header < 1 {
			return file, config.Under("header", fmt.Errorf("want none or the number of a line, not %q", given.Header))
		}
	}
	switch d := given.Delimiter; {
	case d == "":
	case d == "tab", d == `\t`:
		file.Delimiter = '\t'
	case len(d) == 1 && !strings.ContainsAny(d, "\"\\\r\n"):
		file.Delimiter = d[0]
	default:
		return file, config.Under("delimiter",
			fmt.Errorf("want tab or one ASCII character, other than a quote or a backslash, not %q", d))
	}
	if given.SkipFooter != "" {
		lines, err := strconv.Atoi(given.SkipFooter)
		if err != nil || lines < 0 {
			return file, config.Under("skip_footer", fmt.Errorf("want a number of lines, not %q", given.SkipFooter))
		}
		file.SkipFooter = &lines
	}
	return file, cmp.Or(
		checkWord("quote", given.Quote, dataset.DoubleQuote), checkWord("escape", given.Escape, dataset.Backslash))
}

// checkWord fails if a key's value is set, and is neither the given word nor none.
func checkWord(key, value, word string) error {
	if value != "" && value != word && value != dataset.None {
		return config.Under(key, fmt.Errorf("%q is not one of %s, none", value, word))
	}
	return nil
}

// RefuseFileOptions fails if one of the options that only files have is set.
func RefuseFileOptions(given config.Reading, reason string) error {
	set := map[string]bool{
		"types": len(given.Types) > 0, "date_format": given.DateFormat != "", "encoding": given.Encoding != "",
		"header": given.Header != "", "skip_footer": given.SkipFooter != "", "null": given.Null != nil,
		"quote": given.Quote != "", "escape": given.Escape != "", "delimiter": given.Delimiter != "",
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if set[key] {
			return config.Under(key, fmt.Errorf("is for files, but %s", reason))
		}
	}
	return nil
}

// AddedColumns returns the constants and computed columns, for the terms of a report. on names their dataset.
func AddedColumns(on string, reading config.Reading) (added []reconcile.AddedColumn) {
	for _, name := range slices.Sorted(maps.Keys(reading.Set)) {
		constant := *cmp.Or(reading.Set[name], new("NULL"))
		added = append(added, reconcile.AddedColumn{On: on, Column: name, Value: constant})
	}
	for _, name := range slices.Sorted(maps.Keys(reading.Compute)) {
		expression := reading.Compute[name]
		added = append(added, reconcile.AddedColumn{On: on, Column: name, Value: expression, Computed: true})
	}
	return added
}
