package cron

// days is the two day fields, which together pick days out of a month.
// Weekdays count from Sunday as 0, whatever the dialect.
type days struct {
	dates    set
	weekdays set

	nearest        uint32 // nW, as bit n
	fromEnd        uint32 // L-n, as bit n
	nearestFromEnd uint32 // L-nW, as bit n

	nth    [5]uint8 // n#k, as bit n of nth[k-1]
	last   uint8    // nL, as bit n
	either bool     // one field matching is enough
}

// simplify drops what has no effect, so that a field which allows every day
// has one form only.
func (d *days) simplify() {
	if d.either && (d.dates == allDates || d.weekdays == allWeekdays) {
		d.dates, d.weekdays, d.either = allDates, allWeekdays, false
	}
	if d.dates == allDates {
		d.nearest, d.fromEnd, d.nearestFromEnd = 0, 0, 0
	}
	if d.weekdays == allWeekdays {
		d.nth, d.last = [5]uint8{}, 0
	}
}

// weekly reports whether the weekday alone decides.
func (d *days) weekly() bool { return d.dates == allDates && !d.countsWeeks() }

// countsWeeks reports whether the weekday field has a # or an L.
func (d *days) countsWeeks() bool { return d.last != 0 || d.nth != [5]uint8{} }

// A month is all that the day fields need to know of one.
type month struct {
	length int
	starts int // the weekday of the 1st
}

// in returns the dates picked in m.
func (d *days) in(m month) set {
	if d.either {
		return (d.byDate(m) | d.byWeekday(m)) & between(1, m.length)
	}
	return d.byDate(m) & d.byWeekday(m) & between(1, m.length)
}

func (d *days) byDate(m month) set {
	picked := d.dates | m.countBack(d.fromEnd)
	for date := range (set(d.nearest)&between(1, m.length) | m.countBack(d.nearestFromEnd)).all {
		picked |= 1 << m.nearestWeekday(date)
	}
	return picked
}

func (d *days) byWeekday(m month) (picked set) {
	for week, nth := range d.nth {
		picked |= weekFrom(m.starts, d.weekdays|set(nth)) << (1 + 7*week)
	}
	lastWeek := m.length - 6
	return picked | weekFrom(m.weekday(lastWeek), set(d.last))<<lastWeek
}

// weekFrom turns weekdays into the number of days from start to each.
func weekFrom(start int, weekdays set) set {
	return (weekdays | weekdays<<7) >> uint(start) & allWeekdays
}

func (m month) weekday(date int) int { return (m.starts + date - 1) % 7 }

// countBack turns distances from the last day into dates.
func (m month) countBack(distances uint32) (dates set) {
	for n := range (set(distances) & between(0, m.length-1)).all {
		dates |= 1 << (m.length - n)
	}
	return dates
}

// nearestWeekday moves a date off the weekend without leaving the month.
func (m month) nearestWeekday(date int) int {
	const sunday, saturday = 0, 6
	switch weekday := m.weekday(date); {
	case weekday == saturday && date == 1:
		return 3
	case weekday == saturday:
		return date - 1
	case weekday == sunday && date == m.length:
		return date - 2
	case weekday == sunday:
		return date + 1
	}
	return date
}
