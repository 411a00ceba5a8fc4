package policy

import (
	"fmt"

	"github.com/belfry/belfry/internal/store"
)

// New makes the row of a job that does not exist yet.
func (s *Step) New(id string, d Draft, st State) store.Row {
	j := Job{Row: store.Row{ID: id, Born: s.Version, Version: s.Version, Args: d.Args}, Plan: d.Plan, St: st}
	s.schedule(&j, d, false)
	j.seal(s.Now)
	return j.Row
}

// schedule starts j on d's schedule.
func (s *Step) schedule(j *Job, d Draft, edited bool) {
	st := &j.St
	j.Due, st.Done, st.CatchUp, st.DayOff, st.Ask, st.Overruns = d.first(s.Now, edited), false, 0, false, nil, 0
	if p := d.Plan; p.When.Kind == Trigger {
		st.Ask = &Last{}
		if !edited && p.InitialDelay > 0 {
			st.CatchUp = plus(s.Now, p.InitialDelay)
		}
	}
}

// Put replaces a job.
func (s *Step) Put(f *Family, d Draft, trace string) error {
	once := f.Plan.When.Kind == Once
	switch {
	case f.Plan.Source != "" && !f.Hidden():
		return f.errDeclared()
	case d.At != 0 && f.begun() && f.Running().Due == d.At:
		return ErrDone
	case f.Hidden() || once && f.begun():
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
	f.Born, f.Plan, f.Args, f.redefined, f.gone = s.Version, d.Plan, d.Args, true, false
	s.schedule(&f.Job, d, false)
}

// Edit changes a job on an operator's word.
func (s *Step) Edit(f *Family, d Draft) error {
	if f.Plan.When.Kind == Once && f.begun() && !f.St.Current.Replaced {
		return ErrStarted
	}
	s.amend(f, d)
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
	moved := p.Schedule != was.Schedule || p.Start != was.Start || p.End != was.End ||
		p.Zone != was.Zone && p.When.Kind != Every && p.When.Kind != Delay ||
		p.Schedule == storedOnce && (d.At != j.Due || p.InitialDelay != was.InitialDelay)
	if j.Owner != 0 {
		j.detach()
	}
	if moved || was.Paused && !p.Paused {
		s.passOverdue(j, "the job was edited before it ran")
	}
	j.Plan, j.Args, j.redefined = p, d.Args, true
	j.St.Hold, j.St.Stuck = 0, ""
	switch {
	case moved:
		if j.Waiting() && was.When.Kind == Once {
			j.St.Current.Replaced, j.St.Current.Leads = true, false
			s.abandon(j, Result{State: Skipped, Reason: "the job was given a new time"})
		}
		j.St.Current.Leads = false
		s.schedule(j, d, was.When.Kind != Once)
	case p.Calendar != was.Calendar:
		s.Reconsider(j)
	}
	for i := range f.Parts {
		if part := &f.Parts[i]; !part.St.Current.Replaced && !part.gone {
			part.Plan, part.Args, part.Due, part.redefined = p, d.Args, j.NextDue(), true
		}
	}
}

// passOverdue accounts for the times that an edit leaves behind.
func (s *Step) passOverdue(j *Job, why string) {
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
	switch j.St.DayOff = false; {
	case j.Due <= s.Now:
	case p.When.Kind == Cron:
		j.Due = p.after(0, s.Now)
	case p.When.Kind == Every && j.Due != Never:
		j.Due -= (j.Due - s.Now - 1) / int64(p.When.Period) * int64(p.When.Period)
	case p.When.Kind == Delay:
		j.Due = min(j.Due, p.within(plus(s.Now, p.When.Period)))
	}
}

// SetPaused pauses or resumes a job, whatever state it is in.
func (s *Step) SetPaused(f *Family, plans *Plans, paused bool) error {
	def := f.Def()
	def.Paused = paused
	d, err := plans.Draft(&def)
	if err == nil {
		s.amend(f, d)
	}
	return err
}

// RunNow asks for a run as soon as none is under way. A one-off is brought forward.
func (s *Step) RunNow(f *Family) error {
	once := f.Plan.When.Kind == Once
	switch cur := &f.St.Current; {
	case once && f.Busy() && !cur.Replaced:
		return fmt.Errorf("it is running now: %w", ErrStarted)
	case once && f.Waiting() && !f.Plan.Paused:
		cur.RetryAt = s.Now
	case f.St.Manual == 0:
		f.St.Manual = s.Now
		if once && f.Due < s.Now && !f.St.Done && !f.Plan.Paused {
			f.St.Manual = 0 // it is due already
		}
	}
	f.St.Hold = 0
	return nil
}

// Stop interrupts what a job is running, and drops its retries.
func (s *Step) Stop(f *Family) {
	f.St.Manual = 0
	s.interrupt(f, "stopped")
}

// Cancel ends a job, and reports whether an attempt had started.
func (s *Step) Cancel(f *Family) (begun bool, err error) {
	if f.Plan.Source != "" {
		return false, f.errDeclared()
	}
	begun = f.begun()
	if !f.Busy() {
		s.passOverdue(&f.Job, "the job was cancelled before it ran")
	}
	f.St.Cancelled = true
	s.interrupt(f, "cancelled")
	f.gone = f.Owner == 0 && f.St.Fan == nil
	return begun, nil
}

func (s *Step) interrupt(f *Family, why string) {
	for j := range f.all {
		if j.Owner != 0 {
			j.St.Interrupt = why
		}
	}
	s.dropWaiting(f, Interrupted, why)
}

// dropWaiting ends every occurrence of f that waits for an attempt.
func (s *Step) dropWaiting(f *Family, state, why string) {
	r := Result{Kind: Dropped, State: state, Reason: why}
	for j := range f.all {
		if j.Waiting() {
			if s.abandon(j, r); j.St.Part != nil {
				s.partEnded(&f.Job, j, &r)
			}
		}
	}
}

// all yields the job and then its parts.
func (f *Family) all(yield func(*Job) bool) {
	for i, ok := 0, yield(&f.Job); ok && i < len(f.Parts); i++ {
		ok = yield(&f.Parts[i])
	}
}
