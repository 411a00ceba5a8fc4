package cron

import "time"

// Count returns how many firings are later than after and no later than until,
// and the last of them, or the zero time if there are none. They are the
// firings that repeated calls of [Expr.Next] would give, starting from after,
// but the work grows with the number of days, not of firings.
func (e *Expr) Count(after, until time.Time) (n int64, last time.Time) {
	loc := e.location(after)
	from, end := after.Unix()+1, until.Unix()+1
	shown, _ := highWater(after.Unix(), loc)
	var latest int64
	for from < end {
		p := periodAt(from, loc)
		to := min(p.end, end)
		lo, hi := from+p.offset, to+p.offset
		if !e.followsRealTime() {
			if shown+1 < lo && e.nextWall(shown+1) <= lo {
				n, latest = n+1, from // a gap and the instant after it fire as one
				lo++
			}
			lo, shown = max(lo, shown+1), max(hi-1, shown)
		}
		if k, wall := e.countWalls(lo, hi); k > 0 {
			n, latest = n+k, wall-p.offset
		}
		from = to
	}
	if n == 0 {
		return 0, time.Time{}
	}
	return n, time.Unix(latest, 0).In(after.Location())
}

// countWalls counts the matching wall times from lo to just before hi, and
// finds the last.
func (e *Expr) countWalls(lo, hi int64) (n, last int64) {
	firstDay, _ := splitWall(lo)
	endDay, _ := splitWall(hi)
	var lastIndex int
	for day := e.nextDay(firstDay); day <= endDay; day = e.nextDay(day + 1) {
		midnight := day * secondsPerDay
		i := e.clocksBefore(int(max(lo-midnight, 0)))
		j := e.clocksBefore(int(min(hi-midnight, secondsPerDay)))
		if i < j {
			n, last, lastIndex = n+int64(j-i), midnight, j-1
		}
	}
	return n, last + int64(e.clockAt(lastIndex))
}

// clocksBefore counts a day's matching clocks that are earlier than clock.
func (e *Expr) clocksBefore(clock int) int {
	h, m, s := splitClock(clock)
	n := e.hours.below(h) * e.minutes.len() * e.seconds.len()
	if e.hours.has(h) {
		n += e.minutes.below(m) * e.seconds.len()
		if e.minutes.has(m) {
			n += e.seconds.below(s)
		}
	}
	return n
}

// clockAt returns the matching clock that has i others before it.
func (e *Expr) clockAt(i int) int {
	perMinute, perHour := e.seconds.len(), e.seconds.len()*e.minutes.len()
	return joinClock(e.hours.at(i/perHour), e.minutes.at(i%perHour/perMinute), e.seconds.at(i%perMinute))
}
