package policy

import (
	"encoding/json"

	"github.com/belfry/belfry/internal/store"
)

// The bits of Row.Mark.
const (
	MarkRecurring = 1 << iota
	MarkPaused
	MarkFailing
	MarkProblem
	MarkDeclared
	MarkCalendar
	MarkPart   // the row is a part of a job
	MarkHidden // users take the job to be gone
	MarkFanned // the job has parts
)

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
