package files

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

	"github.com/reconcile/reconcile/reconcile/value"
)

// splitAll returns the records that are not empty lines, as encoding/csv does.
func splitAll(text string) (records [][]string, err error) {
	s := splitter{text: strings.NewReader(text), separator: ','}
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

func FuzzSplitter(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2", "\"a\"\"\",\"\"\r\n,\r\n", "\"a\nb\",c\r", "\"a\"b", "\"", "é,\xac\x8a\x8d\n\n"} {
		for cut := range len(seed) {
			f.Add(seed, uint8(cut))
		}
	}
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		got, err := splitAll(text)
		// It makes no difference where the buffer ends.
		shifted, shiftedErr := splitAll(strings.Repeat("x", bufferSize-1-int(cut)) + "\n" + text)
		if !errors.Is(shiftedErr, err) || !slices.EqualFunc(got, shifted[1:], slices.Equal) {
			t.Fatalf("got %q, %v, but %q, %v at the buffer's end", got, err, shifted[1:], shiftedErr)
		}
		// encoding/csv drops a CR before LF even within quotes, and takes no other for a line end.
		oracle := csv.NewReader(strings.NewReader(text))
		oracle.FieldsPerRecord = -1
		want, wantErr := oracle.ReadAll()
		if strings.Contains(text, "\r") || errors.Is(wantErr, csv.ErrBareQuote) || errors.Is(err, errColumns) {
			return
		}
		if (err == nil) != (wantErr == nil) || err == nil && !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, %v; encoding/csv gives %q, %v", got, err, want, wantErr)
		}
	})
}

func FuzzJSONObject(f *testing.F) {
	for _, seed := range []string{`{}`, `{"a":1,"":null}`, `{ "\\" : "\"\u00e9" , "b":[{"]":"\\"}, true],"c":false}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		text, err := jsontext.NewDecoder(bytes.NewReader(input)).ReadValue()
		if err != nil || text.Kind() != '{' {
			return
		}
		var object jsonObject
		if err := object.read(&jsonParser{Decoder: jsontext.NewDecoder(bytes.NewReader(text))}); err != nil {
			t.Fatal(err)
		}
		var members [][]byte
		for m := range slices.Chunk(object.members.Values(nil), 2) {
			members = append(members, value.AppendJSON(append(value.AppendJSON(nil, m[0]), ':'), m[1]))
		}
		got, want := jsontext.Value("{"+string(bytes.Join(members, []byte(",")))+"}"), text.Clone()
		if err := errors.Join(got.Format(), want.Format()); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s became %s, %v", want, got, err)
		}
	})
}

func FuzzValidText(f *testing.F) {
	for _, seed := range []string{"aé日😀", "a\xe9b", "\xf0\x9f\x98", "\x80\x80\x80\x80\x80", "\uFFFD"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, err := io.ReadAll(transform.NewReader(source, validText{}))
			rest, isPrefix := strings.CutPrefix(text, string(got))
			_, size := utf8.DecodeRuneInString(rest)
			if !isPrefix || !utf8.Valid(got) || (err == nil) != (rest == "") || rest != "" && utf8.ValidString(rest[:size]) {
				t.Fatalf("%q gave %q, %v", text, got, err)
			}
		}
	})
}

func TestNumberFormats(t *testing.T) {
	for want, codes := range map[numberStyle][]string{
		plainStyle:    {"", "General", "GENERAL", "0.00E+00", "0.00e+00", "@", `#,##0.00 "days"`, `0\ \d`, `#,##0.00\ [$USD];[Red]\-#,##0.00\ [$USD]`, `_("$"* #,##0_);_("$"* \(#,##0\);_(@_)`, "[", `"`},
		dateStyle:     {"yyyy-mm-dd", `YYYY\-MM\-DD`, "mmm", `[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`, "m/d/yy;@", `yyyy"年"m"月"d"日"`},
		dateTimeStyle: {"YYYY-MM-DD HH:MM:SS", "[$-409]m/d/yy h:mm AM/PM;@", `yyyy-mm-dd"T"hh:mm:ss.000`},
		clockStyle:    {"h:mm AM/PM", "mm:ss.0"},
		durationStyle: {"[h]:mm:ss", "[HH]:MM", "[mm]:ss"},
	} {
		for _, code := range codes {
			if got := styleOfFormat(code); got != want {
				t.Errorf("%s: got style %d, want %d", code, got, want)
			}
		}
	}
}

func FuzzNumberFormat(f *testing.F) {
	f.Add(`[$-409]m/d/yy\ h:mm "x";[<1]_(0*`)
	f.Fuzz(func(t *testing.T, code string) {
		if styleOfFormat(code) != plainStyle && !strings.ContainsAny(strings.ToLower(code), "dmyhs[") {
			t.Fatalf("%q is taken for a date or a time", code)
		}
	})
}

func FuzzHexEscapes(f *testing.F) {
	for _, seed := range []string{"_x0041_", "_x0041 ", "a b😀", "__x005F_x0041_"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		escaped := escapeHex(nil, []byte(text), func(_ int, r rune) bool { return ' ' < r && r < 0x80 })
		if got := unescapeHex(string(escaped)); utf8.ValidString(text) && got != text {
			t.Fatalf("%q became %q, then %q", text, escaped, got)
		}
	})
}

func FuzzDatedSpelling(f *testing.F) {
	f.Add(int64(-1), int64(120_000_000))
	f.Add(int64(951782400), int64(-1))
	f.Add(int64(1e12), int64(0))
	f.Add(int64(-62135596801), int64(0))
	f.Add(int64(-1e11), int64(5))
	f.Fuzz(func(t *testing.T, seconds, nanoseconds int64) {
		at := time.Unix(seconds%1e15, nanoseconds).UTC()
		year, era := at.Year(), ""
		if year < 1 {
			year, era = 1-year, " BC"
		}
		want := fmt.Sprintf("%04d%s%s", year, at.Format("-01-02 15:04:05.999999999"), era)
		if got := appendDated(nil, seconds%1e15, nanoseconds, value.Timestamp); string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
