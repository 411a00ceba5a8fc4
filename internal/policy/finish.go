package policy

import (
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/store"
)

const (
	maxCrashes   = 10
	firstBackoff = time.Second
	maxBackoff   = time.Hour
)

// ResultKind is how an attempt ended.
type ResultKind uint8

// The ways to end.
const (
	Success    ResultKind = iota
	Failure               // the task returned an error, panicked or timed out
	Stopped               // it gave up because it was told to
	Crash                 // its node died, or its transaction lost the connection
	HandedBack            // its node shut down or lost its lease
	Declined              // it did not start; with a Reason, it waits a moment for another node
	Dropped               // it will not start; State says why
)

// Result is the end of a claim.
type Result struct {
	Kind      ResultKind
	Permanent bool
	State     string
	Reason    string
	Log       string
	Node      string
	// Began and Ended bound the task's own time, if they are known.
	Began, Ended int64
	RetryIn      time.Duration // chosen by the task
	Next         int64         // a trigger's answer
}

// Finish ends the claim on j. If j is a part, parent is its job, and the caller
// saves the parent.
func (s *Step) Finish(j, parent *Job, r *Result) {
	cur, claimed := j.detach(), j.Started
	if r.Began == 0 {
		r.Began = claimed
	}
	if r.Ended == 0 {
		r.Ended = s.Now
	}
	told := j.St.Interrupt
	j.Owner, j.St.Interrupt = 0, ""
	if told != "" && r.Kind != Success && r.Kind != Crash {
		if r.Kind != Failure {
			r.Reason = told
		}
		r.Kind = Stopped
	}
	mayRetry := told == "" && !cur.Replaced && !j.Hidden()
	switch {
	case cur.Asking:
		s.answer(j, r)
	case r.Kind == Declined && mayRetry && r.Reason == "":
		cur.RetryAt = s.Now
	case r.Kind == Declined && mayRetry:
		cur.RetryAt, cur.Yields = plus(s.Now, jitter(j, s.Now, stuckFor/2)), !j.isHook()
		j.St.Stuck = fmt.Sprintf("node %s declined it: %s", r.Node, r.Reason)
	case r.Kind == Declined:
		s.abandon(j, Result{State: Skipped, Reason: "the job was replaced or dropped before it ran"})
	case r.Kind == Dropped:
		s.abandon(j, *r)
	default:
		s.conclude(j, r, mayRetry)
		s.overlap(j, claimed, r.Ended)
	}
	if j.gone && parent != nil {
		s.partEnded(parent, j, r)
	}
	s.Save(j)
}

// Foresee returns the entry that Finish will make of a failed attempt, with its
// retry, unless the job has been edited since its claim. It uses j up.
func (j *Job) Foresee(r Result) store.Run {
	var s Step
	s.conclude(j, &r, !j.detach().Asking)
	return s.Runs[0]
}

// conclude records an attempt, and either plans the next or ends the occurrence.
func (s *Step) conclude(j *Job, r *Result, mayRetry bool) {
	cur, p := &j.St.Current, j.Plan
	mayRetry = mayRetry && !p.AtMostOnce
	var wait time.Duration
	switch r.Kind {
	case Success:
		r.State, mayRetry = Succeeded, false
	case Failure:
		cur.Failures++
		r.State, mayRetry = Failed, mayRetry && !r.Permanent && cur.Failures < p.maxAttempts()
		if wait = r.RetryIn; wait <= 0 {
			wait = jitter(j, r.Ended, backoff(cur.Failures))
		}
	case Crash:
		cur.Crashes++
		r.State, mayRetry = Lost, mayRetry && cur.Crashes < maxCrashes
		// If one job kills its node again and again, jitter parts it from the others.
		if cur.Crashes > 2 {
			wait = jitter(j, r.Ended, backoff(cur.Crashes-2))
		}
	case HandedBack:
		r.State = Interrupted
	default:
		r.State, mayRetry = Interrupted, false
	}
	d := Detail{Reason: r.Reason, Log: r.Log}
	if mayRetry {
		cur.RetryAt, cur.Yields = plus(r.Ended, wait), r.Kind == Failure && !j.isHook()
		d.RetryAt = cur.RetryAt
	} else {
		d.Job = j.keepsake(r.State)
	}
	if !j.isHook() || r.State != Succeeded {
		entry := j.Entry(cur, r.State, r.Began, r.Ended, d)
		entry.Node = r.Node
		s.Runs = append(s.Runs, entry)
	}
	cur.Attempts++
	if !mayRetry {
		j.end(r.State, Last{Due: cur.Due, Started: r.Began, Ended: r.Ended, Error: r.Reason})
	}
}

// abandon ends the current occurrence between attempts.
func (s *Step) abandon(j *Job, r Result) {
	cur := &j.St.Current
	s.Runs = append(s.Runs, j.Entry(cur, r.State, 0, s.Now, Detail{Reason: r.Reason, Job: j.keepsake(r.State)}))
	if cur.Failures > 0 && r.State == Skipped {
		r.State = Failed
	}
	j.end(r.State, Last{Due: cur.Due, Ended: s.Now})
}

// keepsake returns the definition of a one-off that ends in a state from which
// someone may want to run it again.
func (j *Job) keepsake(state string) *Def {
	if state == Succeeded || j.Plan.When.Kind != Once || j.Plan.Source != "" || j.St.Current.Replaced || j.St.Cancelled {
		return nil
	}
	d := Def{Spec: j.Plan.Spec, Args: j.Args}
	d.Schedule = "@at " + FormatTime(Time(j.St.Current.Due, j.Plan.Loc))
	return &d
}

// end is done with the current occurrence.
func (j *Job) end(state string, last Last) {
	leads := j.St.Current.Leads
	if !j.St.Current.Replaced {
		j.score(state)
	}
	j.St.Current, j.St.Stuck = Occurrence{}, ""
	switch {
	case j.St.Part != nil || j.St.Cancelled:
		j.gone = true
	case leads:
		j.follow(last)
	}
}

// score counts the due times in a row that have failed.
func (j *Job) score(state string) {
	if state == Succeeded {
		j.St.Failing = 0
	} else if Troubled(state) {
		j.St.Failing++
	}
}

// follow finds the due time that comes after an occurrence which led.
func (j *Job) follow(last Last) {
	switch p := j.Plan; {
	case p.err != nil: // left to a node that can read the schedule
		j.St.Ask = new(last)
	case p.When.Kind == Once:
		// A declared one-off stays, or its source would make it again.
		j.St.Done, j.St.Ran, j.gone = true, max(j.St.Ran, last.Due), p.Source == ""
	case p.When.Kind == Delay:
		j.Due = p.within(max(plus(last.Ended, p.When.Period), p.Start))
	case p.When.Kind == Trigger:
		j.Due, j.St.Ask = Never, new(last)
	default:
		j.Due = p.after(j.Due, last.Due)
	}
}

// answer takes what a trigger said.
func (s *Step) answer(j *Job, r *Result) {
	wanted := j.St.Current.Leads
	j.St.Current, j.gone = Occurrence{}, j.St.Cancelled
	switch {
	case !wanted:
	case r.Kind == Success:
		// Due times must rise, as they are part of a run's key.
		j.Due, j.St.Ask = j.Plan.within(max(r.Next, j.St.Ask.Due+1, j.Plan.Start, j.St.CatchUp)), nil
	case r.Kind == Failure || r.Kind == Declined:
		s.stick(j, r.Reason)
	}
}

// overlap applies the job's overlap rule to the due times that came while it ran.
// Those that came before it began are late, and left to misfire.
func (s *Step) overlap(j *Job, began, ended int64) {
	switch p := j.Plan; {
	case !p.onGrid() || p.Paused:
	case j.St.Part != nil:
		if p.skips() { // a time that will be skipped must not supersede the part's retry
			j.Due = p.after(j.Due, ended)
		}
	case j.Due <= began:
	case j.Due > ended:
		j.St.Overruns = 0
	case p.skips():
		s.pass(j, ended, Skipped, "the previous run was still going")
		j.St.Overruns = min(j.St.Overruns+1, overrunsToReport)
	default:
		_, last := p.count(j.Due, ended)
		s.pass(j, last-1, Skipped, "the previous run was still going, and a later time is queued")
	}
}

func backoff(n int) time.Duration {
	return min(firstBackoff<<min(n-1, 20), maxBackoff)
}

// jitter takes up to a quarter off d, differently for each job and moment.
func jitter(j *Job, now int64, d time.Duration) time.Duration {
	return d - time.Duration(Hash(uint64(now), j.ID)%uint64(d/4))
}
