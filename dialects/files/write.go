package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// EncoderOptions adjusts an encoder. The zero value writes every value exactly.
type EncoderOptions struct {
	// GuardFormulas puts a ' before CSV and TSV text that a spreadsheet would run as a formula.
	GuardFormulas bool
	// TempDir holds the rows of a Parquet file until the last has come. It defaults to the system's.
	TempDir string
}

// encoder is one format's way of writing rows. One that holds resources is also an [io.Closer].
type encoder interface {
	write(value.Cells) error
	// finish writes what follows the last row.
	finish() error
}

type rowWriter struct {
	encoder encoder
	out     *bufio.Writer
	rows    int
}

// NewEncoder returns a writer of rows in a format. Commit completes the output; nothing closes w.
func NewEncoder(w io.Writer, format Format, columns []reconcile.Column, options EncoderOptions) (reconcile.RowWriter, error) {
	c, known := codecs[format]
	if !known {
		return nil, fmt.Errorf("unknown file format %q", format)
	}
	out := bufio.NewWriterSize(w, bufferSize)
	e, err := c.newEncoder(out, columns, options)
	if err != nil {
		return nil, err
	}
	return &rowWriter{encoder: e, out: out}, nil
}

func (w *rowWriter) Write(row value.Cells) error {
	w.rows++
	if err := w.encoder.write(row); err != nil {
		return fmt.Errorf("record %d: %w", w.rows, err)
	}
	return nil
}

func (w *rowWriter) Commit() error {
	if err := w.encoder.finish(); err != nil {
		return err
	}
	return w.out.Flush()
}

func (w *rowWriter) Close() error {
	if closer, holds := w.encoder.(io.Closer); holds {
		return closer.Close()
	}
	return nil
}

type fileWriter struct {
	rows reconcile.RowWriter
	// packer is nil unless the name ends in .gz.
	packer *gzip.Writer
	file   *AtomicFile
	path   string
}

// Create returns a writer for a file in the format of its extension. The file appears only on Commit.
func Create(path, tempDir string, columns []reconcile.Column) (reconcile.RowWriter, error) {
	format, err := FormatOf(path)
	if err != nil {
		return nil, err
	}
	w := &fileWriter{path: path}
	if w.file, err = CreateAtomic(path); err != nil {
		return nil, err
	}
	var out io.Writer = w.file
	if _, _, gzipped := splitName(path); gzipped {
		w.packer = gzip.NewWriter(out)
		out = w.packer
	}
	if w.rows, err = NewEncoder(out, format, columns, EncoderOptions{TempDir: tempDir}); err != nil {
		return nil, errors.Join(w.named(err), w.file.Close())
	}
	return w, nil
}

func (w *fileWriter) Write(row value.Cells) error { return w.named(w.rows.Write(row)) }

func (w *fileWriter) Commit() error {
	err := w.rows.Commit()
	if err == nil && w.packer != nil {
		err = w.packer.Close()
	}
	if err != nil {
		return w.named(err)
	}
	return w.file.Commit()
}

func (w *fileWriter) Close() error { return errors.Join(w.rows.Close(), w.file.Close()) }

func (w *fileWriter) named(err error) error { return inFile(w.path, err) }

// nameCells returns the columns' names as a row.
func nameCells(columns []reconcile.Column) value.Cells {
	var names value.Cells
	for _, column := range columns {
		names = names.AppendString(value.Text, column.Name)
	}
	return names
}

// appendValidText is [value.AppendText], but text that is not UTF-8, as SQLite may hold, is spelt as binary.
func appendValidText(dst []byte, v value.Value) []byte {
	if v.Kind == value.Text && !utf8.Valid(v.Bytes) {
		v.Kind = value.Binary
	}
	return value.AppendText(dst, v)
}
