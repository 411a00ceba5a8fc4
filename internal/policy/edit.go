package policy

import (
	"github.com/belfry/belfry/internal/store"
)

// New makes the row of a job that does not exist yet.
func (s *Step) New(id string, d Draft, st State) store.Row {
	j := Job{ID: id, Born: s.Version, Version: s.Version, Args: d.Args, Plan: d.Plan, St: st}
	s.schedule(&j, d, false)
	j.seal(s.Now)
	return j.Row
}

// schedule starts j on d's schedule.
func (s *Step) schedule(j *Job, d Draft, edited bool) {
	st := &j.St
	j.Due = d.first(s.Now, edited)
	st.CatchUp, st.DayOff, st.Ask, st.Overruns = 0, false, nil, 0
	// A source that goes back to a time which has run must not run it again.
	st.Done = d.At != 0 && d.At <= st.Ran && d.Plan.Source != ""
	if p := d.Plan; p.When.Kind == Trigger {
		st.Ask = new(Last)
		if edited {
			st.CatchUp = s.Now
		} else if p.InitialDelay > 0 {
			st.CatchUp = plus(s.Now, p.InitialDelay)
		}
	}
}

// Put replaces a job.
func (s *Step) Put(f *Family, d Draft, trace string) error {
	switch {
	case f.Plan.Source != "" && !f.Hidden():
		return f.errDeclared()
	case d.At != 0 && f.begun() && f.inHand().Due == d.At:
		return ErrDone
	case f.Hidden() || f.started():
		s.rebirth(f, d)
	default:
		s.redefine(f, d)
	}
	f.St.Trace = trace
	return nil
}

// Add takes the id of a job that users take to be gone.
func (s *Step) Add(f *Family, d Draft, trace string) error {
	if !f.Hidden() || f.begun() {
		return ErrExists
	}
	return s.Put(f, d, trace)
}

// rebirth makes the row a new job, which waits for the old one's run to return.
func (s *Step) rebirth(f *Family, d Draft) {
	const why = "the job was put anew"
	for j := range f.all {
		switch {
		case j.Owner != 0 || j.St.Fan != nil && !j.St.Fan.Loose:
			cur := j.detach()
			cur.Replaced, cur.Leads = true, false
		case j.Waiting():
			j.St.Current.Replaced, j.St.Current.Leads = true, false
		}
	}
	s.dropWaiting(f, Skipped, why)
	f.St = State{Current: f.St.Current, Interrupt: f.St.Interrupt, Fan: f.St.Fan}
	f.Born, f.Plan, f.Args = s.Version, d.Plan, d.Args
	f.redefined, f.gone = true, false
	s.schedule(&f.Job, d, false)
}

// Edit changes a job on an operator's word.
func (s *Step) Edit(f *Family, d Draft) error {
	if f.started() {
		return ErrStarted
	}
	s.amend(f, d)
	if f.Plan.Schedule == storedOnce && f.Due == Never {
		return d.CheckFires(s.Now)
	}
	return nil
}

// amend redefines a job, and remembers what its source said.
func (s *Step) amend(f *Family, d Draft) {
	if f.Plan.Source == "" {
		s.redefine(f, d)
		return
	}
	declared := f.Declared()
	s.redefine(f, d)
	f.remember(declared)
}

// redefine gives a job a new definition. The run in flight is left to finish.
func (s *Step) redefine(f *Family, d Draft) {
	j, was, p := &f.Job, f.Plan, d.Plan
	if j.Owner != 0 {
		j.detach()
	}
	moved := j.movedBy(d)
	if moved || was.Paused && !p.Paused {
		s.passOverdue(j, "the job was edited before it ran")
	}
	j.Plan, j.Args, j.redefined = p, d.Args, true
	j.St.Hold, j.St.Stuck = 0, ""
	switch {
	case moved:
		s.reschedule(j, d, was.When.Kind)
	case p.Calendar != was.Calendar:
		s.Reconsider(j)
	}
	if p.When.Kind != Once {
		j.Due = p.within(j.Due)
	}
	for i := range f.Parts {
		if part := &f.Parts[i]; !part.St.Current.Replaced && !part.gone {
			part.Plan, part.Args, part.Due, part.redefined = p, d.Args, j.NextDue(), true
		}
	}
	if p.Paused && !was.Paused {
		for j := range f.all {
			j.St.Current.Forced = j.isHook()
		}
	}
}

// movedBy reports whether d starts the job's schedule afresh.
func (j *Job) movedBy(d Draft) bool {
	was, p := j.Plan, d.Plan
	bounded := p.Start != was.Start || p.End != was.End
	switch kind := p.When.Kind; {
	case kind != was.When.Kind:
		return true
	case p.Schedule == storedOnce:
		return d.At != j.Due || bounded || p.InitialDelay != was.InitialDelay
	case kind == Once && was.Schedule == storedOnce:
		return d.At != j.Due
	case kind == Once: // declared: only a new time makes it run again
		return p.When != was.When || bounded && !j.St.Done && !j.started()
	}
	// A new end leaves the times before it alone, unless the old end had been reached.
	return p.Schedule != was.Schedule || p.Start != was.Start || bounded && j.Due == Never && j.St.Ask == nil ||
		p.Zone != was.Zone && p.When.Period == 0
}

// reschedule starts j on d's schedule, in place of one of the kind was.
func (s *Step) reschedule(j *Job, d Draft, was Kind) {
	cur, kind := &j.St.Current, d.Plan.When.Kind
	if was == Once && cur.Leads {
		if j.begun() {
			j.St.Ran = max(j.St.Ran, cur.Due)
		}
		cur.Replaced, cur.Leads = true, false
		if j.Waiting() {
			s.abandon(j, Result{State: Skipped, Reason: "the job was given a new time"})
		}
	}
	if kind == Once && was != Once {
		j.St.Manual = 0 // it would now bring the one-off forward
	}
	// A delay counts from the end of the run in hand, whichever schedule began that.
	cur.Leads = kind == Delay && cur.Due != 0 && !cur.Asking && !cur.Replaced
	s.schedule(j, d, was != Once)
}

// passOverdue accounts for the times that an edit leaves behind.
func (s *Step) passOverdue(j *Job, why string) {
	if j.Owner != 0 {
		j.detach()
	}
	switch {
	case j.Plan.When.Kind == Once || j.NextDue() > s.Now:
	case j.Plan.Paused:
		s.pass(j, s.Now, Skipped, "the job was paused")
	case j.Busy():
		s.pass(j, s.Now, Skipped, "the previous run was still going")
	default:
		s.pass(j, s.Now, Missed, why)
	}
}

// Reconsider takes back the rest of a day that j's calendar had ruled out.
func (s *Step) Reconsider(j *Job) {
	p := j.Plan
	if !j.St.DayOff || j.Owner != 0 || p.dayOff(s.Calendars[p.Calendar], s.Now) != "" {
		return
	}
	j.St.DayOff = false
	switch {
	case j.Due <= s.Now:
	case p.When.Kind == Cron:
		j.Due = p.after(0, s.Now)
	case p.When.Kind == Every && j.Due != Never:
		j.Due -= (j.Due - s.Now - 1) / int64(p.When.Period) * int64(p.When.Period)
	case p.When.Kind == Delay:
		j.Due = min(j.Due, p.within(plus(s.Now, p.When.Period)))
	}
}
