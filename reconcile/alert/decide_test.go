package alert

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// runOf reads pairs such as "a=3,b=0,c=!": the drift that is left in each, or an error. "~7" is a key in
// flight, and "?" an unfinished pass.
// Each pair has 1,000 rows. A + adds an extra row, a column on one side only, or a row that differs in that column.
func runOf(id int, pairs string) Run {
	run := Run{Job: "orders", ID: int64(id), Started: time.Date(2027, 1, 1, id, 0, -id, 0, time.UTC)}
	for pair := range strings.SplitSeq(pairs, ",") {
		name, left, _ := strings.Cut(pair, "=")
		left, added, _ := strings.Cut(left, "+")
		s := reconcile.Summary{Name: name, Status: reconcile.StatusDrift}
		s.Remaining, _ = strconv.ParseInt(left, 10, 64)
		switch left {
		case "!":
			s.Status, s.Error = reconcile.StatusError, "connection refused"
		case "0":
			s.Status = reconcile.StatusEqual
		case "?":
			s.Status, s.Unfinished = reconcile.StatusIncomplete, true
		case "~7", "~8":
			s.Status = reconcile.StatusEqual
			run.Keys = map[string]reconcile.KeySamples{name: {InFlight: []uint32{uint32(left[1])}}}
		case "7":
			run.Keys = map[string]reconcile.KeySamples{name: {Drift: []uint32{'7'}}}
		}
		s.Counts.Source, s.Counts.Missing = 1000, s.Remaining
		switch added {
		case "":
			s.Remaining--
		case "extra":
			s.Counts.Extra++
		case "schema":
			s.Schema.SourceOnly = []string{"new"}
		default:
			s.Counts.Changed, s.ChangedColumns = 1, []reconcile.ColumnCount{{Column: added, Rows: 1}}
		}
		s.Remaining++
		run.Pairs = append(run.Pairs, s)
	}
	return run
}

func TestDecide(t *testing.T) {
	for _, c := range []struct {
		name string
		rule Rule
		// Runs come a second short of an hour apart.
		runs, want string
	}{
		{"clean runs are silent", Rule{}, "a=0 a=0", "- -"},
		{"drift begins, lasts and resolves once", Rule{}, "a=5 a=9 a=0 a=0 a=1", "drift - resolved - drift"},
		{"drift doubles, also by small steps", Rule{}, "a=4 a=6 a=8 a=15 a=900", "drift - drift - drift"},
		{"a small table doubles beside a large one", Rule{}, "a=900,b=1 a=900,b=50", "drift drift"},
		{"a wobble is announced once", Rule{}, "a=1 a=2 a=1 a=2", "drift drift - -"},
		{"a relapse", Rule{}, "a=900 a=1 a=800", "drift - drift"},
		{"a kind joins, once", Rule{}, "a=9 a=9+extra a=9 a=9+extra", "drift drift - -"},
		{"a column joins", Rule{}, "a=9+x a=9+x a=9+y a=9+x", "drift - drift -"},
		{"above hides no schema change", Rule{Above: 50}, "a=3 a=3+schema a=3", "- drift resolved"},
		{"a share is of each table", Rule{AbovePercent: 1}, "a=10,b=10 a=0,b=11", "- drift"},
		{"drift spreads", Rule{}, "a=1,b=0 a=1,b=1 a=1,b=0 a=1,b=1", "drift drift - drift"},
		{"drift moves", Rule{}, "a=1,b=0 a=0,b=1", "drift drift"},
		{"an error resolves nothing", Rule{}, "a=1 a=! a=! a=1 a=0", "drift error - drift resolved"},
		{"one failing pair keeps the alert open", Rule{}, "a=1,b=! a=0,b=! a=0,b=0", "error - resolved"},
		{"an error spreads", Rule{}, "a=!,b=0 a=!,b=!", "error error"},
		{"drift begins behind an error", Rule{}, "a=!,b=0 a=!,b=1", "error error"},
		{"repeat", Rule{Repeat: 2 * time.Hour}, "a=1 a=1 a=1 a=1 a=1", "drift - drift - drift"},
		{"above is over all pairs", Rule{Above: 5}, "a=5 a=3,b=3 a=2,b=3", "- drift resolved"},
		{"a key in flight is announced once", Rule{}, "a=~7 a=~7 a=~7 a=~7 a=0", "- - unproved - -"},
		{"other keys in flight are not", Rule{}, "a=~7 a=~8 a=~7 a=0 a=~7", "- - - - -"},
		{"unproved waits its turn", Rule{}, "a=~7,b=0 a=~7,b=0 a=~7,b=1 a=~7,b=1", "- - drift unproved"},
		{"drift that is now in flight is not resolved", Rule{}, "a=7 a=~7 a=~7 a=~8", "drift - - resolved"},
		{"an unfinished pass resolves nothing", Rule{}, "a=1 a=? a=1 a=? a=0", "drift - - - resolved"},
		{"errors alert whatever above says", Rule{Above: 5}, "a=!", "error"},
	} {
		var known memory
		var got []string
		for i, pairs := range strings.Fields(c.runs) {
			var kind Kind
			kind, known = c.rule.decide(known, runOf(i+1, pairs))
			got = append(got, cmp.Or(string(kind), "-"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestStoredMemory(t *testing.T) {
	var known memory
	if err := json.Unmarshal(
		[]byte(`{"run":5,"open":"error","sent":"2027-01-01T05:00:00Z","drifted":["a"],"failed":["b"]}`),
		&known,
	); err != nil {
		t.Fatal(err)
	}
	rule := Rule{Repeat: 24 * time.Hour}
	kind, _ := rule.decide(known, runOf(6, "a=1,b=!"))
	if kind != "" {
		t.Errorf("a known problem gave %s", kind)
	}
	kind, _ = rule.decide(known, runOf(4, "a=0,b=0"))
	if kind != "" {
		t.Errorf("a run from before the last gave %s", kind)
	}
}

func TestRunsOfANewStateFolderAreNotOld(t *testing.T) {
	_, known := Rule{}.decide(memory{}, runOf(9, "a=1"))
	run := runOf(10, "a=0")
	run.ID = 1
	if kind, _ := (Rule{}).decide(known, run); kind != Resolved {
		t.Errorf("got %q", kind)
	}
}
