package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// separator is the ASCII character between the fields of delimited text.
type separator byte

// separators are those that are looked for. Where two suit a file equally the
// earlier is taken, as it is the less likely to stand within a value.
const separators = "\t;,|"

// separatorLine is the first line by which Excel lets a file state its separator.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t -!#-~])"?[\t,;]*$`)

type csvReader struct {
	source *source
	// usual is the separator that the file's extension stands for.
	usual separator
	csvLayout
	header header
}

// csvLayout is the start of a file, as read with one separator.
type csvLayout struct {
	separator separator
	spaced    bool
	// rows starts with the header.
	rows sample
	// size is the bytes that were sampled, and err what cut the sample short.
	size int
	err  error
	// stated is the separator that the file's first line gives, if any.
	stated separator
}

func (sep separator) newReader(src *source) reader { return &csvReader{source: src, usual: sep} }

func (r *csvReader) describe(ctx context.Context) (schema reconcile.Schema, err error) {
	if r.csvLayout, err = r.findLayout(ctx); err != nil {
		return schema, err
	}
	if r.err != nil {
		return schema, r.err
	}
	if r.header, err = r.rows.header(); err != nil {
		return schema, atLine(r.header.line, err)
	}
	schema.Columns, schema.DecimalComma = untypedColumns(r.header.names), r.separator != ','
	if schema.Rows = int64(max(len(r.rows)-1, 0)); len(r.rows) > sampleRows-maxTitleRows {
		schema.Rows = max(schema.Rows, r.source.info.Size()*schema.Rows/int64(r.size))
	}
	return schema, nil
}

// findLayout picks the separator under which most rows have the header's fields.
func (r *csvReader) findLayout(ctx context.Context) (csvLayout, error) {
	best, err := r.sample(ctx, r.usual)
	if err != nil || errors.Is(best.err, errRecordSize) {
		return best, err
	}
	if best.stated != 0 {
		return r.sample(ctx, best.stated)
	}
	for _, sep := range slices.Backward([]separator(separators)) {
		if sep == r.usual {
			continue
		}
		other, err := r.sample(ctx, sep)
		if err != nil {
			return best, err
		}
		if slices.Compare(other.rank(), best.rank()) > 0 {
			best = other
		}
	}
	return best, nil
}

// rank orders layouts from worst to best. One with a single column has the lowest rank.
func (l csvLayout) rank() []int {
	if len(l.rows) == 0 || len(l.rows[0].cells) == 1 {
		return nil
	}
	width, fitting := len(l.rows[0].cells), 0
	for _, row := range l.rows {
		if len(row.cells) == width {
			fitting++
		}
	}
	return []int{fitting, -l.rows[0].line, width, -strings.IndexByte(separators, byte(l.separator))}
}

// sample reads the start of the file. Its error is for a file that cannot be opened.
func (r *csvReader) sample(ctx context.Context, sep separator) (csvLayout, error) {
	layout := csvLayout{separator: sep}
	headerLine, err := r.statedHeaderLine()
	if err != nil {
		return layout, err
	}
	text, err := r.source.openText(ctx)
	if err != nil {
		return layout, err
	}
	defer text.Close()
	s := splitter{text: text, separator: sep, spaced: true}
	unspaced := map[int]bool{}
	for len(layout.rows) < sampleRows && (len(layout.rows) <= maxTitleRows || layout.size < 8*bufferSize) {
		if err := s.next(); err != nil {
			if !errors.Is(err, io.EOF) {
				layout.err = atLine(s.line, err)
			}
			break
		}
		layout.size += len(s.raw) + 1
		if stated := separatorLine.FindSubmatch(s.raw); s.line == 1 && stated != nil {
			layout.stated = separator(stated[1][0])
		} else if s.line >= headerLine && !isSpace(s.raw) {
			layout.rows.add(s.line, s.fields)
			unspaced[s.line] = bytes.Count(bytes.TrimRight(s.raw, string(sep)), []byte{byte(sep), ' '}) < len(s.fields)-1
		}
	}
	if headerLine == 0 {
		layout.rows = layout.rows.fromHeader()
	}
	layout.spaced = len(layout.rows) > 1 && !slices.ContainsFunc(layout.rows, func(row gridRow) bool { return unspaced[row.line] })
	return layout, nil
}

// statedHeaderLine returns the line that the address gives for the header, or 0.
func (r *csvReader) statedHeaderLine() (int, error) {
	if r.source.Part == "" {
		return 0, nil
	}
	line, err := strconv.Atoi(r.source.Part)
	if err != nil || line < 1 {
		return 0, errors.New("after # give the number of the header's line, or nothing")
	}
	return line, nil
}

func isSpace(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

func (r *csvReader) scan(ctx context.Context, _ []int, emit emitFunc) error {
	text, err := r.source.openText(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	s := &splitter{text: text, separator: r.separator, spaced: r.spaced}
	if err := r.readRecords(s, emit); err != nil {
		return atLine(s.line, err)
	}
	return nil
}

func (r *csvReader) readRecords(s *splitter, emit emitFunc) error {
	for s.line < r.header.line {
		if err := s.next(); err != nil {
			return err
		}
	}
	headerText, width := string(s.raw), len(s.fields)
	for {
		lastLine := s.linesRead
		err := s.next()
		for err == nil && (isBlank(s.fields) || width > 1 && len(s.fields) == 1 && isSpace(s.raw)) {
			err = s.next()
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(s.fields) != width:
			return r.errWidth(len(s.fields), width)
		case width == 1:
			// With one column, an empty line before a value is the only way to write NULL.
			line := s.line
			for s.line = lastLine + 1; s.line < line; s.line++ {
				if err := emit([]value.Value{{}}); err != nil {
					return err
				}
			}
		case string(bytes.TrimPrefix(s.raw, []byte("\uFEFF"))) == headerText:
			return errors.New("the header is repeated")
		}
		record, err := r.header.record(s.fields)
		if err == nil {
			err = emit(record)
		}
		if err != nil {
			return err
		}
	}
}

func (r *csvReader) errWidth(got, want int) error {
	if got < want {
		return fmt.Errorf("too few fields: %d, where the header on line %d has %d", got, r.header.line, want)
	}
	return fmt.Errorf("too many fields: %d, where the header on line %d has %d: quote any value that holds %q, or give the header's line as %s#LINE",
		got, r.header.line, want, r.separator, r.source.Path)
}
