package job

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// mergeReadOptions returns the options of base, with each one that top sets replaced.
func mergeReadOptions(base, top config.Reading) config.Reading {
	return config.Reading{
		Map: mergeMaps(base.Map, top.Map), Types: mergeMaps(base.Types, top.Types),
		Set: mergeMaps(base.Set, top.Set), Compute: mergeMaps(base.Compute, top.Compute),
		DateFormat: cmp.Or(top.DateFormat, base.DateFormat), Encoding: cmp.Or(top.Encoding, base.Encoding),
		Header: cmp.Or(top.Header, base.Header), SkipFooter: cmp.Or(top.SkipFooter, base.SkipFooter),
		Null: orList(top.Null, base.Null), Quote: cmp.Or(top.Quote, base.Quote),
		Escape: cmp.Or(top.Escape, base.Escape),
	}
}

func checkReadOptions(readOptions config.Reading) error {
	if err := checkAddedColumns(readOptions); err != nil {
		return err
	}
	for _, column := range globsFirst(readOptions.Types) {
		if err := reconcile.CheckType(readOptions.Types[column]); err != nil {
			return config.Under("types", err)
		}
	}
	if _, err := withReadOptions(reconcile.File{}, readOptions); err != nil || readOptions.DateFormat == "" {
		return err
	}
	return config.Under("date_format", reconcile.CheckDateFormat(readOptions.DateFormat))
}

// withReadOptions returns a file with the options that its reader needs.
func withReadOptions(file reconcile.File, given config.Reading) (_ reconcile.File, err error) {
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

// refuseFileSettings fails if one of the options that only files have is set.
func refuseFileSettings(given config.Reading, reason string) error {
	set := map[string]bool{
		"types": len(given.Types) > 0, "date_format": given.DateFormat != "", "encoding": given.Encoding != "",
		"header": given.Header != "", "skip_footer": given.SkipFooter != "", "null": given.Null != nil,
		"quote": given.Quote != "", "escape": given.Escape != "",
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if set[key] {
			return config.Under(key, fmt.Errorf("is for files, but %s", reason))
		}
	}
	return nil
}

// openFile opens a file with its read options.
func (run *jobRun) openFile(loc location, given config.Reading) (reconcile.Dataset, error) {
	file, err := withReadOptions(loc.file, given)
	if err != nil {
		return nil, err
	}
	file.TempDir, file.Copied = string(run.job.TempDir), run.job.Write != nil
	if run.job.Compare != nil {
		out, _ := run.locateOutput(run.job) // Validation reports a bad address.
		file.Copied = out.table.name != ""
	}
	if run.job.Name == "" {
		file.Scope = cmp.Or(file.Scope, loc.name)
	}
	return run.OpenFile(file)
}
