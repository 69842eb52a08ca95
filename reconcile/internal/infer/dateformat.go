package infer

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// DateFormat is the date_format option: how the user says that a file writes its dates.
// The zero value means that the option is not set.
type DateFormat struct {
	// first is the part that comes first: 'D', 'M' or 'Y'.
	first byte
	// separator stands between the parts. It is 0 for dates that are only digits.
	separator  byte
	yearDigits int
}

var (
	strftime = strings.NewReplacer(
		"%Y", "YYYY", "%y", "YY",
		"%m", "MM", "%-m", "M", "%b", "MMM", "%B", "MMMM",
		"%d", "DD", "%-d", "D", "%e", "D",
	)
	// datePattern matches the three parts of a date format, and ignores a time of day after them.
	datePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(D+|M+|Y+)([-/., ]*)(D+|M+|Y+)[-/., ]*(D+|M+|Y+)([ ,T'].*)?$`)
	})
)

// ParseDateFormat reads a format such as DD/MM/YYYY, M/D/YY, YYYYMMDD or %d.%m.%Y. Empty text gives the zero value.
func ParseDateFormat(text string) (DateFormat, error) {
	if text == "" {
		return DateFormat{}, nil
	}
	parts := datePattern().FindStringSubmatch(strings.ToUpper(strftime.Replace(text)))
	if parts != nil {
		f := DateFormat{first: parts[1][0], yearDigits: strings.Count(parts[1]+parts[4], "Y")}
		if parts[2] != "" {
			f.separator = parts[2][0]
		}
		order := parts[1][:1] + parts[3][:1] + parts[4][:1]
		if (order == "DMY" || order == "MDY" || order == "YMD") && (f.yearDigits == 2 || f.yearDigits == 4) {
			return f, nil
		}
	}
	return DateFormat{}, fmt.Errorf(
		"date_format %q: want the day, month and year in their order, such as DD/MM/YYYY, MM/DD/YY or YYYYMMDD", text)
}

// compact reports whether dates have no separators, and so look like numbers.
func (f DateFormat) compact() bool { return f.first != 0 && f.separator == 0 }

func (f DateFormat) shortYearFirst() bool { return f.first == 'Y' && f.yearDigits == 2 }
