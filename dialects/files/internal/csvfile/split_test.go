package csvfile

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
)

// splitAll returns the records that are not empty lines, as encoding/csv does.
func splitAll(text string) (records [][]string, err error) {
	s := splitter{text: strings.NewReader(text), fieldSyntax: fieldSyntax{separator: ','}}
	for err = s.next(); err == nil; err = s.next() {
		var record []string
		for _, field := range s.cells.All() {
			record = append(record, string(field.Bytes))
		}
		if len(s.raw) > 0 {
			records = append(records, record)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return records, err
}

// splitByLibrary is splitAll by way of encoding/csv. That package does not take a lone CR for a line end, and drops
// a CR before LF even within quotes. So each CR outside quotes is first made an LF, which at worst adds an empty line,
// and each CR within quotes is hidden behind an escape.
func splitByLibrary(text string) ([][]string, error) {
	var prepared strings.Builder
	quoted := false
	for _, c := range []byte(text) {
		quoted = quoted != (c == '"')
		switch {
		case c == '\r' && quoted:
			prepared.WriteString(`\r`)
		case c == '\r':
			prepared.WriteByte('\n')
		case c == '\\':
			prepared.WriteString(`\\`)
		default:
			prepared.WriteByte(c)
		}
	}
	reader := csv.NewReader(strings.NewReader(prepared.String()))
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	unescape := strings.NewReplacer(`\r`, "\r", `\\`, `\`)
	for _, record := range records {
		for i, field := range record {
			record[i] = unescape.Replace(field)
		}
	}
	return records, err
}

func FuzzSplitter(f *testing.F) {
	seeds := []string{
		"a,b\n1,2", "\"a\"\"\",\"\"\r\n,\r\n", "\"a\nb\",c\r", "\"a\"b", "\"", "é,\xac\x8a\x8d\n\n",
		"a\rb\r\nc\r\r\nd", "\"a\r\nb\r\",\"\\r\"\r\"c\"\r",
	}
	for _, seed := range seeds {
		for cut := range len(seed) {
			f.Add(seed, uint8(cut))
		}
	}
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		got, err := splitAll(text)
		// It makes no difference where the buffer ends.
		shifted, shiftedErr := splitAll(strings.Repeat("x", codec.BufferSize-1-int(cut)) + "\n" + text)
		if !errors.Is(shiftedErr, err) || !slices.EqualFunc(got, shifted[1:], slices.Equal) {
			t.Fatalf("got %q, %v, but %q, %v at the buffer's end", got, err, shifted[1:], shiftedErr)
		}
		want, wantErr := splitByLibrary(text)
		// The splitter takes a quote inside an unquoted field as data, and has a limit on columns.
		if errors.Is(wantErr, csv.ErrBareQuote) || errors.Is(err, codec.ErrColumns) {
			return
		}
		if (err == nil) != (wantErr == nil) || err == nil && !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, %v; encoding/csv gives %q, %v", got, err, want, wantErr)
		}
	})
}
