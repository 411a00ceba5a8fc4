package policy

import (
	"fmt"
	"time"

	"github.com/belfry/belfry/calendar"
)

// calendarNotice is how long before a calendar's last known day it becomes a problem.
const calendarNotice = 30 * 24 * time.Hour

func missingCalendar(name string) string {
	return fmt.Sprintf("there is no calendar %q; the job waits until it is loaded", name)
}

// Problem says what is wrong with the job itself, or "". Days is its calendar, if that exists.
func (j *Job) Problem(days *calendar.Days, now int64) string {
	p, st := j.Plan, &j.St
	switch {
	case st.Problem != "":
		return st.Problem
	case p.err != nil:
		return "this node cannot read it: " + p.err.Error()
	case p.Calendar != "" && days == nil:
		return missingCalendar(p.Calendar)
	case st.Stuck != "":
		return st.Stuck
	case j.overruns(now):
		return "it is skipped again and again because its runs outlast its period; speed it up, or change its schedule or overlap"
	}
	if days != nil {
		for _, t := range []int64{now, plus(now, calendarNotice)} {
			if year := Time(t, p.Loc).Year(); !days.Knows(year) && p.within(t) != Never {
				return fmt.Sprintf("calendar %q has no holidays for %d; until they are loaded, only its weekdays count", p.Calendar, year)
			}
		}
	}
	return ""
}

func (j *Job) overruns(now int64) bool {
	p := j.Plan
	if !p.onGrid() || p.Paused || !p.skips() {
		return false
	}
	var n int64
	if j.Busy() {
		n, _ = p.count(j.NextDue(), now)
	}
	return int64(j.St.Overruns)+n >= overrunsToReport
}

// overrunsToReport is how many runs in a row must cost a due time before it is a problem.
const overrunsToReport = 3
