package dataset

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// File says how to read a data file.
type File struct {
	// Path is that of a file, of a folder of parts or a glob of them, an s3:// URL of any of these, or [Stdin].
	Path string
	// Format is an extension without its dot, such as csv. It replaces that of the path.
	Format string
	// TempDir holds copies of what cannot be read in place. It defaults to the system's.
	TempDir string
	// Part is the sheet of a workbook, or the path to the records in JSON or XML.
	Part string
	// Encoding is the character set of a text file. Empty is UTF-8, or what a byte order mark says.
	Encoding string

	// Header is the line of delimited text, or the row of a sheet, that names the columns. With 0 it is looked for.
	Header int
	// SkipFooter is the number of records to leave out at the end. If it is nil, a last row that sums the others
	// is an error.
	SkipFooter *int
	// Null has the texts that stand for NULL in delimited text, unless they are quoted, and in a sheet. If it is nil,
	// an empty field does, and the texts that databases write for NULL may be an error.
	Null []string
	// Delimiter is the character between the fields of delimited text. With 0 it is looked for.
	Delimiter byte
	// Quote is [DoubleQuote] or [None], and Escape is [Backslash] or [None]. If one is empty, the file decides.
	Quote, Escape string

	// Copied is set if the file's values may be written to a table, so that text which may stand for NULL is an error.
	Copied bool
	// Scope is the name that limits a flag to this file, for advice. Without it, advice names the config's keys.
	Scope string
	// Masked reports whether a column's values are to be kept out of messages. It may be nil.
	Masked func(column string) bool
}

// ShownPath returns the path of a part as messages give it. A folder such as email=ann@example.com holds a column's
// value, which is hidden if the column is masked.
func (f File) ShownPath(path string) string {
	if f.Masked == nil {
		return path
	}
	return partitionFolder.ReplaceAllStringFunc(path, func(folder string) string {
		if column, _, _ := strings.Cut(folder, "="); f.Masked(column) {
			return column + "=***"
		}
		return folder
	})
}

var partitionFolder = regexp.MustCompile(fmt.Sprintf(`[^/\%c=]+=[^/\%[1]c]*`, filepath.Separator))

// NoHeader is the [File.Header] of a file whose first row is data.
const NoHeader = -1

// The values of [File.Quote] and [File.Escape].
const (
	None        = "none"
	DoubleQuote = "double"
	Backslash   = "backslash"
)

// Stdin is the [File.Path] of standard input.
const Stdin = "-"

// Compression returns the extension by which the file is compressed, which is .gz, .zst or .zip, or else "".
func (f File) Compression() string {
	if extension := strings.ToLower(filepath.Ext(f.Path)); slices.Contains([]string{".gz", ".zst", ".zip"}, extension) {
		return extension
	}
	return ""
}

// SplitName takes the file's name apart: data/orders.csv.gz has the stem "orders" and the extension ".csv", and is
// compressed. The stem of a glob is the last name before its first wildcard, so that of orders/*.csv is "orders" too.
func (f File) SplitName() (stem, extension string, compressed bool) {
	name := filepath.Base(f.Path)
	name = name[:len(name)-len(f.Compression())]
	extension = filepath.Ext(name)
	stem = strings.TrimSuffix(name, extension)
	if fixed, _, isGlob := strings.Cut(strings.ReplaceAll(f.Path, "?", "*"), "*"); isGlob {
		stem = strings.TrimRight(fixed, "-_. /\\")
		stem = strings.TrimPrefix(filepath.Base(stem), ".")
	}
	return stem, extension, f.Compression() != ""
}

// Extension returns the format that the file is stated to have, or else the extension of its name, without the dot and
// in lower case.
func (f File) Extension() string {
	_, extension, _ := f.SplitName()
	return strings.ToLower(cmp.Or(f.Format, strings.TrimPrefix(extension, ".")))
}

// Parted is a dataset that may be made of several files.
type Parted interface {
	// Parts returns their paths, and nil if the dataset is one file that was named.
	Parts(ctx context.Context) ([]string, error)
}
