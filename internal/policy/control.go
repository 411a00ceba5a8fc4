package policy

import (
	"fmt"
)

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
	case f.started() && f.Busy():
		return fmt.Errorf("it is running now: %w", ErrStarted)
	case once && cur.Leads:
		cur.RetryAt, cur.Forced = s.Now, f.Plan.Paused
	case once && f.Due <= s.Now && !f.St.Done && !f.Plan.Paused: // it is due already
	case f.St.Manual == 0:
		for j := range f.all { // the retries of parts yield to it, as the job's own would
			j.St.Manual = s.Now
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
	// Parts that only wait for a worker have done nothing.
	fan := f.St.Fan
	begun = fan != nil && !fan.Loose && fan.Ended != 0
	s.passOverdue(&f.Job, "the job was cancelled before it ran")
	for j := range f.all {
		begun = begun || j.attempted()
		j.Due, j.St.Cancelled = Never, true
	}
	s.interrupt(f, "cancelled")
	f.gone = f.Owner == 0 && f.St.Fan == nil
	return begun, nil
}

// interrupt tells the owners of f's runs to end them, and drops those that wait.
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
			s.abandon(j, r)
			if j.St.Part != nil {
				s.partEnded(&f.Job, j, &r)
			}
		}
	}
}
