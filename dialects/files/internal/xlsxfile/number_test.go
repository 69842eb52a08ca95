package xlsxfile

import (
	"strings"
	"testing"
)

func TestNumberFormats(t *testing.T) {
	for want, codes := range map[numberStyle][]string{
		plainStyle: {"", "General", "GENERAL", "0.00E+00", "0.00e+00", "@", `#,##0.00 "days"`, `0\ \d`,
			`#,##0.00\ [$USD];[Red]\-#,##0.00\ [$USD]`, `_("$"* #,##0_);_("$"* \(#,##0\);_(@_)`, "[", `"`,
			"0.00 USD", "USD #,##0.00", "0 days;-0 days"},
		dateStyle: {"yyyy-mm-dd", `YYYY\-MM\-DD`, "mmm", `[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`, "m/d/yy;@",
			`yyyy"年"m"月"d"日"`},
		dateTimeStyle: {"YYYY-MM-DD HH:MM:SS", "[$-409]m/d/yy h:mm AM/PM;@", `yyyy-mm-dd"T"hh:mm:ss.000`},
		clockStyle:    {"h:mm AM/PM", "mm:ss.0"},
		durationStyle: {"[h]:mm:ss", "[HH]:MM", "[mm]:ss"},
	} {
		for _, code := range codes {
			got := styleOfFormat(code)
			if got != want {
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
