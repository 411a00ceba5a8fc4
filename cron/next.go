package cron

import "time"

// Next returns the first firing strictly after t, or the zero time if there is
// none. The expression is read in its own zone if it has one and otherwise in
// t's location; the result is always in t's location. Next does not allocate.
func (e *Expr) Next(t time.Time) time.Time {
	var next int64
	switch now, loc := t.Unix(), e.location(t); {
	case loc == time.UTC:
		next = e.nextWall(now + 1)
	case e.followsRealTime():
		next = e.nextInRealTime(now, loc)
	default:
		next = e.nextOnFirstPass(now, loc)
	}
	if next == never {
		return time.Time{}
	}
	return time.Unix(next, 0).In(t.Location())
}

func (e *Expr) location(t time.Time) *time.Location {
	if e.zone != nil {
		return e.zone
	}
	return t.Location()
}

func (e *Expr) followsRealTime() bool { return e.hours == allHours }

// nextInRealTime finds the first instant after now at which the clock shows a
// matching time.
func (e *Expr) nextInRealTime(now int64, loc *time.Location) int64 {
	for from := now + 1; ; {
		p := periodAt(from, loc)
		wall := e.nextWall(from + p.offset)
		switch {
		case wall != never && wall-p.offset < p.end:
			return wall - p.offset
		case wall == never && p.end > now+maxShift: // no clock change can bring one back
			return never
		}
		from = p.end
	}
}

// nextOnFirstPass finds the next matching time that the clock has not shown
// yet, and then the instant at which the clock first reaches or passes it.
func (e *Expr) nextOnFirstPass(now int64, loc *time.Location) int64 {
	shown, p := highWater(now, loc)
	wall := e.nextWall(shown + 1)
	if wall == never {
		return never
	}
	from := now
	for wall-p.offset >= p.end {
		from = max(p.end, wall-maxShift)
		p = periodAt(from, loc)
	}
	return max(wall-p.offset, from)
}

// maxShift is more than any zone's offset, and than any change of one.
const maxShift = 26 * 60 * 60

// A period is the time until just before end, in which a zone keeps one offset.
// The next period may have the same offset.
type period struct{ end, offset int64 }

func periodAt(instant int64, loc *time.Location) period {
	t := time.Unix(instant, 0).In(loc)
	_, offset := t.Zone()
	// Past a zone's table of changes, ZoneBounds can give too early a start, so
	// that is not used. It also takes every year to have 365 days.
	switch _, end := t.ZoneBounds(); {
	case end.IsZero():
		return period{never, int64(offset)}
	case end.Unix() <= instant:
		return period{end.Unix() + secondsPerDay, int64(offset)}
	default:
		return period{end.Unix(), int64(offset)}
	}
}

// highWater returns the latest wall time shown up to now, which is ahead of the
// clock while the clock repeats itself. It also returns now's period.
func highWater(now int64, loc *time.Location) (wall int64, p period) {
	wall = -never
	for p = periodAt(now-maxShift, loc); p.end <= now; p = periodAt(p.end, loc) {
		wall = max(wall, p.end-1+p.offset)
	}
	return max(wall, now+p.offset), p
}
