package pattern

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

const secondsPerDay = 24 * 60 * 60

// timeValue is a time, or a time of day.
type timeValue struct {
	seconds, nanoseconds int64
	// month is 0 for a time of day.
	month int
}

// season says when the rows with one offset fall.
type season struct {
	// months has bit 1 for January, and so on.
	months uint16
	// first and last are in Unix seconds.
	first, last int64
	// wraps is set if a time of day was shifted past midnight, which no small tolerance allows.
	wraps bool
}

func (s season) join(other season) season {
	return season{s.months | other.months, min(s.first, other.first), max(s.last, other.last), s.wraps || other.wraps}
}

// alternatesWith reports whether two offsets take turns as daylight saving makes them. No zone changes its clocks
// from December to February or from May to August, so each of those spans has only one of the two.
func (s season) alternatesWith(other season) bool {
	const winter, summer = 1<<12 | 1<<1 | 1<<2, 1<<5 | 1<<6 | 1<<7 | 1<<8
	for _, span := range []uint16{winter, summer, 1 << 0} {
		if s.months&span != 0 && other.months&span != 0 {
			return false
		}
	}
	const changeover = 2 * 60 * 60 // Local times can overlap by this much.
	apart := s.last <= other.first+changeover || other.last <= s.first+changeover
	return apart || s.months&^other.months != 0 && other.months&^s.months != 0
}

func parseTimeValue(v *value.Value) (timeValue, bool) {
	if v.Kind == value.Time {
		sinceMidnight, ok := v.TimeOfDay()
		return timeValue{
			seconds:     int64(sinceMidnight / time.Second),
			nanoseconds: int64(sinceMidnight % time.Second),
		}, ok
	}
	if len(v.Bytes) < len(time.DateOnly) || v.Bytes[4] != '-' || v.Bytes[7] != '-' {
		return timeValue{}, false
	}
	if value.ISOKind(v.Bytes) != value.Null {
		seconds, nanoseconds := value.ISOUnix(v.Bytes)
		return timeValue{seconds, nanoseconds, ascii.TwoDigits(v.Bytes[5:])}, true
	}
	t, kind := value.ParseTime(v.Bytes)
	return timeValue{t.Unix(), int64(t.Nanosecond()), ascii.TwoDigits(v.Bytes[5:])}, kind != value.Null
}

// addTimes reports false unless both cells are times, or both are times of day.
func (c *columnCounts) addTimes(cells *[2]value.Value) bool {
	a, ok := parseTimeValue(&cells[mapping.Source])
	if !ok {
		return false
	}
	b, ok := parseTimeValue(&cells[mapping.Target])
	if !ok || a.seconds == b.seconds && a.nanoseconds == b.nanoseconds || (a.month == 0) != (b.month == 0) {
		return false
	}
	c.times = true
	seconds := b.seconds - a.seconds
	if abs(seconds) <= 1 {
		start := min(a.seconds, b.seconds)
		c.addLostDecimals(&[2]decimal{a.secondsSince(start), b.secondsSince(start)})
	}
	c.sides[mapping.Source].addCutTime(a, b)
	c.sides[mapping.Target].addCutTime(b, a)

	if a.month == 0 {
		seconds = (seconds+secondsPerDay*3/2)%secondsPerDay - secondsPerDay/2 // A clock goes round.
	}
	const longest = 200 * 365 * secondsPerDay // A [time.Duration] holds little more.
	if abs(seconds) > longest {
		return true
	}
	note, isNew := c.shifts.add(uint64(seconds*int64(time.Second) + b.nanoseconds - a.nanoseconds))
	if at := (season{1 << a.month, a.seconds, a.seconds, seconds != b.seconds-a.seconds}); isNew {
		*note = at
	} else if note != nil {
		*note = note.join(at)
	}
	return true
}

func (t timeValue) secondsSince(start int64) decimal {
	digits := (t.seconds-start)*int64(time.Second) + t.nanoseconds
	return decimal{digits: digits, scale: value.NanosecondScale}.reduced()
}

// addCutTime counts a time that is the start of the other's day or minute.
func (s *sideCounts) addCutTime(own, other timeValue) {
	behind := other.seconds - own.seconds
	if own.nanoseconds != 0 || behind < 0 {
		return
	}
	if behind < secondsPerDay && own.seconds%secondsPerDay == 0 {
		s.traits[cutToDay]++
	}
	if behind < 60 && own.seconds%60 == 0 {
		s.traits[cutToMinute]++
	}
}
