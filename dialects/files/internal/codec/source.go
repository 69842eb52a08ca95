package codec

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// BufferSize is the size of the buffers through which files are read and written.
const BufferSize = 128 << 10

var (
	// ErrChanged says that another program wrote to the file during the run.
	ErrChanged = errors.New("the file changed while it was being read")
	// ErrEncoding says that the file is not text in the expected character set.
	ErrEncoding = errors.New("bytes that are not valid in the file's encoding")
	// ErrWideText is the [ErrEncoding] of UTF-16 that has no byte order mark.
	ErrWideText = fmt.Errorf("%w", ErrEncoding)
)

// Source is a file to be read. Each of its Open methods starts again from the beginning.
type Source struct {
	dataset.File
	// Content is what the file holds, after any zip archive has been unpacked.
	Content Content
	// Compression is .gz or .zst for content that is compressed as a whole, and else empty.
	Compression string
	// Sampled lets a reader take the columns from the first records, as [dataset.Sampler] describes.
	Sampled bool
}

// WithContext returns a reader that fails with the context's error once the context is done.
func WithContext(ctx context.Context, r io.Reader) io.Reader {
	return &contextReader{Reader: r, cancelled: ctx.Err}
}

type contextReader struct {
	io.Reader
	cancelled func() error
}

func (s *contextReader) Read(p []byte) (int, error) {
	if err := s.cancelled(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}

// readCloser reads a file through some filters, and closes the file itself.
type readCloser struct {
	io.Reader
	io.Closer
}

// OpenBytes returns the file's content, decompressed. Reads fail once the context is done.
func (s *Source) OpenBytes(ctx context.Context) (io.ReadCloser, error) {
	return s.open(ctx, nil)
}

// open is OpenBytes, with the content passed through decoder unless that is nil.
func (s *Source) open(ctx context.Context, decoder transform.Transformer) (io.ReadCloser, error) {
	file, err := s.Content.Open()
	if err != nil {
		return nil, err
	}
	var content io.Reader = bufio.NewReaderSize(file, BufferSize)
	switch s.Compression {
	case ".gz":
		content, err = gzip.NewReader(content)
	case ".zst": // With one decoder it starts no goroutine, and so needs no closing.
		content, err = zstd.NewReader(content, zstd.WithDecoderConcurrency(1))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if decoder != nil {
		content = transform.NewReader(content, decoder)
	}
	return readCloser{WithContext(ctx, content), file}, nil
}

// OpenText returns the file's content as UTF-8. At a byte that is not valid in the file's encoding, it first gives
// all the text before that byte, and then fails with [ErrEncoding].
func (s *Source) OpenText(ctx context.Context) (io.ReadCloser, error) {
	decoder, check := transform.Transformer(transform.Nop), validText{}
	if s.Encoding != "" {
		charset, err := htmlindex.Get(s.Encoding)
		if err != nil {
			return nil,
				fmt.Errorf("unknown encoding %q: use a name such as utf-8, utf-16le, windows-1252 or shift_jis",
					s.Encoding)
		}
		if charset != unicode.UTF8 {
			decoder, check.decoded = charset.NewDecoder(), true
		}
	}
	return s.open(ctx, transform.Chain(unicode.BOMOverride(decoder), check))
}

// validText passes on UTF-8 and stops at anything else.
type validText struct {
	transform.NopResetter
	// decoded is set for text that was converted from another encoding. U+FFFD is then refused too: a decoder
	// gives it for any byte that it cannot read, which would make different data look equal.
	decoded bool
}

func (v validText) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if v.decoded {
		at := bytes.Index(src, []byte("\uFFFD"))
		if 0 <= at && at <= len(dst) {
			return copy(dst, src[:at]), at, ErrEncoding
		}
	}
	// A fast path: utf8.Valid tests eight bytes at a time, and the validator below only one.
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	nDst, nSrc, err = encoding.UTF8Validator.Transform(dst, src, atEOF)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = ErrEncoding
	}
	return nDst, nSrc, err
}
