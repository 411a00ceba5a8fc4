package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/cron"
	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/policy"
)

// Describe says what a job's schedule means, in English or, for a tag such as "zh", Chinese.
func Describe(j belfry.Job, lang string) string { return chooseLanguage(lang, "").words(j) }

// words says what a job's schedule means, or returns "" if it cannot be read.
func (l *language) words(j belfry.Job) string {
	loc, err := cron.LoadZone(j.Zone)
	if err != nil {
		loc = time.UTC
	}
	s, err := policy.ParseSchedule(string(j.Schedule), loc)
	switch period := l.spell(s.Period); {
	case err != nil:
		return ""
	case s.Kind == policy.Cron:
		return s.Expr.Describe(l.Lang)
	case s.Kind == policy.Every && everyUnit[s.Period] != "":
		return l.T(everyUnit[s.Period])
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

var everyUnit = map[time.Duration]string{time.Second: "Every second", time.Minute: "Every minute", time.Hour: "Every hour"}

var durationPart = regexp.MustCompile(`([\d.]+)(ms|[dhms])`)

// spell writes a duration out in words.
func (l *language) spell(d time.Duration) string {
	units := map[string]string{"d": "day", "h": "hour", "m": "minute", "s": "second", "ms": "millisecond"}
	var words []string
	for _, part := range durationPart.FindAllStringSubmatch(duration.Format(d), -1) {
		unit := units[part[2]]
		if part[1] != "1" {
			unit += "s"
		}
		words = append(words, part[1]+" "+l.T(unit))
	}
	return cmp.Or(strings.Join(words, " "), duration.Format(d))
}

// relative says how far away a time is.
func (l *language) relative(d time.Duration) string {
	away := rounded(d.Abs().Round(time.Second))
	text := duration.Format(away)
	if l.Lang != "en" { // the letters stand for English words
		text = l.spell(away)
	}
	switch {
	case d.Abs() < time.Second:
		return l.T("now")
	case d < 0:
		return l.T("%s ago", text)
	default:
		return l.T("in %s", text)
	}
}

// brief writes d so that a person takes it in at a glance.
func brief(d time.Duration) string {
	switch short := rounded(max(d, 0)); {
	case d > 0 && short == 0:
		return "<0.1ms"
	case short > 0 && short < time.Second:
		return fmt.Sprintf("%gms", float64(short)/float64(time.Millisecond))
	default:
		return duration.Format(short)
	}
}

func rounded(d time.Duration) time.Duration {
	unit := 100 * time.Microsecond
	switch {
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
	return d.Round(unit)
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
