package policy

import (
	"time"

	"github.com/belfry/belfry/internal/store"
)

// Job is a row, decoded.
//
// A healthy job needs no State: Due is the time that it waits for or, while it
// has an Owner, the time that it runs. Once a due time needs more than one
// clean attempt it moves to State.Current, and Due is free to go on.
type Job struct {
	store.Row
	Plan *Plan
	St   State
	gone bool // to be deleted
	// redefined is set when Spec or Args differ from the stored row's.
	redefined bool
}

// State is what a row remembers besides its definition.
type State struct {
	Current   Occurrence `json:"current,omitzero"`
	Manual    int64      `json:"manual,omitempty"`    // when a run was asked for that has not begun
	Interrupt string     `json:"interrupt,omitempty"` // why the owner must end its attempt
	Cancelled bool       `json:"cancelled,omitempty"` // only waits for its run to return
	Retired   int64      `json:"retired,omitempty"`   // when its source dropped it
	Done      bool       `json:"done,omitempty"`      // a declared one-off that has ended
	Ran       int64      `json:"ran,omitempty"`       // the latest time that it ended for
	CatchUp   int64      `json:"catch_up,omitempty"`  // due times up to here all run, however late
	DayOff    bool       `json:"day_off,omitempty"`   // Due was moved past a day off
	Ask       *Last      `json:"ask,omitempty"`       // the trigger must be asked, with this
	Fan       *Fan       `json:"fan,omitempty"`
	Part      *Part      `json:"part,omitempty"`
	Declared  *Def       `json:"declared,omitempty"` // what the source said, if the job differs from it
	// Versions names those of its source that have a homebound job, if some live ones do not.
	Versions string `json:"versions,omitempty"`

	Problem  string `json:"problem,omitempty"`  // as its source reports
	Stuck    string `json:"stuck,omitempty"`    // why the last node to try could not run it
	Hold     int64  `json:"hold,omitempty"`     // when to try again
	Failing  int    `json:"failing,omitempty"`  // due times in a row that failed
	Overruns int    `json:"overruns,omitempty"` // runs in a row that cost a due time
	Trace    string `json:"trace,omitempty"`
}

// Occurrence is one due time on its way to an end.
type Occurrence struct {
	Born   int64  `json:"born"`
	Due    int64  `json:"due"`
	Task   string `json:"task"`
	Manual bool   `json:"manual,omitempty"`
	Asking bool   `json:"asking,omitempty"` // not a run: a node is asking the trigger
	// Leads is set while the job's next due time depends on how this one ends.
	Leads bool `json:"leads,omitempty"`
	// Forced is set when it goes on although the job is paused.
	Forced bool `json:"forced,omitempty"`
	// Replaced is set when the job has been put anew, so no attempt follows.
	Replaced bool `json:"replaced,omitempty"`

	Attempts int   `json:"attempts,omitempty"` // that have ended, for any reason
	Failures int   `json:"failures,omitempty"`
	Crashes  int   `json:"crashes,omitempty"`
	RetryAt  int64 `json:"retry_at,omitempty"`
	Yields   bool  `json:"yields,omitempty"` // to the next due time, if that comes first
}

// Last is what a trigger is told.
type Last struct {
	Due     int64  `json:"due,omitempty"`
	Started int64  `json:"started,omitempty"`
	Ended   int64  `json:"ended,omitempty"`
	Error   string `json:"error,omitempty"`
}

// Def returns the job as its owner would write it.
func (j *Job) Def() Def {
	d := Def{Spec: j.Plan.Spec, Args: j.Args}
	if d.Schedule == storedOnce {
		d.Schedule = "@at " + Time(j.Due, j.Plan.Loc).Format(time.RFC3339Nano)
	}
	return d
}

// Hidden reports whether users take the job to be gone.
func (j *Job) Hidden() bool { return j.gone || j.St.Cancelled || j.St.Retired != 0 }

// Running returns the occurrence that a claimed row runs.
func (j *Job) Running() Occurrence {
	if j.St.Current.Due != 0 {
		return j.St.Current
	}
	return Occurrence{Born: j.Born, Due: j.Due, Task: j.Plan.Task, Leads: !j.Plan.onGrid()}
}

// detach moves the time being run from Due to State.Current.
func (j *Job) detach() *Occurrence {
	if j.St.Current.Due == 0 {
		if j.St.Current = j.Running(); !j.St.Current.Leads {
			j.Due = j.Plan.after(j.Due, j.Due)
		}
	}
	return &j.St.Current
}

// Busy reports whether a run is under way that the next one must wait for.
func (j *Job) Busy() bool {
	fan := j.St.Fan
	return j.Owner != 0 || fan != nil && (!fan.Loose || !j.Plan.loose())
}

// Waiting reports whether an occurrence waits for another attempt.
func (j *Job) Waiting() bool { return j.St.Current.Due != 0 && !j.Busy() }

// attempted reports whether the row has started an attempt that it is not done with.
func (j *Job) attempted() bool {
	return j.Owner != 0 && !j.St.Current.Asking || j.St.Current.Attempts > 0
}

// begun is attempted, or has made parts.
func (j *Job) begun() bool { return j.St.Fan != nil || j.attempted() }

// started reports whether the job is a one-off whose own time has begun, rather
// than one that only waits for a run of its former self.
func (j *Job) started() bool {
	return j.Plan.When.Kind == Once && j.begun() && j.inHand().Leads
}

// inHand returns the occurrence that the row runs or retries, or the zero one.
func (j *Job) inHand() Occurrence {
	if j.Owner != 0 {
		return j.Running()
	}
	return j.St.Current
}

// held reports whether a pause keeps the current occurrence from its next attempt.
func (j *Job) held() bool { return j.Plan.Paused && !j.St.Current.Forced }

// NextDue returns the next time on the schedule that has not begun, paused or not.
func (j *Job) NextDue() int64 {
	switch {
	case j.St.Done || j.St.Current.Leads:
		return Never
	case j.Owner != 0 && j.St.Current.Due == 0:
		return j.Plan.after(j.Due, j.Due)
	}
	return j.Due
}

// nextTurn returns when the next occurrence, scheduled or manual, wants to begin.
func (j *Job) nextTurn() int64 {
	t := Never
	if !j.Plan.Paused {
		t = j.NextDue()
	}
	if j.St.Manual != 0 {
		t = min(t, j.St.Manual)
	}
	return t
}
