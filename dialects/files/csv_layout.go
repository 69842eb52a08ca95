package files

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// separator is the ASCII character between the fields of delimited text.
type separator byte

// separators are those that are looked for. Where two suit a file equally the
// earlier is taken, as it is the less likely to stand within a value.
const separators = "\t;,|"

// separatorLine is the first line by which Excel lets a file state its separator.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t -!#-~])"?[\t,;]*$`)

// csvLayout is the start of a file, as read with one separator.
type csvLayout struct {
	separator separator
	// spaced is set if a space follows every separator.
	spaced bool
	// rows starts with the header.
	rows sample
	// size is the bytes that were sampled, and err what cut the sample short.
	size int
	err  error
	// stated is the separator that the file's first line gives, if any.
	stated separator
}

// findLayout picks the separator under which most rows have the header's fields.
func (r *csvReader) findLayout(ctx context.Context) (csvLayout, error) {
	best, err := r.sample(ctx, r.usual, false)
	if err != nil || errors.Is(best.err, errRecordSize) {
		return best, err
	}
	if best.stated != 0 {
		return r.sample(ctx, best.stated, false)
	}
	for _, sep := range slices.Backward([]separator(separators)) {
		if sep == r.usual {
			continue
		}
		other, err := r.sample(ctx, sep, false)
		if err != nil {
			return best, err
		}
		if slices.Compare(other.rank(), best.rank()) > 0 {
			best = other
		}
	}
	if spaced, err := r.sample(ctx, best.separator, true); err != nil || spaced.spaced {
		return spaced, err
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
func (r *csvReader) sample(ctx context.Context, sep separator, spaced bool) (csvLayout, error) {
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
	s := splitter{text: text, separator: sep, spaced: spaced}
	spacedLines := map[int]bool{}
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
		} else if s.line >= headerLine && !value.IsBlank(s.raw) {
			layout.rows.add(s.line, s.cells.Values(nil))
			spacedLines[s.line] = s.lastSpaced == s.line
		}
	}
	if headerLine == 0 {
		layout.rows = layout.rows.fromHeader()
	}
	layout.spaced = len(layout.rows) > 1 && spacedLines[layout.rows[0].line] && s.lastTight < layout.rows[0].line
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
