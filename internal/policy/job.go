package policy

import (
	"encoding/json"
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

	Problem  string `json:"problem,omitempty"` // as its source reports
	Stuck    string `json:"stuck,omitempty"`   // why the last node to try could not run it
	Hold     int64  `json:"hold,omitempty"`    // when to try again
	Failing  int    `json:"failing,omitempty"` // due times in a row that failed
	Overruns int    `json:"overruns,omitempty"`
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

// The bits of Row.Mark.
const (
	MarkRecurring = 1 << iota
	MarkPaused
	MarkFailing
	MarkProblem
	MarkDeclared
	MarkCalendar
	MarkPart
	MarkHidden
	MarkFanned
)

// overrunsToReport is how many runs in a row must cost a due time before it is a problem.
const overrunsToReport = 3

// Decode reads a row into j. A row that this node cannot read is set aside when it comes due.
func (ps *Plans) Decode(j *Job, row *store.Row) {
	*j = Job{Row: *row, Plan: ps.stored(row.Spec)}
	if row.State != "" {
		var st State
		if err := json.Unmarshal([]byte(row.State), &st); err != nil {
			st.Problem = "its stored state was unreadable and has been reset: " + err.Error()
		}
		j.St = st
	}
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

// wake returns when an unowned row next needs a node.
func (j *Job) wake(now int64) int64 {
	cur := &j.St.Current
	switch {
	case j.Hidden():
		return Never
	case j.Busy():
		if j.Plan.Overlap == "replace" && !j.St.Fan.Replacing {
			return j.nextTurn()
		}
		return Never
	case cur.Due == 0 && j.St.Ask != nil && !j.Plan.Paused:
		return now
	case cur.Due == 0 || j.held():
		return j.nextTurn()
	case cur.Yields:
		return min(cur.RetryAt, j.nextTurn())
	}
	return cur.RetryAt
}

// seal derives the stored row from the decoded one.
func (j *Job) seal(now int64) {
	j.Spec = j.Plan.text
	if j.Waiting() {
		j.St.Current.Task = j.Plan.Task
	}
	if j.Owner == 0 {
		j.Started, j.Wake = 0, max(j.wake(now), j.St.Hold)
	}
	switch part := j.St.Part; {
	case j.Plan.err != nil:
	case j.Owner != 0 && j.St.Interrupt != "":
		j.Lane = Lane{Task: j.Plan.Task, Node: j.Owner, Inbox: true}.String()
	case part != nil:
		lane := ParseLane(j.Plan.Lane)
		lane.Node, lane.Fans, lane.Versions = part.Node, false, j.St.Versions
		j.Lane = lane.String()
	case j.St.Versions != "" || j.St.Fan != nil && !j.Plan.fansOut():
		// One that was edited while it had parts stays out of their lane, where one scan could both displace and claim them.
		lane := ParseLane(j.Plan.Lane)
		lane.Fans, lane.Versions = lane.Fans || j.St.Fan != nil, j.St.Versions
		j.Lane = lane.String()
	default:
		j.Lane = j.Plan.Lane
	}
	j.Mark, j.State = j.mark(), ""
	if j.St != (State{}) {
		j.State = Encode(j.St)
	}
}

func (j *Job) mark() int64 {
	p, st := j.Plan, &j.St
	bit := func(mark int64, on bool) int64 {
		if on {
			return mark
		}
		return 0
	}
	if st.Part != nil {
		return MarkPart
	}
	return bit(MarkRecurring, p.When.Kind != Once) |
		bit(MarkPaused, p.Paused) |
		bit(MarkFailing, st.Failing > 0 || st.Current.Failures > 0) |
		bit(MarkProblem, st.Problem != "" || st.Stuck != "" || st.Overruns >= overrunsToReport) |
		bit(MarkDeclared, p.Source != "") |
		bit(MarkCalendar, p.Calendar != "") |
		bit(MarkFanned, st.Fan != nil) |
		bit(MarkHidden, j.Hidden())
}
