package parquetfile

import (
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
)

func TestINT96(t *testing.T) {
	const microsecondsPerDay, epoch = secondsPerDay * 1_000_000, 2440588
	for _, year := range []int{-9000, 1, 2024, 290_000} {
		want := time.Date(year, time.December, 30, 23, 0, 0, 1000, time.UTC)
		julian := want.UnixMicro() + epoch*microsecondsPerDay // As in Spark, this may overflow.
		nanoseconds := julian % microsecondsPerDay * 1000
		stored := deprecated.Int96{uint32(nanoseconds), uint32(nanoseconds >> 32), uint32(julian / microsecondsPerDay)}
		if got := int96Time(stored); !got.Equal(want) {
			t.Errorf("got %v, want %v", got.UTC(), want)
		}
	}
}
