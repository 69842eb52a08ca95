package pattern_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/fixture"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

func run(t testing.TB, pair reconcile.Pair) *reconcile.PairResult {
	t.Helper()
	result := reconcile.Run(t.Context(), []reconcile.Pair{pair}, reconcile.Tuning{Workers: 3, Spelling: option.Flags})
	t.Cleanup(result.Close)
	if err := result.Pairs[0].Err; err != nil {
		t.Fatal(err)
	}
	return result.Pairs[0]
}

func summarize(patterns []reconcile.Pattern) string {
	var parts []string
	for _, p := range patterns {
		parts = append(parts, fmt.Sprint(p.Kind, " ", p.Rows))
	}
	return strings.Join(parts, ", ")
}

// cells gives the source's and the target's value in a row.
type cells func(i int) (source, target string)

// filesOf returns two CSV files with 100 such rows, and one more that is equal.
func filesOf(t *testing.T, row cells) reconcile.Pair {
	texts := [2]string{"id,v", "id,v"}
	for i := range 100 {
		a, b := row(i)
		texts[0], texts[1] = fmt.Sprintf("%s|%d,%s", texts[0], i, a), fmt.Sprintf("%s|%d,%s", texts[1], i, b)
	}
	same, _ := row(0)
	return reconcile.Pair{
		Source: fixture.TextFile(t, "a", texts[0]+"|100,"+same),
		Target: fixture.TextFile(t, "b", texts[1]+"|100,"+same),
		Key:    []string{"id"},
	}
}

// formats puts a row's number into two formats.
func formats(source, target string) cells {
	return func(i int) (string, string) {
		n := fmt.Sprint(100 + i)
		return strings.ReplaceAll(source, "#", n), strings.ReplaceAll(target, "#", n)
	}
}

// times changes times that are spread over a year.
func times(change func(t time.Time, i int) time.Time) cells {
	return func(i int) (string, string) {
		const layout = "2006-01-02 15:04:05.999999"
		at := time.Date(2024, 1, 1, 9, 30, 7, 1000+i*9_973_000, time.UTC).Add(time.Duration(i) * 87 * time.Hour)
		return at.Format(layout), change(at, i).Format(layout)
	}
}

func inZone(name string) cells {
	zone, _ := time.LoadLocation(name)
	return times(func(t time.Time, _ int) time.Time { return t.In(zone) })
}

func mixed(first int, a, b cells) cells {
	return func(i int) (string, string) {
		if i < first {
			return a(i)
		}
		return b(i)
	}
}

func unrelated(i int) (string, string) {
	random := rand.New(rand.NewPCG(uint64(i), 1))
	return fmt.Sprintf("%.2f", 1000*random.Float64()), fmt.Sprintf("%.2f", 1000+1000*random.Float64())
}

var valueCases = []struct {
	row          cells
	want, detail string
}{
	{inZone("Asia/Kolkata"), "time_shift 100", "5h30m later"},
	{inZone("Europe/Berlin"), "time_shift 100", "1h or 2h later, by season"},
	{inZone("America/New_York"), "time_shift 100", "4h or 5h earlier, by season"},
	{inZone("Australia/Sydney"), "time_shift 100", "10h or 11h later, by season"},
	{
		times(func(t time.Time, i int) time.Time { return t.Add(time.Duration(1+i%2) * time.Hour) }),
		"time_shift 50, time_shift 50", "1h later",
	},
	{times(func(t time.Time, _ int) time.Time { return t.Add(-7 * time.Second) }), "time_shift 100", "7s earlier"},
	{times(func(t time.Time, i int) time.Time { return t.Add(time.Duration(1+i) * time.Minute) }), "", ""},
	{times(func(t time.Time, _ int) time.Time { return t.Round(time.Second) }), "rounded 100", "whole seconds"},
	{times(func(t time.Time, _ int) time.Time { return t.Truncate(time.Millisecond) }), "truncated 100", "3 decimals"},
	{times(func(t time.Time, _ int) time.Time { return t.Truncate(24 * time.Hour) }), "truncated 100", "the date"},
	{mixed(50, formats("#.126", "#.13"), formats("-#.1999", "-#.2")), "rounded 100", "target is rounded to 2 decimals"},
	{mixed(50, formats("#.129", "#.12"), formats("-#.121", "-#.12")), "truncated 100", "2 decimals"},
	{formats("#", "#.4"), "rounded 100", "source is rounded to whole numbers"},
	{formats("#.12345678901234567890123", "#.123457"), "rounded 100", "6 decimals"},
	{formats("#.004", "#.01"), "", ""},
	{formats("#.25", "#25"), "scaled 100", "times 100,"},
	{formats("#000", "#"), "scaled 100", "divided by 1000,"},
	{formats("#", "-#"), "scaled 100", "times -1,"},
	{func(i int) (string, string) { return fmt.Sprint(i + 1), fmt.Sprint(60 * (i + 1)) }, "scaled 100", "times 60,"},
	{func(i int) (string, string) { return fmt.Sprint(1 + i%5), fmt.Sprint(2 + i%5) }, "", ""},
	{func(i int) (string, string) {
		return fmt.Sprintf("5.%02d", i), fmt.Sprintf("%.2f", 5.01+float64(i)/100)
	}, "", ""},
	{formats("# Zoë Street", "# Zoë"), "truncated 100", "cut to 7 characters"},
	{formats("n#", "n#x"), "", ""},
	{formats("n#", `"n#  "`), "whitespace 100", "at the ends"},
	{formats("a b#", "a\u00a0b#"), "whitespace 100", "within"},
	{formats("École#", "éCOLE#"), "case 100", "only the letter case"},
	{formats("straße#", "STRASSE#"), "case 100", "only the letter case"},
	{formats("ab#", `" AB#"`), "case 100", "and white space"},
	{formats(`""`, ""), "null_empty 100", "NULL"},
	{formats("café €#", "cafÃ© â‚¬#"), "encoding 100", "target has UTF-8 that was read as Latin-1"},
	{formats("Ã¼#", "ü#"), "encoding 100", "source has UTF-8"},
	{mixed(50, formats("é日本#", "é??#"), formats("é#", "??#")), "encoding 100", "target has ?"},
	{formats("ab#", "a?#"), "", ""},
	{formats("n#", "n/a"), "constant 100", `target is always "n/a"`},
	{formats("n#", ""), "constant 100", "target is NULL"},
	{mixed(20, formats("n#", "x"), formats("n#", "y")), "constant 80", `"y"`},
	{func(i int) (string, string) { return fmt.Sprint(i%2 == 0), fmt.Sprint(i%2 == 1) }, "", ""},
	{unrelated, "", ""},
	{mixed(40, unrelated, formats("#.25", "#25")), "scaled 60", "times 100"},
	{mixed(30, formats("n#", "N#"), formats("n#", `" n#"`)), "whitespace 70, case 30", "ends"},
}

var suggestion = regexp.MustCompile(`--(tolerance|trim|ignore-case) v(?:=(\S+))?`)

func TestPatternsInValues(t *testing.T) {
	t.Parallel()
	for _, c := range valueCases {
		pair := filesOf(t, c.row)
		patterns := run(t, pair).PatternsWithValues()
		a, b := c.row(99)
		if summarize(patterns) != c.want || c.want != "" && !strings.Contains(patterns[0].Detail, c.detail) {
			t.Errorf("%s against %s: got %v, want %s with %q", a, b, patterns, c.want, c.detail)
			continue
		}
		if c.want == "" || strings.Contains(patterns[0].Detail, "--ignore v ") {
			continue
		}
		for _, flag := range suggestion.FindAllStringSubmatch(patterns[0].Detail, -1) {
			rule := reconcile.Rule{Column: "v", Trim: flag[1] == "trim", IgnoreCase: flag[1] == "ignore-case"}
			rule.Tolerance, _ = value.ParseTolerance(flag[2])
			pair.Rules = append(pair.Rules, rule)
		}
		if left := run(t, pair).Counts.Changed; left > 100-patterns[0].Rows {
			t.Errorf("%d rows still differ after: %s", left, patterns[0].Detail)
		}
	}
}

func TestEveryRow(t *testing.T) {
	t.Parallel()
	result := run(t, reconcile.Pair{
		Source: fixture.TextFile(t, "a", "id,v,w|1,a,p|2,b,q|3,c,r|4,d,s|9,z,z"),
		Target: fixture.TextFile(t, "b", "id,v,w|1,e,t|2,f,u|3,g,v|4,h,s"), Key: []string{"id"},
	})
	if summarize(result.Patterns) != "every_row 4" || result.Patterns[0].Column != "v" {
		t.Errorf("got %v", result.Patterns)
	}
}

func TestEveryRowGivesWayToAPatternThatExplainsIt(t *testing.T) {
	t.Parallel()
	result := run(t, reconcile.Pair{
		Source: fixture.TextFile(t, "a", "id,at|1,2024-01-01 09:00:00|2,2024-01-02 09:30:00|3,2024-01-03 11:00:00"),
		Target: fixture.TextFile(t, "b", "id,at|1,2024-01-01 11:00:00|2,2024-01-02 11:30:00|3,2024-01-03 13:00:00"),
		Key:    []string{"id"},
	})
	if got := summarize(result.Patterns); got != "time_shift 3" {
		t.Errorf("got %s", got)
	}
}

func TestValuesStayOutOfSummariesAndMasksHold(t *testing.T) {
	t.Parallel()
	for secret, row := range map[string]cells{
		"hunter2": formats("n#", "hunter2"), "NULL": formats("n#", ""), "5h30m": inZone("Asia/Kolkata"),
		"100": formats("#.25", "#25"), "empty": formats(`""`, ""),
	} {
		pair := filesOf(t, row)
		result := run(t, pair)
		if !strings.Contains(result.PatternsWithValues()[0].Detail, secret) ||
			strings.Contains(result.Patterns[0].Detail, "hunter2") {
			t.Errorf("%s: got %v and %v", secret, result.PatternsWithValues(), result.Patterns)
		}
		pair.Rules = []reconcile.Rule{{Column: "v", Mask: true}}
		for _, p := range run(t, pair).PatternsWithValues() {
			if strings.Contains(p.Detail, secret) {
				t.Errorf("under a mask: %s", p.Detail)
			}
		}
	}
}

func TestPatternsThatStartLateAreFound(t *testing.T) {
	t.Parallel()
	source, target := []string{"id,v,n"}, []string{"id,v,n"}
	for i := range 9000 {
		source = append(source, fmt.Sprintf("%d,a%[1]d,%d", i, i+1))
		switch {
		case i == 1500:
			target = append(target, `1500,"",0`)
		case i < 2000:
			target = append(target, fmt.Sprintf("%d,b%[1]d,%d", i, i+7919))
		default:
			target = append(target, fmt.Sprintf("%d,none,%d", i, 100*(i+1)))
		}
	}
	patterns := run(t, reconcile.Pair{
		Source: fixture.TextFile(t, "a", strings.Join(source, "|")),
		Target: fixture.TextFile(t, "b", strings.Join(target, "|")), Key: []string{"id"}, Limit: 1,
	}).Patterns
	if got := summarize(patterns); got != "scaled 7000, constant 6999" {
		t.Errorf("got %s", got)
	}
}
