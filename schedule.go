package belfry

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
)

// Schedule says when a job runs. It is text, the same in Go, the jobs file and
// the API. A bad one is an error from the verb that receives it.
type Schedule string

// The schedules that take no argument.
const (
	// Now runs once, at once.
	Now Schedule = "@now"
	// Manual runs only when RunNow asks.
	Manual Schedule = "@manual"
	// Off, given to Declare, leaves the job out.
	Off Schedule = "-"
)

// Cron runs at the times of a Quartz, Spring or Unix expression; see package cron.
func Cron(expr string) Schedule { return Schedule(expr) }

// Every runs at once and then at a fixed rate. It does not drift, and a restart does not reset it.
func Every(d time.Duration) Schedule { return Schedule("@every " + duration.Format(d)) }

// Delay runs at once, and then d after the end of each run.
func Delay(d time.Duration) Schedule { return Schedule("@delay " + duration.Format(d)) }

// At runs once, at t, or at once if t is past.
func At(t time.Time) Schedule {
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC() // RFC 3339 has no seconds in its offsets
	}
	return Schedule(t.AppendFormat(append(make([]byte, 0, 40), "@at "...), time.RFC3339Nano))
}

// After runs once, d after the job is stored.
func After(d time.Duration) Schedule { return Schedule("@in " + duration.Format(max(d, 0))) }

// Trigger runs when the function given to HandleTrigger under this name says.
func Trigger(name string) Schedule { return Schedule("@trigger " + name) }

// LastRun is what a trigger is told. Before a job's first run, its times are zero.
type LastRun struct {
	JobID string
	Now   time.Time // in the job's zone, like the others
	Due   time.Time
	// Started is zero if the due time was skipped, missed or expired.
	Started  time.Time
	Finished time.Time
	Error    string // of the last attempt; empty after a success
}

// HandleTrigger lets this node answer for the schedule Trigger(name). The
// function is asked when a job is made and after each of its due times, and
// returns the next one, or the zero time to end the schedule. A manual run does
// not ask it. HandleTrigger panics if the name is taken.
func (s *Scheduler) HandleTrigger(name string, next func(context.Context, LastRun) time.Time) {
	must(s.e.AddTrigger(name, func(ctx context.Context, a *engine.Attempt, last policy.Last) int64 {
		in := func(ns int64) time.Time { return policy.Time(ns, a.Plan.Loc) }
		t := next(ctx, LastRun{
			JobID: a.JobID(), Now: in(s.e.Now()),
			Due: in(last.Due), Started: in(last.Started), Finished: in(last.Ended), Error: last.Error,
		})
		if t.IsZero() {
			return policy.Never
		}
		return policy.Nanos(t)
	}))
}

// Preview checks a job as Put would, and returns its first n due times, on its
// calendar and in its zone. Runs are taken to be instant, and a trigger has no times.
func (s *Scheduler) Preview(ctx context.Context, job Job, n int) ([]time.Time, error) {
	d, _, err := job.draft(s.e, "")
	if err != nil {
		return nil, policy.About(job.ID, err)
	}
	times, err := s.e.Preview(ctx, d, ahead(n))
	return times, policy.About(job.ID, err)
}
