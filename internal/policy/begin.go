package policy

import (
	"fmt"
	"time"

	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/duration"
)

const (
	misfireAfter = time.Minute     // later than this, the misfire rule applies
	maxCatchUp   = 100             // due times that misfire: all makes up
	stuckFor     = 2 * time.Second // before a row that a node could not run is tried again
	// maxSideBySide bounds the due times that overlap: allow has open at once.
	maxSideBySide = 1000
)

// Action is what a node must do about a row that has come due.
type Action uint8

// The actions.
const (
	Rest    Action = iota // nothing: the row is saved
	Attempt               // run it: the row is claimed
	Drop                  // report the Result returned: the row is claimed
	Spread                // call Step.Spread
	Replace               // call Step.Displace
)

// Begin decides what a row that has come due does.
func (s *Step) Begin(j *Job) (Action, Result) {
	if part := j.St.Part; part != nil {
		// Ending a part changes its job too, which only Finish has locked.
		s.claim(j)
		if r, ends := s.cutShort(j); ends {
			return Drop, r
		}
		return Attempt, Result{}
	}
	if j.Busy() {
		return Replace, Result{}
	}
	// Most rows are simply on time, and their claim writes nothing else.
	due, plain := j.Due, j.State == ""
	switch {
	case !s.choose(j):
		s.Save(j)
		return Rest, Result{}
	case j.Plan.fansOut() && !j.St.Current.Asking:
		return Spread, Result{}
	case plain && j.Due == due && j.St == State{}:
		s.claim(j)
	default:
		j.Owner, j.Started = s.Node.ID, s.Now
		s.Save(j)
	}
	return Attempt, Result{}
}

// claim makes this node the owner of j, with the cheapest write there is.
func (s *Step) claim(j *Job) {
	j.Owner, j.Started, j.Version = s.Node.ID, s.Now, s.Version
	s.Claim = append(s.Claim, j.Row)
}

// choose settles which occurrence runs now, and reports whether one does.
func (s *Step) choose(j *Job) bool {
	p, st := j.Plan, &j.St
	st.Hold, st.Stuck = 0, ""
	var days *calendar.Days
	if p.err != nil {
		return s.stick(j, fmt.Sprintf("node %s cannot read it: %v", s.Node.Name, p.err))
	} else if p.Calendar != "" {
		if days = s.Calendars[p.Calendar]; days == nil {
			return s.stick(j, missingCalendar(p.Calendar))
		}
	}
	if last := st.Ask; last != nil && p.When.Kind != Trigger {
		st.Ask = nil
		j.follow(*last) // for a node that could not read the schedule
	}
	if st.Current.Due != 0 {
		r, ends := s.cutShort(j)
		if !ends {
			return true
		}
		s.abandon(j, r)
	}
	if j.Hidden() {
		return false
	}
	if st.Manual != 0 && st.Manual == j.nextTurn() {
		// It is born now, so that two requests at one instant still have two keys.
		st.Current = Occurrence{Born: s.Version, Due: st.Manual, Task: p.Task, Manual: true, Forced: p.Paused, Leads: p.When.Kind == Once}
		st.Manual = 0
		return true
	}
	if p.Paused {
		return false
	}
	if st.Ask != nil {
		st.Current = Occurrence{Born: j.Born, Due: s.Now, Task: p.Task, Asking: true, Leads: true}
		return true
	}
	if j.NextDue() > s.Now {
		return false
	}
	if p.When.Kind != Once {
		s.skipDaysOff(j, days)
		s.misfire(j, days)
		if j.Due > s.Now {
			return false
		}
	}
	if st.Fan != nil && st.Fan.Open >= maxSideBySide {
		s.pass(j, s.Now, Skipped, fmt.Sprintf("%d earlier runs were still open", st.Fan.Open))
		return false
	}
	if r, expired := s.expiry(p, j.Due); expired {
		j.detach()
		s.abandon(j, r)
		return false
	}
	return true
}

// stick sets j aside for a moment, with why as its problem. It returns false, for choose.
func (s *Step) stick(j *Job, why string) bool {
	j.St.Stuck, j.St.Hold = why, plus(s.Now, stuckFor)
	return false
}

// cutShort reports whether the current occurrence ends without its next attempt.
func (s *Step) cutShort(j *Job) (Result, bool) {
	cur, part := &j.St.Current, j.St.Part
	switch {
	case part != nil && part.Hook:
		return Result{}, false
	case part != nil && part.Only != "" && part.Only != s.Node.Name:
		return Result{Kind: Dropped, State: Missed, Reason: fmt.Sprintf("node %s left or was drained", part.Only)}, true
	case (cur.Yields || j.held()) && j.nextTurn() <= s.Now:
		return Result{Kind: Dropped, State: Skipped, Reason: Superseded}, true
	}
	return s.expiry(j.Plan, cur.Due)
}

// expiry reports whether due is too long ago to start.
func (s *Step) expiry(p *Plan, due int64) (Result, bool) {
	late := time.Duration(s.Now - due)
	if p.Expire == 0 || late <= p.Expire {
		return Result{}, false
	}
	reason := fmt.Sprintf("it was %s late, and expires after %s", duration.Format(late.Round(time.Millisecond)), duration.Format(p.Expire))
	return Result{Kind: Dropped, State: Expired, Reason: reason}, true
}

// skipDaysOff passes over each whole day off that is due.
func (s *Step) skipDaysOff(j *Job, days *calendar.Days) {
	j.St.DayOff = false
	for p := j.Plan; j.Due <= s.Now; {
		why := p.dayOff(days, j.Due)
		if why == "" {
			return
		}
		_, end := p.day(j.Due)
		s.pass(j, end-1, Skipped, fmt.Sprintf("calendar %s: %s", p.Calendar, why))
		if p.When.Kind == Delay {
			j.Due = p.within(max(j.Due, end))
		}
		j.St.DayOff = end > s.Now
	}
}

// misfire passes over the due times that a late job will not make up.
func (s *Step) misfire(j *Job, days *calendar.Days) {
	p := j.Plan
	if j.Due > s.Now || j.Due <= j.St.CatchUp {
		return
	}
	j.St.CatchUp = 0
	late := time.Duration(s.Now - j.Due)
	reason := func() string { return "it was " + duration.Format(late.Round(time.Millisecond)) + " late" }
	if late > misfireAfter && p.Misfire == "skip" {
		s.pass(j, s.Now, Missed, reason()+", and misfire is skip")
		return
	}
	n, last := p.count(j.Due, s.Now)
	if late > misfireAfter && p.Misfire == "all" {
		j.St.CatchUp = last
		if n > maxCatchUp {
			s.pass(j, p.nthLast(j.Due, last, maxCatchUp)-1, Missed, fmt.Sprintf("%s, and only the last %d are made up", reason(), maxCatchUp))
			s.skipDaysOff(j, days)
		}
		return
	}
	for n > 1 && p.dayOff(days, last) != "" {
		start, _ := p.day(last)
		n, last = p.count(j.Due, start-1)
	}
	if n > 1 {
		s.pass(j, last-1, Missed, reason()+", and ran once for all")
	}
}
