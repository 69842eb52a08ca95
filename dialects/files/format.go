package files

import (
	"fmt"
	"io"
	"strings"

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
	newReader  func(*codec.Source) codec.Reader
	newEncoder func(io.Writer, []dataset.Column, codec.EncoderOptions) (codec.Encoder, error)
}

var formats = map[Format]implementation{
	CSV:       {newReader: csvfile.NewReader, newEncoder: csvfile.NewEncoder},
	TSV:       {newReader: csvfile.NewTSVReader, newEncoder: csvfile.NewTSVEncoder},
	JSON:      {newReader: jsonfile.NewReader, newEncoder: jsonfile.NewEncoder},
	JSONLines: {newReader: jsonfile.NewLinesReader, newEncoder: jsonfile.NewLinesEncoder},
	XML:       {newReader: xmlfile.NewReader, newEncoder: xmlfile.NewEncoder},
	Parquet:   {newReader: parquetfile.NewReader, newEncoder: parquetfile.NewEncoder, compressed: true},
	XLSX:      {newReader: xlsxfile.NewReader, newEncoder: xlsxfile.NewEncoder, compressed: true},
}

// FormatOf returns the format that a path's extension stands for.
func FormatOf(path string) (Format, error) {
	_, extension, gzipped := dataset.File{Path: path}.SplitName()
	format := Format(strings.ToLower(strings.TrimPrefix(extension, ".")))
	if format == "ndjson" {
		format = JSONLines
	}
	impl, known := formats[format]
	if !known || impl.compressed && gzipped {
		return "", fmt.Errorf("%s: unknown file type: the name must end in .csv, .tsv, .json, .jsonl, .ndjson "+
			"or .xml, each with or without .gz, or in .parquet or .xlsx", path)
	}
	return format, nil
}
