package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/belfry/belfry/cron"
	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/plain"
	"github.com/belfry/belfry/internal/store"
)

// Never is the due time of a job that has none.
const Never = store.Never

// Kind is a kind of schedule.
type Kind uint8

// The kinds of schedule.
const (
	Cron Kind = iota
	Every
	Delay
	Once
	Manual
	Trigger
)

const (
	// storedOnce stands for a one-off's schedule in its stored Spec. The time is
	// in the row, so a million timers share one Spec.
	storedOnce = "@once"

	maxSchedule = 2 << 10
	minPeriod   = time.Millisecond
)

// Schedule is a schedule's text, parsed.
type Schedule struct {
	Kind    Kind
	Expr    *cron.Expr    // Cron
	Period  time.Duration // Every and Delay; for Once, the wait if At is zero
	At      int64         // Once
	Trigger string
}

// cutWord splits a schedule into its first word, in lower case, and the rest.
func cutWord(text string) (word, rest string) {
	word = strings.TrimSpace(text)
	if i := strings.IndexFunc(word, unicode.IsSpace); i >= 0 {
		word, rest = word[:i], strings.TrimSpace(word[i:])
	}
	return strings.ToLower(word), rest
}

// Tidy returns a schedule as it is stored, so that one which was pasted is the
// same as one which was typed. A trigger's name stays as it is.
func Tidy(text string) string {
	if len(text) > maxSchedule {
		return text
	}
	tidy := plain.Text(text)
	if tidy != text {
		if word, _ := cutWord(tidy); word == "@trigger" {
			return text
		}
	}
	return tidy
}

func isOneOff(text string) bool {
	if !strings.Contains(text, "@") {
		return false
	}
	word, _ := cutWord(text)
	return word == "@at" || word == "@in" || word == "@now"
}

// ParseSchedule reads a schedule. Local times are read in loc.
func ParseSchedule(text string, loc *time.Location) (Schedule, error) {
	if len(text) > maxSchedule {
		return Schedule{}, CheckText("schedule", text, maxSchedule)
	}
	s, err := parseSchedule(Tidy(text), loc)
	if err != nil {
		return s, &FieldError{Field: "schedule", Err: err}
	}
	return s, nil
}

func parseSchedule(text string, loc *time.Location) (s Schedule, err error) {
	switch word, rest := cutWord(text); word {
	case "":
		err = errors.New(`is required, such as "0 9 * * *", "@every 5m" or "@in 10m"`)
	case "-":
		err = errors.New(`"-" turns off a declared job; pause or cancel any other`)
	case "@every", "@delay":
		s.Kind = Every
		if word == "@delay" {
			s.Kind = Delay
		}
		if s.Period, err = duration.Parse(rest); err == nil && s.Period < minPeriod {
			err = fmt.Errorf("%s needs a period of at least %v", word, minPeriod)
		}
	case "@at":
		s.Kind = Once
		s.At, err = parseAt(rest, loc)
	case "@in":
		s.Kind = Once
		s.Period, err = duration.Parse(rest)
	case "@now", "@manual":
		s.Kind = Once
		if word == "@manual" {
			s.Kind = Manual
		}
		if rest != "" {
			err = fmt.Errorf("%s takes nothing after it; remove %.40q", word, rest)
		}
	case "@trigger":
		s.Kind, s.Trigger = Trigger, rest
		if CheckName("trigger", rest, MaxName) != nil {
			err = fmt.Errorf("@trigger needs a name of up to %d bytes", MaxName)
		}
	default:
		if s.Expr, err = cron.Parse(text); err != nil {
			err = cmp.Or(notACron(word, rest), err)
		}
	}
	return s, err
}

// notACron gives the cure for a text that was meant as another kind of schedule, or else nil.
func notACron(word, rest string) error {
	text := strings.TrimSpace(word + " " + rest)
	if _, err := duration.Parse(text); err == nil && text != "0" {
		return fmt.Errorf(`%.40q is only a duration; write "@every %[1]s" to repeat, or "@in %[1]s" to run once`, text)
	}
	if strings.Trim(text, `"'“”‘’`) != text {
		return errors.New("it has quotation marks of its own; remove them or, in a jobs file, type straight ones")
	}
	if t, err := ParseTime(text); err == nil {
		return fmt.Errorf(`it is only a time; write "@at %s"`, FormatTime(t))
	}
	if strings.HasPrefix(word, "@") || slices.Contains([]string{"every", "delay", "at", "in", "now", "manual", "daily", "hourly"}, word) {
		return fmt.Errorf("%.40q is not a schedule; write a cron, @every 5m, @delay 5m, @at 2027-03-01 09:00, @in 10m, @now, @manual, "+
			"@trigger NAME, or one of @hourly, @daily, @weekly, @monthly and @yearly with nothing after it", text)
	}
	return nil
}

func parseAt(text string, loc *time.Location) (int64, error) {
	t, err := ParseTime(text)
	if err != nil {
		return 0, err
	}
	if t = InZone(t, loc); t.Unix() <= 0 || Nanos(t) == Never {
		return 0, fmt.Errorf("%s is outside the years 1970-2261; for the present, use @now", text)
	}
	return t.UnixNano(), nil
}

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

// OwnZone returns the zone that a cron's text names, or "".
func OwnZone(schedule string) string {
	if strings.ContainsAny(schedule, "=＝") {
		if expr, err := cron.Parse(schedule); err == nil && expr.Zone() != nil {
			return expr.Zone().String()
		}
	}
	return ""
}
