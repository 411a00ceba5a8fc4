package cron_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/cron"
)

// A model is a random expression together with what it should match, worked
// out slowly and without the package's help.
type model struct {
	text                    string
	seconds, minutes, hours []int
	day                     func(time.Time) bool
}

func randomList(r *rand.Rand, lo, hi int) (text string, values []int) {
	var items []string
	for range 1 + r.IntN(3)*r.IntN(2) {
		a, b, step := lo+r.IntN(hi-lo+1), lo+r.IntN(hi-lo+1), 1+r.IntN(hi)
		var item string
		switch r.IntN(7) {
		case 0:
			item, a, b, step = "*", lo, hi, 1
		case 1:
			item, a, b = fmt.Sprintf("*/%d", step), lo, hi
		case 2:
			item, b = fmt.Sprintf("%d/%d", a, step), hi
		case 3:
			item, step = fmt.Sprintf("%d-%d", a, b), 1
		case 4:
			item = fmt.Sprintf("%d-%d/%d", a, b, step)
		default:
			item, b = strconv.Itoa(a), a
		}
		items = append(items, item)
		for i := 0; ; i++ {
			if i%step == 0 {
				values = append(values, a)
			}
			if a == b {
				break
			}
			if a++; a > hi {
				a = lo
			}
		}
	}
	slices.Sort(values)
	return strings.Join(items, ","), slices.Compact(values)
}

func lastDate(t time.Time) int {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

func isNearestWeekday(t time.Time, date int) bool {
	if date < 1 || date > lastDate(t) {
		return false
	}
	for _, shift := range []int{0, -1, 1, -2, 2} {
		d := t.AddDate(0, 0, date+shift-t.Day())
		if d.Month() == t.Month() && d.Weekday() != time.Saturday && d.Weekday() != time.Sunday {
			return d.Day() == t.Day()
		}
	}
	return false
}

func randomDates(r *rand.Rand) (string, func(time.Time) bool) {
	switch n := r.IntN(31); r.IntN(6) {
	case 0:
		return fmt.Sprintf("L-%d", n), func(t time.Time) bool { return t.Day() == lastDate(t)-n }
	case 1:
		return fmt.Sprintf("L-%dW", n), func(t time.Time) bool { return isNearestWeekday(t, lastDate(t)-n) }
	case 2:
		return fmt.Sprintf("%dW", n+1), func(t time.Time) bool { return isNearestWeekday(t, n+1) }
	}
	text, dates := randomList(r, 1, 31)
	return text, func(t time.Time) bool { return slices.Contains(dates, t.Day()) }
}

// randomWeekdays numbers the days from Sunday.
func randomWeekdays(r *rand.Rand, sunday int) (string, func(time.Time) bool) {
	switch w, k := time.Weekday(r.IntN(7)), 1+r.IntN(5); r.IntN(4) {
	case 0:
		return fmt.Sprintf("%d#%d", sunday+int(w), k), func(t time.Time) bool { return t.Weekday() == w && (t.Day()+6)/7 == k }
	case 1:
		return w.String()[:3] + "L", func(t time.Time) bool { return t.Weekday() == w && t.Day()+7 > lastDate(t) }
	}
	text, weekdays := randomList(r, sunday, sunday+6)
	return text, func(t time.Time) bool { return slices.Contains(weekdays, sunday+int(t.Weekday())) }
}

func randomClock(r *rand.Rand) (m model) {
	var s, minute, h string
	s, m.seconds = randomList(r, 0, 59)
	minute, m.minutes = randomList(r, 0, 59)
	h, m.hours = randomList(r, 0, 23)
	m.text = s + " " + minute + " " + h
	return m
}

// randomCalendar fires at midnight on random days.
func randomCalendar(r *rand.Rand) (m model) {
	dateText, date := randomDates(r)
	monthText, months := randomList(r, 1, 12)
	var day func(time.Time) bool
	switch r.IntN(4) {
	case 0:
		m.text, day = fmt.Sprintf("quartz:0 0 0 %s %s ?", dateText, monthText), date
	case 1:
		text, weekday := randomWeekdays(r, 1)
		m.text, day = fmt.Sprintf("quartz:0 0 0 ? %s %s", monthText, text), weekday
	case 2:
		w := time.Weekday(r.IntN(7))
		m.text = fmt.Sprintf("spring:0 0 0 %s %s %d", dateText, monthText, w)
		day = func(t time.Time) bool { return date(t) && t.Weekday() == w }
	default:
		text, weekday := randomWeekdays(r, 0)
		m.text = fmt.Sprintf("unix:0 0 %s %s %s", dateText, monthText, text)
		day = func(t time.Time) bool { return date(t) || weekday(t) }
		if dateText[0] == '*' || text[0] == '*' {
			day = func(t time.Time) bool { return date(t) && weekday(t) }
		}
	}
	m.day = func(t time.Time) bool { return slices.Contains(months, int(t.Month())) && day(t) }
	return m
}

// firings watches the clock minute by minute, from a day before from until to.
func (m model) firings(from, to time.Time) (times []time.Time) {
	matches := func(wall time.Time) bool {
		return slices.Contains(m.hours, wall.Hour()) && slices.Contains(m.minutes, wall.Minute()) && m.day(wall)
	}
	var shown time.Time
	for t := from.Add(-25 * time.Hour).Truncate(time.Minute); !t.After(to); t = t.Add(time.Minute) {
		_, offset := t.Zone()
		wall := t.UTC().Add(time.Duration(offset) * time.Second)
		if len(m.hours) < 24 {
			if !wall.After(shown) {
				continue
			}
			for w := shown.Add(time.Minute); !shown.IsZero() && w.Before(wall); w = w.Add(time.Minute) {
				if matches(w) {
					times = append(times, t)
				}
			}
			shown = wall
		}
		if matches(wall) {
			for _, s := range m.seconds {
				times = append(times, t.Add(time.Duration(s)*time.Second))
			}
		}
	}
	times = slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(from) || t.After(to) })
	return slices.CompactFunc(times, time.Time.Equal)
}

// wantFirings checks that Next and Count both give want between from and to.
func wantFirings(t *testing.T, e *cron.Expr, from, to time.Time, want []time.Time) {
	t.Helper()
	at := from
	for _, w := range want {
		if got := e.Next(at); !got.Equal(w) {
			t.Fatalf("%v: Next(%v) = %v; want %v", e, at, got, w)
		}
		at = w
	}
	if got := e.Next(at); !got.IsZero() && !got.After(to) {
		t.Fatalf("%v: Next(%v) = %v; want nothing until %v", e, at, got, to)
	}
	if n, last := e.Count(from, to); n != int64(len(want)) || n > 0 && !last.Equal(at) || n == 0 && !last.IsZero() {
		t.Fatalf("%v: Count(%v, %v) = %d, %v; want %d, %v", e, from, to, n, last, len(want), at)
	}
}

func TestDaysAgainstBruteForce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		m := randomCalendar(r)
		year := []int{1899, 1968, 2026, 2031, 2098, 2399}[r.IntN(6)]
		from := time.Date(year, 1, 1+r.IntN(365), 0, 0, 0, 0, time.FixedZone("", 900*(r.IntN(97)-48)))
		to := from.AddDate(3, 0, 0)
		var want []time.Time
		for day := from.AddDate(0, 0, 1); !day.After(to); day = day.AddDate(0, 0, 1) {
			if m.day(day) {
				want = append(want, day)
			}
		}
		wantFirings(t, parse(t, m.text), from, to, want)
	}
}

func TestClockChangesAgainstBruteForce(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct{ zone, change string }{
		{"America/New_York", "2027-03-14T07:00:00Z"},
		{"America/New_York", "2027-11-07T06:00:00Z"},
		{"America/New_York", "2100-03-14T07:00:00Z"}, // past the zone's table
		{"America/New_York", "2100-11-07T06:00:00Z"},
		{"Europe/Berlin", "2096-12-31T00:00:00Z"}, // no change: the 366th day, past the table
		{"America/Santiago", "2025-04-06T03:00:00Z"},
		{"America/Havana", "2024-11-03T05:00:00Z"},
		{"Australia/Lord_Howe", "2025-04-05T15:00:00Z"}, // half an hour
		{"Australia/Lord_Howe", "2025-10-04T15:30:00Z"},
		{"Antarctica/Troll", "2025-03-30T01:00:00Z"},  // two hours
		{"Pacific/Apia", "2011-12-30T10:00:00Z"},      // a day skipped
		{"Pacific/Kwajalein", "1969-09-30T13:00:00Z"}, // 23 hours repeated
	} {
		change := instant(t, c.change).In(zone(t, c.zone))
		for range 50 {
			m, weekday := randomClock(r), time.Weekday(r.IntN(7))
			m.day = func(time.Time) bool { return true }
			text := m.text + " * * *"
			if r.IntN(3) == 0 {
				weekday = (change.Weekday() + 6 + weekday%2) % 7
				m.day = func(t time.Time) bool { return t.Weekday() == weekday }
				text = m.text + " * * " + weekday.String()
			}
			reach := []time.Duration{2 * time.Second, 2 * time.Hour, 30 * time.Hour}
			from := change.Add(time.Duration((r.Float64()*1.6 - 1) * float64(reach[r.IntN(3)])))
			to := change.Add(time.Duration(r.Float64() * float64(reach[r.IntN(3)])))
			wantFirings(t, parse(t, text), from, to, m.firings(from, to))
		}
	}
}

// Over years, Next leaps across many clock changes while Count walks them.
func TestCountAgreesWithNextOverYears(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, name := range []string{"America/Santiago", "Africa/Cairo", "Africa/Casablanca"} {
		loc := zone(t, name)
		for range 40 {
			text := strings.Replace(randomCalendar(r).text, "0 0 ", []string{"0 0 ", "30 0 ", "0 */12 "}[r.IntN(3)], 1)
			e := parse(t, text)
			from := time.Date(2020+r.IntN(30), 1, 1, 0, 0, 0, 0, loc)
			to := from.AddDate(4, 0, 0)
			var want []time.Time
			for at := e.Next(from); !at.IsZero() && !at.After(to); at = e.Next(at) {
				want = append(want, at)
			}
			wantFirings(t, e, from, to, want)
		}
	}
}
