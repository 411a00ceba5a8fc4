package policy

import (
	"sort"
	"time"

	"github.com/belfry/belfry/calendar"
)

// onGrid reports whether due times are known in advance, whatever runs do.
func (p *Plan) onGrid() bool { return p.When.Kind == Cron || p.When.Kind == Every }

// within returns t, or Never if t is past the job's end.
func (p *Plan) within(t int64) int64 {
	if p.End != 0 && t > p.End {
		return Never
	}
	return t
}

// after returns the first time after t on the grid that due is on.
func (p *Plan) after(due, t int64) int64 {
	switch {
	case due > t || t == Never:
		return due
	case p.When.Kind == Every:
		period := int64(p.When.Period)
		return p.within(plus(due+(t-due)/period*period, p.When.Period))
	case p.When.Kind == Cron:
		if next := p.When.Expr.Next(time.Unix(0, t).In(p.Loc)); !next.IsZero() {
			return p.within(Nanos(next))
		}
	}
	return Never
}

// count returns how many due times lie from due, which is one, to until, and the last.
func (p *Plan) count(due, until int64) (n, last int64) {
	if p.End != 0 {
		until = min(until, p.End)
	}
	switch {
	case due > until:
		return 0, 0
	case p.after(due, due) > until:
		return 1, due
	case p.When.Kind == Every:
		n = (until - due) / int64(p.When.Period)
		return n + 1, due + n*int64(p.When.Period)
	}
	n, t := p.When.Expr.Count(time.Unix(0, due).In(p.Loc), time.Unix(0, until).In(p.Loc))
	return n + 1, t.UnixNano()
}

// nthLast returns the n-th last of the due times from due to last.
func (p *Plan) nthLast(due, last, n int64) int64 {
	steps := int((last - due) / int64(minPeriod))
	i := sort.Search(steps, func(i int) bool {
		left, _ := p.count(p.after(due, due+int64(i)*int64(minPeriod)), last)
		return left <= n
	})
	return p.after(due, due+int64(i)*int64(minPeriod))
}

// first returns the first due time of a job that is new, or whose schedule was
// just edited. A trigger's is not known until it has been asked.
func (d Draft) first(now int64, edited bool) int64 {
	p := d.Plan
	from := max(now, p.Start)
	if !edited {
		from = max(from, plus(now, p.InitialDelay))
	}
	switch p.When.Kind {
	case Once:
		at := d.At
		if at == 0 {
			at = plus(now, d.Wait)
		}
		if from > now {
			at = max(at, from)
		}
		return p.within(at)
	case Cron:
		return p.after(0, max(now, from-1))
	case Every, Delay:
		switch {
		case p.When.Kind == Every && p.Start != 0 && edited:
			return p.within(p.after(p.Start, now))
		case p.When.Kind == Every && p.Start != 0:
			return p.within(p.after(p.Start, from-1))
		case edited && from == now:
			return p.within(plus(now, p.When.Period))
		}
		return p.within(from)
	}
	return Never
}

// CheckFires refuses a schedule that has no time left.
func (d Draft) CheckFires(now int64) error {
	switch p := d.Plan; {
	case p.When.Kind == Manual || p.When.Kind == Trigger || d.first(now, false) != Never:
		return nil
	case p.End != 0:
		return Invalid("end", "the job would never run: no time on its schedule is left before its end")
	}
	return Invalid("schedule", "never fires: no date from now on matches it")
}

// day returns the first instants of t's day and of the next one.
func (p *Plan) day(t int64) (start, end int64) {
	y, m, d := time.Unix(0, t).In(p.Loc).Date()
	midnight := time.Date(y, m, d, 0, 0, 0, 0, wall)
	return Nanos(InZone(midnight, p.Loc)), Nanos(InZone(midnight.AddDate(0, 0, 1), p.Loc))
}

// dayOff returns why days rules out t, or "" if it does not.
func (p *Plan) dayOff(days *calendar.Days, t int64) string {
	if days == nil {
		return ""
	}
	if ok, reason := days.Works(time.Unix(0, t).In(p.Loc)); !ok {
		return reason
	}
	return ""
}

// afterDay returns the first due time on a later day than due's.
func (p *Plan) afterDay(due int64) int64 {
	_, end := p.day(due)
	if p.When.Kind == Delay {
		return p.within(end)
	}
	return p.after(due, end-1)
}

// working returns the first due time, from due on, that falls on a working day.
func (p *Plan) working(days *calendar.Days, due int64) int64 {
	const maxDaysOff = 4000
	for i := 0; due != Never && p.dayOff(days, due) != ""; i++ {
		due = p.afterDay(due)
		if i == maxDaysOff {
			return Never
		}
	}
	return due
}

// Upcoming lists up to n due times from due on, taking runs to be instant.
func (p *Plan) Upcoming(days *calendar.Days, due int64, n int) []time.Time {
	var times []time.Time
	for len(times) < n {
		if due = p.working(days, due); due == Never {
			break
		}
		times = append(times, Time(due, p.Loc))
		if p.When.Kind == Delay {
			due = p.within(plus(due, p.When.Period))
		} else {
			due = p.after(due, due)
		}
	}
	return times
}

// Preview lists the first n due times that d would have if it were put now.
func (d Draft) Preview(days *calendar.Days, now int64, n int) []time.Time {
	return d.Plan.Upcoming(days, d.first(now, false), n)
}
