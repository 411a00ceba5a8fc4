package cron

import (
	"math"
	"time"
)

// This file knows nothing of zones. A wall time is a reading of the calendar
// and clock, written as the Unix time that it would be in UTC. It splits into a
// day, counted from 1970-01-01, and a clock, in seconds from midnight.

const (
	secondsPerDay = 24 * 60 * 60

	// never is later than any wall time or instant, with room to add to it.
	never = math.MaxInt64 / 2

	// There are 14 kinds of year, and each comes round within 40 years.
	calendarCycle = 40
)

func splitWall(wall int64) (day int64, clock int) {
	day, rest := wall/secondsPerDay, wall%secondsPerDay
	if rest < 0 {
		return day - 1, int(rest + secondsPerDay)
	}
	return day, int(rest)
}

func splitClock(clock int) (h, m, s int) { return clock / 3600, clock / 60 % 60, clock % 60 }

func joinClock(h, m, s int) int { return h*3600 + m*60 + s }

func weekdayOf(day int64) int {
	const thursday = 4 // day 0
	return int((day%7 + 7 + thursday) % 7)
}

// nextWall returns the first matching wall time at or after from, or never.
func (e *Expr) nextWall(from int64) int64 {
	today, clock := splitWall(from)
	clock, ok := e.nextClock(clock)
	day := today
	if !ok {
		day++
	}
	if day = e.nextDay(day); day == never {
		return never
	}
	if day != today {
		clock = joinClock(e.hours.first(), e.minutes.first(), e.seconds.first())
	}
	return day*secondsPerDay + int64(clock)
}

// nextClock returns the first matching clock at or after from, if the day has one left.
func (e *Expr) nextClock(from int) (int, bool) {
	h, m, s := splitClock(from)
	if e.hours.has(h) {
		if s = e.seconds.from(s); s != none && e.minutes.has(m) {
			return joinClock(h, m, s), true
		}
		if m = e.minutes.from(m + 1); m != none {
			return joinClock(h, m, e.seconds.first()), true
		}
	}
	h = e.hours.from(h + 1)
	return joinClock(h, e.minutes.first(), e.seconds.first()), h != none
}

// nextDay returns the first matching day at or after from, or never.
func (e *Expr) nextDay(from int64) int64 {
	if e.months == allMonths && e.years == nil && e.days.weekly() {
		return from + int64(weekFrom(weekdayOf(from), e.days.weekdays).first())
	}
	thisYear, thisMonth, today := time.Unix(from*secondsPerDay, 0).UTC().Date()
	firstYear, lastYear := thisYear, thisYear+calendarCycle
	if e.years != nil {
		firstYear, lastYear = max(thisYear, minYear), maxYear
	}
	for year := firstYear; year <= lastYear; year++ {
		if !e.years.has(year) {
			continue
		}
		months := e.months
		if year == thisYear {
			months &= between(int(thisMonth), 12)
		}
		for m := range months.all {
			first := time.Date(year, time.Month(m), 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
			dates := e.days.in(month{length: monthLength(year, m), starts: weekdayOf(first)})
			if first < from {
				dates &= between(today, 31)
			}
			if dates != 0 {
				return first + int64(dates.first()-1)
			}
		}
	}
	return never
}

func monthLength(year, m int) int {
	switch m {
	case 4, 6, 9, 11:
		return 30
	case 2:
		if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
			return 29
		}
		return 28
	}
	return 31
}
