package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	"github.com/robfig/cron/v3"
)

// Schedule says when a job runs.
//
// A schedule that names hours follows the wall clock: a time that a change of
// daylight saving repeats comes once, and a time that it skips comes at the
// change. One that runs in every hour, or by @every, follows elapsed time.
type Schedule struct {
	text      string
	zone      *time.Location
	times     cron.Schedule
	wallClock bool
}

// ParseSchedule reads five cron fields, a name such as @daily, or @every with a
// duration. An empty timezone is the machine's. A schedule that can never fire is an error.
func ParseSchedule(text, timezone string) (*Schedule, error) {
	fields := strings.Fields(text)
	if len(fields) > 0 && (strings.HasPrefix(fields[0], "TZ=") || strings.HasPrefix(fields[0], "CRON_TZ=")) {
		if timezone != "" {
			return nil, fmt.Errorf("%q names a time zone, and so does timezone: keep one", text)
		}
		_, timezone, _ = strings.Cut(fields[0], "=")
		fields = fields[1:]
	}
	s := &Schedule{text: strings.Join(fields, " "), zone: time.Local}
	var err error
	if timezone != "" {
		s.zone, err = time.LoadLocation(timezone)
		if err != nil {
			return nil, fmt.Errorf("unknown time zone %q: use a name such as Europe/Berlin or UTC", timezone)
		}
	}
	s.times, err = parseTimes(fields)
	if err != nil {
		return nil, fmt.Errorf(
			`%q is not a schedule (%w): use five cron fields such as "30 2 * * *", @daily or @every 10m`,
			text,
			err,
		)
	}
	if spec, ok := s.times.(*cron.SpecSchedule); ok {
		const everyHour = 1<<24 - 1
		s.wallClock = spec.Hour&everyHour != everyHour
	}
	if s.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("%q never fires: no month that it names has that day", text)
	}
	return s, nil
}

func parseTimes(fields []string) (cron.Schedule, error) {
	switch {
	case len(fields) > 0 && strings.Contains(fields[0], "="):
		return nil, errors.New("it starts with a setting")
	case len(fields) == 2 && fields[0] == "@every":
		interval, err := time.ParseDuration(fields[1])
		if err == nil && (interval < time.Second || interval%time.Second != 0) {
			err = errors.New("the interval must be whole seconds, at least 1s")
		}
		return cron.Every(interval), err
	case len(fields) == 5:
		days := strings.Split(fields[4], ",")
		for i, day := range days {
			days[i] = sundayAsZero(day)
		}
		fields[4] = strings.Join(days, ",")
	}
	return cron.ParseStandard(strings.Join(fields, " "))
}

// sundayAsZero rewrites a weekday or range that ends the week on Sunday, such as 7 or 5-7, to use 0. crontab accepts
// those forms and the cron library does not.
func sundayAsZero(days string) string {
	if days == "7" || days == "7-7" {
		return "0"
	}
	m := regexp.MustCompile(`(?i)^([0-6]|[a-z]{3})-(?:7|sun)(/[1-9])?$`).FindStringSubmatch(days)
	if m == nil {
		return days
	}
	first, err := strconv.Atoi(m[1])
	if err != nil {
		first = strings.Index("sunmontuewedthufrisat", strings.ToLower(m[1])) / 3
	}
	days = m[1] + "-6" + m[2]
	if m[2] == "" || (7-first)%int(m[2][1]-'0') == 0 {
		days += ",0"
	}
	return days
}

// String is the schedule as written, with its time zone if it has one.
func (s *Schedule) String() string {
	if s.zone == time.Local {
		return s.text
	}
	return s.text + " " + s.zone.String()
}

// Next returns the first run after the given time, in the schedule's zone.
func (s *Schedule) Next(after time.Time) time.Time {
	after = after.In(s.zone)
	if !s.wallClock {
		return s.times.Next(after)
	}
	for wall := s.times.Next(wallClockAsUTC(after)); !wall.IsZero(); wall = s.times.Next(wall) {
		next := s.firstReaching(wall)
		if next.After(after) {
			return next
		}
	}
	return time.Time{}
}

// wallClockAsUTC returns the time in UTC that has the same date and clock reading as t has in its own zone. In UTC
// no hour is skipped or repeated.
func wallClockAsUTC(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstReaching returns the first instant at which the zone's clocks show wall, or have jumped past it.
func (s *Schedule) firstReaching(wall time.Time) time.Time {
	// No zone is a day from UTC, so t starts before the answer.
	for t := wall.Add(-24 * time.Hour).In(s.zone); ; {
		reached := t.Add(max(wall.Sub(wallClockAsUTC(t)), 0))
		_, change := t.ZoneBounds()
		if !change.After(t) || reached.Before(change) {
			return reached
		}
		t = change
	}
}
