package config

import (
	"strings"
	"testing"
	"time"
)

func TestScheduleNext(t *testing.T) {
	for _, c := range []struct{ name, text, zone, from, want string }{
		{
			"a skipped time runs at the change",
			"30 2 * * *", "Europe/Berlin", "2027-03-27T12:00:00+01:00", "03-28 03:00+02, 03-29 02:30+02",
		},
		{
			"a repeated time runs once",
			"30 2 * * *", "Europe/Berlin", "2027-10-30T12:00:00+02:00", "10-31 02:30+02, 11-01 02:30+01",
		},
		{
			"a start inside the repeated hour",
			"30 2 * * *", "Europe/Berlin", "2027-10-31T02:10:00+01:00", "11-01 02:30+01",
		},
		{
			"skipped times run once together",
			"0,30 2,3 * * *", "Europe/Berlin", "2027-03-28T00:00:00+01:00", "03-28 03:00+02, 03-28 03:30+02",
		},
		{
			"hourly follows elapsed time",
			"0 * * * *", "Europe/Berlin", "2027-10-31T01:30:00+02:00", "10-31 02:00+02, 10-31 02:00+01, 10-31 03:00+01",
		},
		{
			"west of Greenwich",
			"30 1 * * *", "America/New_York", "2027-11-06T12:00:00-04:00", "11-07 01:30-04, 11-08 01:30-05",
		},
		{
			"a skipped midnight",
			"@daily", "America/Santiago", "2027-09-04T12:00:00-04:00", "09-05 01:00-03, 09-06 00:00-03",
		},
		{"a zone in the text", "CRON_TZ=Asia/Tokyo 0 9 * * *", "", "2027-01-01T01:00:00Z", "01-02 09:00+09"},
		{"Sunday as 7", "0 0 * * 7", "UTC", "2027-01-01T00:00:00Z", "01-03 00:00+00, 01-10 00:00+00"},
		{
			"a range up to 7",
			"0 0 * * 6-7", "UTC", "2027-01-01T00:00:00Z", "01-02 00:00+00, 01-03 00:00+00, 01-09 00:00+00",
		},
		{
			"a range up to sun",
			"0 0 * * sat-sun", "UTC", "2027-01-01T00:00:00Z", "01-02 00:00+00, 01-03 00:00+00, 01-09 00:00+00",
		},
		{"a step that misses 7", "0 0 * * 4-7/2", "UTC", "2027-01-01T00:00:00Z", "01-02 00:00+00, 01-07 00:00+00"},
		{"a leap day", "0 0 29 2 *", "UTC", "2027-01-01T00:00:00Z", "02-29 00:00+00"},
		{"an interval", "@every 90m", "UTC", "2027-01-01T00:00:00Z", "01-01 01:30+00, 01-01 03:00+00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			schedule, err := ParseSchedule(c.text, c.zone)
			if err != nil {
				t.Fatal(err)
			}
			at, _ := time.Parse(time.RFC3339, c.from)
			for want := range strings.SplitSeq(c.want, ", ") {
				at = schedule.Next(at)
				got := at.Format("01-02 15:04-07")
				if got != want {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		})
	}
}

func TestDailyScheduleFiresOnceEveryDay(t *testing.T) {
	for _, zone := range []string{
		"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana",
		"Australia/Lord_Howe", "Pacific/Chatham",
	} {
		for _, text := range []string{"0 0 * * *", "45 1 * * *", "15 2 * * *", "0 3 * * *", "30 23 * * *"} {
			schedule, err := ParseSchedule(text, zone)
			if err != nil {
				t.Fatal(err)
			}
			at := schedule.Next(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
			for range 20 * 365 {
				next := schedule.Next(at)
				want := wallClockAsUTC(at).AddDate(0, 0, 1)
				if next.YearDay() != want.YearDay() {
					t.Fatalf("%s: %v follows %v", schedule, next, at)
				}
				at = next
			}
		}
	}
}

func TestBadSchedules(t *testing.T) {
	for _, c := range []struct{ text, zone, want string }{
		{"TZ=UTC", "", "not a schedule"},
		{"TZ=UTC TZ=UTC", "", "not a schedule"},
		{"TZ=UTC @daily", "Asia/Tokyo", "keep one"},
		{"0 0 30 2 *", "", "never fires"},
		{"* * 31 4 *", "", "never fires"},
		{"@every -5m", "", "at least 1s"},
		{"@every 0s", "", "at least 1s"},
		{"0 0 * * 8", "", "above maximum"},
		{"0 0 0 * * *", "", "5 fields"},
		{"@daily", "Europe/Berlim", "unknown time zone"},
	} {
		_, err := ParseSchedule(c.text, c.zone)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, want an error with %q", c.text, c.zone, err, c.want)
		}
	}
}
