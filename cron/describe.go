package cron

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Describe says in words when the expression fires: in Chinese if lang starts
// with "zh", and otherwise in English. The words are for people to read, and may
// change between releases.
func (e *Expr) Describe(lang string) string {
	if strings.HasPrefix(strings.ToLower(lang), "zh") {
		return e.inChinese()
	}
	return e.inEnglish()
}

// A language has the phrases that describe a time of day. The words for dates
// differ too much in their order to share a table.
type language struct {
	comma, and string                     // between the items of a list, and before its last
	through    string                     // first, last
	at         string                     // times
	window     string                     // first time, last time
	within     string                     // a rate, its windows
	narrowed   string                     // a rule, the hours it holds in
	every      func(n int, u unit) string // "every 5 seconds"

	stepped        string // first, last, a rate, how often it starts again
	hourlyAt       string // minutes
	hourlyAtSecond string // minute, second
	minutelyAt     string // seconds
	atSecond       string // a rule for minutes, the second
	duringMinutes  string // a rule for seconds, minutes
	inHours        string // hours
	noun           func(values string, n int, u unit) string
}

type unit int

const (
	second unit = iota
	minute
	hour
)

// maxTimes is how many times of day are easier read as a list than as a rule.
const maxTimes = 4

// timeOfDay describes the first three fields. It reports whether the result
// lists times ("at 02:00") instead of giving a rule ("every 5 seconds").
func (l *language) timeOfDay(e *Expr) (text string, listed bool) {
	perHour := e.minutes.len() * e.seconds.len()
	perDay := e.hours.len() * perHour
	switch {
	case perDay <= maxTimes || perHour == 1 && stepOf(e.hours.all) == 0:
		times := make([]string, perDay)
		for i := range times {
			times[i] = e.formatClock(e.clockAt(i))
		}
		return fmt.Sprintf(l.at, l.join(times)), true
	case perHour == 1 && e.hours != allHours:
		rate := l.every(stepOf(e.hours.all), hour)
		if isEven(e.hours, 24) && e.clockAt(0) == 0 {
			return rate, false
		}
		return fmt.Sprintf(l.within, rate, l.windows(e, [][2]int{{e.hours.first(), e.hours.last()}})), false
	case e.hours == allHours:
		return l.eachHour(e), false
	}

	const maxWindows = 3
	spans := spansOf(e.hours.all)
	if len(spans) > maxWindows {
		return fmt.Sprintf(l.narrowed, l.eachHour(e), fmt.Sprintf(l.inHours, l.counted(e.hours, hour))), false
	}
	if rate := l.steadyRate(e, len(spans) == e.hours.len()); rate != "" {
		return fmt.Sprintf(l.within, rate, l.windows(e, spans)), false
	}
	return fmt.Sprintf(l.narrowed, l.eachHour(e), l.windows(e, spans)), false
}

// steadyRate returns the rate, if firings are evenly spaced through each span
// of hours. Where the spans are lone hours, the rate need not fill the hour.
func (l *language) steadyRate(e *Expr, loneHours bool) string {
	step := stepOf(e.minutes.all)
	switch {
	case e.seconds.len() == 1 && step > 0 && (loneHours || step*e.minutes.len() == 60):
		return l.every(step, minute)
	case isEven(e.seconds, 60) && (e.minutes == allSixty || loneHours && len(spansOf(e.minutes.all)) == 1):
		return l.every(stepOf(e.seconds.all), second)
	}
	return ""
}

// eachHour describes the seconds and minutes.
func (l *language) eachHour(e *Expr) string {
	switch m, s := e.minutes.first(), e.seconds.first(); {
	case e.seconds.len() > 1:
		rule := l.rule(e.seconds, second, l.minutelyAt)
		if e.minutes == allSixty {
			return rule
		}
		return fmt.Sprintf(l.duringMinutes, rule, l.counted(e.minutes, minute))
	case e.minutes.len() == 1 && s > 0:
		return fmt.Sprintf(l.hourlyAtSecond, m, s)
	case s > 0:
		return fmt.Sprintf(l.atSecond, l.rule(e.minutes, minute, l.hourlyAt), s)
	case e.minutes == 1:
		return l.every(1, hour)
	}
	return l.rule(e.minutes, minute, l.hourlyAt)
}

// rule describes seconds or minutes: as a rate if they have one, and otherwise
// by putting their values into format.
func (l *language) rule(values set, u unit, format string) string {
	if isEven(values, 60) {
		return l.every(stepOf(values.all), u)
	}
	if step := longStep(values.all); step > 0 {
		first, last := l.noun(strconv.Itoa(values.first()), 1, u), l.noun(strconv.Itoa(values.last()), 1, u)
		return fmt.Sprintf(l.stepped, first, last, l.every(step, u), l.every(1, u+1))
	}
	return fmt.Sprintf(format, l.counted(values, u))
}

// counted lists values with their unit: "minutes 5 and 20 to 30".
func (l *language) counted(values set, u unit) string {
	return l.noun(l.list(values.all, strconv.Itoa), values.len(), u)
}

// windows gives the first and last firing in each span of hours.
func (l *language) windows(e *Expr, spans [][2]int) string {
	var windows []string
	for _, hours := range spans {
		first := joinClock(hours[0], e.minutes.first(), e.seconds.first())
		last := joinClock(hours[1], e.minutes.last(), e.seconds.last())
		windows = append(windows, fmt.Sprintf(l.window, e.formatClock(first), e.formatClock(last)))
	}
	return l.join(windows)
}

// formatClock leaves out the seconds if they are always zero.
func (e *Expr) formatClock(clock int) string {
	h, m, s := splitClock(clock)
	if e.seconds == 1 {
		return fmt.Sprintf("%02d:%02d", h, m)
	}
	return fmt.Sprintf("%02d:%02d:%02d", h, m, s)
}

func (l *language) list(values iter.Seq[int], name func(int) string) string {
	return l.join(l.items(values, name))
}

// items names the values, with three or more in a row as one range.
func (l *language) items(values iter.Seq[int], name func(int) string) (items []string) {
	for _, span := range spansOf(values) {
		switch first, last := name(span[0]), name(span[1]); span[1] - span[0] {
		case 0:
			items = append(items, first)
		case 1:
			items = append(items, first, last)
		default:
			items = append(items, fmt.Sprintf(l.through, first, last))
		}
	}
	return items
}

func (l *language) join(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], l.comma) + l.and + items[last]
	}
	return strings.Join(items, "")
}

// spansOf returns the first and last of each stretch of consecutive values.
func spansOf(values iter.Seq[int]) (spans [][2]int) {
	for v := range values {
		if last := len(spans) - 1; last >= 0 && spans[last][1] == v-1 {
			spans[last][1] = v
		} else {
			spans = append(spans, [2]int{v, v})
		}
	}
	return spans
}

// stepOf returns the distance between values that are evenly spaced, or 0.
func stepOf(values iter.Seq[int]) (step int) {
	v := slices.Collect(values)
	for i := 1; i < len(v); i++ {
		if step = v[i] - v[i-1]; step != v[1]-v[0] {
			return 0
		}
	}
	return step
}

// longStep is like stepOf, but is 0 where a list or a range reads better.
func longStep(values iter.Seq[int]) int {
	const maxListed = 6
	if len(spansOf(values)) <= maxListed {
		return 0
	}
	return stepOf(values)
}

// isEven reports whether values start at 0 and keep their step into the next period.
func isEven(values set, period int) bool {
	return values.has(0) && stepOf(values.all)*values.len() == period
}

// weekOrder renumbers weekdays for listing: Monday is 1, and Sunday is 7 unless
// it opens a range such as Sunday to Thursday.
func weekOrder(weekdays set) set {
	if !weekdays.has(0) || weekdays&0b1000111 == 0b111 {
		return weekdays
	}
	return weekdays&^1 | 1<<7
}
