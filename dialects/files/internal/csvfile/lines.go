package csvfile

import (
	"bufio"
	"bytes"
	"context"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
)

// eachLine calls visit with the number and the text of each line, whatever quotes it has, until that returns false.
func (r *reader) eachLine(ctx context.Context, visit func(line int, text []byte) bool) error {
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, codec.BufferSize), codec.MaxRecord)
	lines.Split(scanLines)
	line := 1
	for lines.Scan() && visit(line, lines.Bytes()) {
		line++
	}
	if err := lines.Err(); err != nil {
		return codec.AtLine(line, err)
	}
	return nil
}

// scanLines is [bufio.ScanLines] for lines that may also end in CR alone.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 {
		line = data[:max(len(data)-1, 0)] // LF may follow the last byte.
	}
	if end := bytes.IndexByte(line, '\r'); end >= 0 {
		return end + 1, line[:end], nil
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, line, err
}

// specialBytes says which of the bytes that may have a meaning within a field occur in a file.
type specialBytes struct{ quote, backslash bool }

// findSpecialBytes searches the file once, without decoding it, which takes far less time than reading its records.
func (r *reader) findSpecialBytes(ctx context.Context) (specialBytes, error) {
	if r.special != nil {
		return *r.special, nil
	}
	content, err := r.source.OpenBytes(ctx)
	if err != nil {
		return specialBytes{}, err
	}
	defer content.Close()
	var found specialBytes
	for buffer := make([]byte, codec.BufferSize); err == nil && (!found.quote || !found.backslash); {
		var n int
		n, err = content.Read(buffer) // Reading the records reports a fault, with its line.
		found.quote = found.quote || bytes.IndexByte(buffer[:n], '"') >= 0
		found.backslash = found.backslash || bytes.IndexByte(buffer[:n], '\\') >= 0
	}
	r.special = &found
	return found, ctx.Err()
}
