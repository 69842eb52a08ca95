package dialects_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// timesAroundChanges returns rows of instants, and rows of their local times, for the hours around the zone's
// changes in a year, and for a few others.
func timesAroundChanges(zone *time.Location, year int) (instants, local []string) {
	times := []time.Time{time.Date(1850, 6, 1, 0, 0, 0, 5e8, zone), time.Date(2500, 6, 1, 0, 0, 0, 0, zone)}
	change := time.Date(year, 1, 2, 0, 0, 0, 0, zone)
	for range 2 {
		_, change = change.ZoneBounds()
		for step := -9; step <= 9; step++ {
			times = append(times, change.Add(time.Duration(step)*15*time.Minute))
		}
	}
	const layout = time.DateTime + ".999999"
	for i, t := range times {
		instants = append(instants, fmt.Sprintf("(%d, '%sZ')", i, t.UTC().Format(layout)))
		local = append(local, fmt.Sprintf("(%d, '%s')", i, t.Format(layout)))
	}
	return append(instants, "(-1, NULL)"), append(local, "(-1, NULL)")
}

func TestInstantsAreHashedAgainstLocalTimes(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, target *dialecttest.DB) {
		source, timestamp := dialecttest.New(t, dialecttest.Postgres), "datetime(6)"
		if target.Engine == dialecttest.Postgres {
			timestamp = "timestamp"
		}
		years := map[string]int{"America/New_York": 2040, "Europe/London": 2024, "Australia/Lord_Howe": 1999}
		for name, year := range years {
			zone, err := time.LoadLocation(name)
			if err != nil {
				t.Fatal(err)
			}
			instants, local := timesAroundChanges(zone, year)
			from := table{columns: id + "at timestamptz", rows: strings.Join(instants, ",")}.create(source)
			to := table{columns: id + "at " + timestamp, rows: strings.Join(local, ",")}.create(target)
			zoned := connect(t, reconcile.Connection{URL: target.URL, Zone: zone}).Table("", to)
			pair := reconcile.Pair{Source: input(t, source.URL, from), Target: reconcile.Input{Dataset: zoned}}

			// Of the two instants that share a local time, one differs from it.
			pair.Strategy = reconcile.Scan
			scanned := run(t, pair, reconcile.Tuning{})
			if scanned.Counts.Changed == 0 || scanned.Counts.Changed > 8 {
				t.Fatalf("%s: %s", name, outcome(t, scanned))
			}
			for _, pair.Strategy = range []reconcile.Strategy{reconcile.Ranges, reconcile.Buckets} {
				pair.ChunkRows = 1
				if got, want := outcome(t, run(t, pair, reconcile.Tuning{})), outcome(t, scanned); got != want {
					t.Errorf("%s by %s: got %s, want %s", name, pair.Strategy, got, want)
				}
			}

			// The rows furthest from the changes are equal, and their digests must show it.
			plain := dataset.Selection{Columns: []string{"id", "at"}, Key: []int{0}, Where: "id IN (-1, 2, 20, 21, 39)"}
			if digests := wholeDigests(t, pair, plain); digests[0].Rows != 5 || !digests[0].Proves(digests[1]) {
				t.Errorf("%s: got the digests %+v", name, digests)
			}
		}
	})
}

// wholeDigests returns the source's and the target's digest of all the selected rows.
func wholeDigests(t *testing.T, pair reconcile.Pair, sel dataset.Selection) (digests []dataset.Digest) {
	t.Helper()
	chunking, err := pair.Source.Dataset.(dataset.Chunker).Chunk(t.Context(), sel, pair.Target.Dataset, sel)
	if err != nil || !chunking.Digests {
		t.Fatalf("no digests: %s (%v)", chunking.Why, err)
	}
	for _, reader := range chunking.Readers {
		own, err := reader.Digests(t.Context(), []dataset.Range{{}}, 100)
		if err != nil {
			t.Fatal(err)
		}
		digests = append(digests, own...)
	}
	return digests
}
