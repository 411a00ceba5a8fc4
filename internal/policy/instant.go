package policy

import (
	"fmt"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/store"
)

// Never is the due time of a job that has none.
const Never = store.Never

// wall marks a time that was written without an offset.
var wall = time.FixedZone("wall", 0)

// ParseTime reads RFC 3339, or a date and time without an offset, which InZone
// must then place.
func ParseTime(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return t, nil
	}
	clean := strings.ToUpper(strings.Join(strings.Fields(text), "T"))
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, clean, wall); err == nil {
			return t, nil
		}
		for _, offset := range []string{"Z07:00", "TZ07:00", "Z0700", "TZ0700", "Z07"} {
			if t, err := time.Parse(layout+offset, clean); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time; write 2027-03-01T09:00:00+08:00, or 2027-03-01 09:00 for the job's zone", text)
}

// FormatTime undoes ParseTime.
func FormatTime(t time.Time) string {
	if t.Location() == wall {
		return t.Format("2006-01-02 15:04:05.999999999")
	}
	return t.Format(time.RFC3339Nano)
}

// InZone places a time from ParseTime in loc. As for a cron, a skipped wall time
// is the first instant after the gap, and a repeated one is its first pass.
func InZone(t time.Time, loc *time.Location) time.Time {
	if t.Location() != wall {
		return t
	}
	for probe := t.Add(-24 * time.Hour).In(loc); ; {
		_, offset := probe.Zone()
		start, end := probe.ZoneBounds()
		at := t.Add(-time.Duration(offset) * time.Second).In(loc)
		if at.Before(start) {
			return start
		}
		if !end.After(probe) || at.Before(end) {
			return at
		}
		probe = end
	}
}

// Nanos returns t as stores keep it: zero for the zero time, Never past 2261.
func Nanos(t time.Time) int64 {
	const year2262 = 9_214_646_400
	switch sec := t.Unix(); {
	case t.IsZero():
		return 0
	case sec >= year2262:
		return Never
	case sec <= 0:
		return 1
	}
	return t.UnixNano()
}

// Time undoes Nanos. Never is the zero time too.
func Time(ns int64, loc *time.Location) time.Time {
	if ns == 0 || ns == Never {
		return time.Time{}
	}
	return time.Unix(0, ns).In(loc)
}

// plus adds d to t, stopping at Never.
func plus(t int64, d time.Duration) int64 {
	if t > Never-int64(d) {
		return Never
	}
	return t + int64(d)
}
