package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reconcile/reconcile/reconcile"
)

const bufferSize = 128 << 10

var (
	errWhere    = errors.New("a file cannot be filtered by SQL: use --source-where or --target-where for the table alone")
	errChanged  = errors.New("the file changed while it was being read")
	errEncoding = errors.New("bytes that are not valid in the file's encoding, UTF-8 by default: set encoding, as in --encoding windows-1252")
)

// source is the bytes of a file.
type source struct {
	reconcile.File
	// info is the file as it was when first read.
	info fs.FileInfo
}

// identify notes the file's state, and returns a name that every path to it shares.
func (s *source) identify() (string, error) {
	var err error
	if s.info, err = os.Stat(s.Path); err != nil {
		return "", errors.Unwrap(err) // The caller names the path.
	}
	if !s.info.Mode().IsRegular() {
		return "", errors.New("not a regular file")
	}
	path, err := filepath.Abs(s.Path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	return "file:" + path, err
}

func (s *source) checkUnchanged() error {
	now, err := os.Stat(s.Path)
	if err == nil && (now.Size() != s.info.Size() || !now.ModTime().Equal(s.info.ModTime())) {
		return errChanged
	}
	return err
}

// stream is an open file whose reads end with the context.
type stream struct {
	io.Reader
	io.Closer
	cancelled func() error
}

func (s *stream) Read(p []byte) (int, error) {
	if err := s.cancelled(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}

// openBytes returns the file's content, unpacked if its name ends in .gz.
func (s *source) openBytes(ctx context.Context) (*stream, error) {
	file, err := os.Open(s.Path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	content := &stream{bufio.NewReaderSize(file, bufferSize), file, ctx.Err}
	if _, _, gzipped := splitName(s.Path); gzipped {
		if content.Reader, err = gzip.NewReader(content.Reader); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return content, nil
}

// openText returns the file's content as UTF-8. A read fails with errEncoding
// once it has given all the text before a bad byte.
func (s *source) openText(ctx context.Context) (*stream, error) {
	decoder, check := transform.Transformer(transform.Nop), validText{}
	if s.Encoding != "" {
		charset, err := htmlindex.Get(s.Encoding)
		if err != nil {
			return nil, fmt.Errorf("unknown encoding %q: use a name such as utf-8, utf-16le, windows-1252 or shift_jis", s.Encoding)
		}
		if charset != unicode.UTF8 {
			decoder, check.decoded = charset.NewDecoder(), true
		}
	}
	text, err := s.openBytes(ctx)
	if err == nil {
		text.Reader = transform.NewReader(text.Reader, transform.Chain(unicode.BOMOverride(decoder), check))
	}
	return text, err
}

// validText passes on UTF-8 and stops at anything else.
type validText struct {
	transform.NopResetter
	// decoded also refuses U+FFFD, which a decoder gives for any byte that it
	// cannot read, so that different data would be equal.
	decoded bool
}

func (v validText) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if v.decoded {
		if at := bytes.Index(src, []byte("\uFFFD")); 0 <= at && at <= len(dst) {
			return copy(dst, src[:at]), at, errEncoding
		}
	}
	if len(src) <= len(dst) && utf8.Valid(src) { // Takes a word at a time, where the validator takes a byte.
		return copy(dst, src), len(src), nil
	}
	if nDst, nSrc, err = encoding.UTF8Validator.Transform(dst, src, atEOF); errors.Is(err, encoding.ErrInvalidUTF8) {
		err = errEncoding
	}
	return nDst, nSrc, err
}
