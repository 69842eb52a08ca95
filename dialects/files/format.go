// Package files reads and writes data files: CSV, TSV, JSON, JSON Lines,
// Parquet, XLSX and XML. Readers stream, and settle only a file's layout: giving
// its text a type is left to the core.
package files

import (
	"fmt"
	"io"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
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

// codec is the two directions of a format.
type codec struct {
	// binary formats compress themselves, and so have no .gz form.
	binary     bool
	newReader  func(*source) reader
	newEncoder func(io.Writer, []reconcile.Column, EncoderOptions) (encoder, error)
}

var codecs = map[Format]codec{
	CSV:       {newReader: separator(',').newReader, newEncoder: separator(',').newEncoder},
	TSV:       {newReader: separator('\t').newReader, newEncoder: separator('\t').newEncoder},
	JSON:      {newReader: newJSONReader, newEncoder: newJSONEncoder},
	JSONLines: {newReader: newJSONLinesReader, newEncoder: newJSONLinesEncoder},
	XML:       {newReader: newXMLReader, newEncoder: newXMLEncoder},
	Parquet:   {binary: true, newReader: newParquetReader, newEncoder: newParquetEncoder},
	XLSX:      {binary: true, newReader: newXLSXReader, newEncoder: newXLSXEncoder},
}

// FormatOf returns the format that a path's extension stands for.
func FormatOf(path string) (Format, error) {
	_, format, gzipped := splitName(path)
	if c, known := codecs[format]; !known || c.binary && gzipped {
		return "", fmt.Errorf("%s: unknown file type: the name must end in .csv, .tsv, .json, .jsonl, .ndjson or .xml, each with or without .gz, or in .parquet or .xlsx", path)
	}
	return format, nil
}

func splitName(path string) (stem string, format Format, gzipped bool) {
	stem, extension, gzipped := reconcile.File{Path: path}.SplitName()
	format = Format(strings.ToLower(strings.TrimPrefix(extension, ".")))
	if format == "ndjson" {
		format = JSONLines
	}
	return stem, format, gzipped
}
