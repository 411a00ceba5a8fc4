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
)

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

// OwnZone returns the zone that a cron's text names, or "".
func OwnZone(schedule string) string {
	if strings.ContainsAny(schedule, "=＝") {
		if expr, err := cron.Parse(schedule); err == nil && expr.Zone() != nil {
			return expr.Zone().String()
		}
	}
	return ""
}

// Zone returns the zone that the schedule's own text names, or nil.
func (s Schedule) Zone() *time.Location {
	if s.Expr == nil {
		return nil
	}
	return s.Expr.Zone()
}
