package value

import (
	"fmt"
	"testing"
	"time"
)

func FuzzAppendTimeWithEra(f *testing.F) {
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
		got := AppendTimeWithEra(nil, at, Timestamp)
		if string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
