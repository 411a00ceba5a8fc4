package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/cron"
	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/policy"
)

// words says what a job's schedule means, or returns "" if it cannot be read.
func (l *language) words(j belfry.Job) string {
	loc, err := cron.LoadZone(j.Zone)
	if err != nil {
		loc = time.UTC
	}
	s, err := policy.ParseSchedule(string(j.Schedule), loc)
	switch period := duration.Format(s.Period); {
	case err != nil:
		return ""
	case s.Kind == policy.Cron:
		return s.Expr.Describe(l.Lang)
	case s.Kind == policy.Every:
		return l.T("Every %s", period)
	case s.Kind == policy.Delay:
		return l.T("%s after each run ends", period)
	case s.Kind == policy.Manual:
		return l.T("Only when asked")
	case s.Kind == policy.Trigger:
		return l.T("When the trigger %s says", s.Trigger)
	case s.At != 0:
		return l.T("Once, at %s", policy.Time(s.At, loc).Format("2006-01-02 15:04:05 -07:00"))
	case s.Period > 0:
		return l.T("Once, %s after it is saved", period)
	}
	return l.T("Once, as soon as it is saved")
}

// relative says how far away a time is.
func (l *language) relative(d time.Duration) string {
	switch text := brief(d.Abs().Round(time.Second)); {
	case d.Abs() < time.Second:
		return l.T("now")
	case d < 0:
		return l.T("%s ago", text)
	default:
		return l.T("in %s", text)
	}
}

// brief rounds d to what a person takes in at a glance.
func brief(d time.Duration) string {
	unit := 100 * time.Microsecond
	switch {
	case d < unit && d > 0:
		return "<0.1ms"
	case d >= 24*time.Hour:
		unit = time.Hour
	case d >= 10*time.Minute:
		unit = time.Minute
	case d >= 10*time.Second:
		unit = time.Second
	case d >= time.Second:
		unit = 100 * time.Millisecond
	case d >= 10*time.Millisecond:
		unit = time.Millisecond
	}
	if d = max(d, 0).Round(unit); d > 0 && d < time.Second {
		return fmt.Sprintf("%gms", float64(d)/float64(time.Millisecond))
	}
	return duration.Format(d)
}

// took says how long an attempt lasted, or has so far.
func (c *console) took(r belfry.RunInfo) string {
	switch {
	case r.Started.IsZero():
		return ""
	case r.Ended.IsZero():
		return brief(c.now().Sub(r.Started))
	}
	return brief(r.Ended.Sub(r.Started))
}

// lateness says how long after its due time an attempt started.
func lateness(r belfry.RunInfo) string {
	if r.Started.IsZero() {
		return ""
	}
	return brief(r.Started.Sub(r.Due))
}

// runNote says why a run did not succeed, and for how many due times it stands.
func (l *language) runNote(r belfry.RunInfo) string {
	text := r.Error
	if r.State != belfry.RunFailed { // those are the task's own words
		text = l.Reason(text)
	}
	if r.Count > 1 {
		return l.T("%s due times: %s", count(r.Count), text)
	}
	return text
}

func count(n any) string {
	if small, ok := n.(int); ok {
		n = int64(small)
	}
	return humanize.Comma(n.(int64))
}

// clip cuts text to n characters.
func clip(n int, text string) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// pretty indents JSON, unless it may be nested so deep that the indents would dwarf it.
func pretty(text json.RawMessage) string {
	var out bytes.Buffer
	depth := bytes.Count(text, []byte("{")) + bytes.Count(text, []byte("["))
	if depth*len(text) > 1<<20 || json.Indent(&out, text, "", "  ") != nil {
		return string(text)
	}
	return out.String()
}
