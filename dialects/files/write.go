package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// EncoderOptions adjusts an encoder. The zero value writes every value exactly.
type EncoderOptions struct {
	// GuardFormulas puts a ' before CSV and TSV text that a spreadsheet would run as a formula.
	GuardFormulas bool
	// TempDir holds the rows of a Parquet file until the last has come. It defaults to the system's.
	TempDir string
}

type rowWriter struct {
	encoder codec.Encoder
	out     *bufio.Writer
	rows    int
}

// NewEncoder returns a writer of rows in a format. Commit completes the output; nothing closes w.
func NewEncoder(
	w io.Writer, format Format, columns []dataset.Column, options EncoderOptions,
) (dataset.RowWriter, error) {
	impl, known := formats[format]
	if !known {
		return nil, fmt.Errorf("unknown file format %q", format)
	}
	out := bufio.NewWriterSize(w, codec.BufferSize)
	e, err := impl.newEncoder(out, columns, codec.EncoderOptions(options))
	if err != nil {
		return nil, err
	}
	return &rowWriter{encoder: e, out: out}, nil
}

func (w *rowWriter) Write(row value.Cells) error {
	w.rows++
	if err := w.encoder.Write(row); err != nil {
		return fmt.Errorf("record %d: %w", w.rows, err)
	}
	return nil
}

func (w *rowWriter) Commit() error {
	if err := w.encoder.Finish(); err != nil {
		return err
	}
	return w.out.Flush()
}

func (w *rowWriter) Close() error {
	if closer, ok := w.encoder.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

type fileWriter struct {
	rows dataset.RowWriter
	// compressor is nil unless the name ends in .gz or .zst.
	compressor io.WriteCloser
	file       *AtomicFile
	path       string
}

// Create returns a writer for a file in the format of its extension. The file appears only on Commit.
func Create(path, tempDir string, columns []dataset.Column) (dataset.RowWriter, error) {
	format, err := FormatOf(path)
	if err != nil {
		return nil, err
	}
	name := dataset.File{Path: path}
	if name.Compression() == zipped || strings.EqualFold(filepath.Ext(path), ".xlsm") {
		return nil, fmt.Errorf("%s: such a file can only be read", path)
	}
	w := &fileWriter{path: path}
	w.file, err = CreateAtomic(path)
	if err != nil {
		return nil, err
	}
	var out io.Writer = w.file
	switch name.Compression() {
	case ".gz":
		w.compressor = gzip.NewWriter(out)
		out = w.compressor
	case ".zst":
		w.compressor, _ = zstd.NewWriter(out, zstd.WithEncoderConcurrency(1)) // Only a bad option fails.
		out = w.compressor
	}
	w.rows, err = NewEncoder(out, format, columns, EncoderOptions{TempDir: tempDir})
	if err != nil {
		return nil, errors.Join(w.withPath(err), w.file.Close())
	}
	return w, nil
}

func (w *fileWriter) Write(row value.Cells) error { return w.withPath(w.rows.Write(row)) }

func (w *fileWriter) Commit() error {
	err := w.rows.Commit()
	if err == nil && w.compressor != nil {
		err = w.compressor.Close()
	}
	if err != nil {
		return w.withPath(err)
	}
	return w.file.Commit()
}

func (w *fileWriter) Close() error { return errors.Join(w.rows.Close(), w.file.Close()) }

func (w *fileWriter) withPath(err error) error { return inFile(w.path, err) }
