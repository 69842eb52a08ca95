package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/csvfile"
	"github.com/reconcile/reconcile/dialects/files/internal/jsonfile"
	"github.com/reconcile/reconcile/dialects/files/internal/parquetfile"
	"github.com/reconcile/reconcile/dialects/files/internal/xlsxfile"
	"github.com/reconcile/reconcile/dialects/files/internal/xmlfile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Format is a file format, named by its usual extension.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	TSV       Format = "tsv"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
	XLSX      Format = "xlsx"
	XML       Format = "xml"
)

// implementation is the reader and the encoder of a format.
type implementation struct {
	// compressed is set for a format that compresses its own data, and so has no .gz form.
	compressed bool
	// samples is set if the reader heeds [codec.Source.Sampled].
	samples    bool
	newReader  func(*codec.Source) codec.Reader
	newEncoder func(io.Writer, []dataset.Column, codec.EncoderOptions) (codec.Encoder, error)
}

var formats = map[Format]implementation{
	CSV:       {newReader: csvfile.NewReader, newEncoder: csvfile.NewEncoder},
	TSV:       {newReader: csvfile.NewTSVReader, newEncoder: csvfile.NewTSVEncoder},
	JSON:      {newReader: jsonfile.NewReader, newEncoder: jsonfile.NewEncoder, samples: true},
	JSONLines: {newReader: jsonfile.NewLinesReader, newEncoder: jsonfile.NewLinesEncoder, samples: true},
	XML:       {newReader: xmlfile.NewReader, newEncoder: xmlfile.NewEncoder},
	Parquet:   {newReader: parquetfile.NewReader, newEncoder: parquetfile.NewEncoder, compressed: true},
	XLSX:      {newReader: xlsxfile.NewReader, newEncoder: xlsxfile.NewEncoder, compressed: true},
}

// spellings has the other extensions of formats. Text is taken to have tabs, unless another separator fits better.
var spellings = map[Format]Format{"ndjson": JSONLines, "txt": TSV, "xlsm": XLSX}

var errFormat = errors.New("unknown file type: the name must end in .csv, .tsv, .txt, .json, .jsonl, .ndjson, " +
	".xml, .parquet, .xlsx or .xlsm, or have the format before it, as in csv:export.dat")

// FormatOf returns the format that a path's extension stands for.
func FormatOf(path string) (Format, error) {
	format, err := formatOf(dataset.File{Path: path})
	return format, inFile(path, err)
}

// formatOf returns the format that a file is stated to have, or else that of its extension.
func formatOf(file dataset.File) (Format, error) {
	format := Format(file.Extension())
	format = cmp.Or(spellings[format], format)
	impl, known := formats[format]
	switch {
	case format == "xls" || format == "xlsb" || format == "ods":
		return "", fmt.Errorf("a .%s workbook cannot be read: save it as .xlsx or .csv", format)
	case !known:
		return "", errFormat
	case impl.compressed && file.Compression() != "" && file.Compression() != zipped:
		return "", fmt.Errorf("unknown file type: %s is compressed already, and has no %s form",
			format, file.Compression())
	}
	return format, nil
}
