package files

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/value"
)

// part is one file of a folder, a glob or an S3 address.
type part struct {
	*dataFile
	// own has the file's name for each of the dataset's columns that it holds, and fixed the value that its folders
	// give to others. Any remaining column is NULL.
	own   map[string]string
	fixed map[string]value.Value
}

// addTo adds the part's columns and rows to those of the others.
func (f part) addTo(all *dataset.Schema, own dataset.Schema) error {
	earlier, shared := len(all.Columns), 0
	for _, c := range own.Columns {
		i := naming.Find(dataset.ColumnNames(all.Columns), c.Name)
		if i < 0 || f.own[all.Columns[i].Name] != "" {
			i, all.Columns = len(all.Columns), append(all.Columns, c)
		} else {
			shared++
		}
		joint := &all.Columns[i]
		switch joint.Nullable = true; {
		case joint.Type.Kind == value.Untyped: // In Parquet, that is a column of only NULLs.
			joint.Type = c.Type
		case c.Type.Kind != value.Untyped:
			joint.Type = value.Widen(joint.Type, c.Type)
		}
		f.own[joint.Name] = c.Name
	}
	switch {
	case earlier == 0 || len(own.Columns) == 0:
	case shared == 0:
		return fmt.Errorf("it shares no column with the files before it: give each the header, "+
			"or none of them and use %s", f.source.Option("header", "none"))
	case own.Positional > 0 && len(own.Columns) != earlier:
		return fmt.Errorf("it has %d columns and the files before it %d, so they cannot be paired by position",
			len(own.Columns), earlier)
	case own.DecimalComma != all.DecimalComma:
		all.MixedSeparators = true
	}
	maps.Copy(all.Repeats, own.Repeats)
	all.Rows += own.Rows
	all.Positional, all.DecimalComma = max(all.Positional, own.Positional), all.DecimalComma || own.DecimalComma
	if own.Rows > 0 && len(all.Warnings) < maxWarnings { // A part with only a header is nothing to warn of.
		all.Warnings = append(all.Warnings, own.Warnings...)
	}
	return nil
}

// maxWarnings keeps a fault that every part has from filling the report.
const maxWarnings = 5

// hiveNull is the value in the name of a folder whose rows have NULL.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// addFolders adds a column for each folder such as day=2024-01-01 that the part is in, up to the first that is not
// named so. A column that the file itself has wins.
func (f *part) addFolders(all *dataset.Schema) {
	f.fixed = map[string]value.Value{}
	folders := strings.Split(filepath.ToSlash(filepath.Dir(f.source.Path)), "/")
	first := len(folders)
	for first > 0 && strings.Index(folders[first-1], "=") > 0 {
		first--
	}
	for _, folder := range folders[first:] {
		name, text, _ := strings.Cut(folder, "=")
		if unescaped, err := url.PathUnescape(text); err == nil {
			text = unescaped
		}
		i := naming.Find(dataset.ColumnNames(all.Columns), name)
		if i < 0 {
			i, all.Columns = len(all.Columns), append(all.Columns, codec.UntypedColumns([]string{name})...)
		}
		f.fixed[all.Columns[i].Name] = value.Of(value.Untyped, text)
		if text == hiveNull {
			f.fixed[all.Columns[i].Name] = value.Value{}
		}
	}
}

// selection returns those of the selected columns that the file holds.
func (f part) selection(sel dataset.Selection) dataset.Selection {
	own := sel
	own.Columns = nil
	for _, name := range sel.Columns {
		if f.own[name] != "" {
			own.Columns = append(own.Columns, f.own[name])
		}
	}
	return own
}

func (f part) scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	own := f.selection(sel)
	if len(own.Columns) == len(sel.Columns) {
		return f.Scan(ctx, own, sink)
	}
	held, others := make([]bool, len(sel.Columns)), make([]value.Value, len(sel.Columns))
	for i, name := range sel.Columns {
		held[i], others[i] = f.own[name] != "", f.fixed[name]
	}
	var row value.Cells
	return f.Scan(ctx, own, func(cells value.Cells) error {
		row = row[:0]
		for i, v := range others {
			if held[i] {
				v, cells = cells.Next()
			}
			row = row.Append(v.Kind, v.Bytes)
		}
		return sink(row)
	})
}
