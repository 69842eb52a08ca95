package mysql

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// maxDigits is the precision of the widest DECIMAL.
const maxDigits = 65

var (
	dated = regexp.MustCompile(`^\d{4}-(0\d|1[0-2])-([0-2]\d|3[01])( \d\d:\d\d:\d\d(\.\d+)?)?$`)
	clock = regexp.MustCompile(`^-?(\d\d|[1-7]\d\d|8[0-2]\d|83[0-8]):\d\d:\d\d(\.\d+)?$`)
)

// Literal never quotes a number, which would be compared as a float. It refuses
// a value that is too long or too fine for the column, as the server would
// shorten it to search the index.
func (dialect) Literal(c *sqltable.Column, v value.Value) (string, bool) {
	fits := func(length int) bool { return c.Type.Length == 0 || int64(length) <= c.Type.Length }
	switch v.Kind {
	case value.Number:
		spelling, whole, decimals, ok := sqltable.PlainNumber(v)
		return spelling, ok && whole+c.Type.Scale <= cmp.Or(c.Type.Precision, maxDigits) && decimals <= c.Type.Scale
	case value.Binary:
		return inCharset(c, "X'"+hex.EncodeToString(v.Bytes)+"'"), fits(len(v.Bytes)) || c.MixedKinds
	case value.Bits:
		return bitsLiteral(v)
	case value.Date, value.Timestamp, value.Instant:
		return "'" + string(v.Bytes) + "'", dated.Match(v.Bytes) && sqltable.SecondDecimals(v) <= c.Type.Scale
	case value.Time:
		// MySQL misses rows when a time in an IN list has another number of decimals than the column.
		seconds, decimals, _ := strings.Cut(string(v.Bytes), ".")
		spelling := strings.TrimSuffix(seconds+"."+(decimals + "000000")[:c.Type.Scale], ".")
		return "TIME'" + spelling + "'", clock.Match(v.Bytes) && sqltable.SecondDecimals(v) <= c.Type.Scale
	default:
		return textLiteral(c, string(v.Bytes)), utf8.Valid(v.Bytes) && fits(utf8.RuneCount(v.Bytes))
	}
}

// bitsLiteral spells bits as a number, since MySQL reads a bit literal of 64 digits as a negative one.
func bitsLiteral(v value.Value) (string, bool) {
	n, err := strconv.ParseUint("0"+string(v.Bytes), 2, 64)
	return strconv.FormatUint(n, 10), err == nil
}

// textLiteral spares the server a conversion where the text is spelt alike in the column's character set.
func textLiteral(c *sqltable.Column, text string) string {
	sameBytes := slices.Contains([]string{"latin1", "utf8", "utf8mb3"}, c.Charset) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' })
	if sameBytes {
		return "_" + c.Charset + quoteText(text)
	}
	return inCharset(c, quoteText(text))
}

// inCharset converts a literal beforehand. Left to the server, a character that
// the column's set lacks would fail the statement.
func inCharset(c *sqltable.Column, literal string) string {
	if c.Collation == "" || c.Charset == "utf8mb4" {
		return literal
	}
	return fmt.Sprintf("CONVERT(%s USING %s) COLLATE %s", literal, c.Charset, c.Collation)
}

// quoteText reads the same whether or not the session takes a backslash for an escape.
func quoteText(text string) string {
	if strings.ContainsAny(text, "\\\x00") {
		return "_utf8mb4 X'" + hex.EncodeToString([]byte(text)) + "'"
	}
	return sqltable.QuoteWith("'", text)
}
