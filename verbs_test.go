package belfry_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

func TestAReplacedTimerFiresOnceAndACancelledOneNever(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.node(belfry.Config{})
		n.put(job("sms", "@in 1ms", "old"), job("dropped", "@in 1ms", "ok"), job("edited", "@in 1h", "old"))
		n.put(job("sms", "@in 2ms", "new"))
		n.cancel("dropped", belfry.Removed)
		n.run()
		w.equal("args", w.next().Args, "new")
		w.ok(n.edit("edited", func(j *belfry.Job) { j.Schedule, j.Args = belfry.Now, []byte(`"newer"`) }))
		w.equal("args", w.next().Args, "newer")
		n.wantState("sms", "gone")
		n.quiet()
		n.wantHistory("dropped", "")
	})
}

func TestJobsOutliveTheProcessThatPutThem(t *testing.T) {
	on(t, databases, func(w *world) {
		first := w.client(belfry.Config{})
		first.put(job("timer", belfry.Now, "ok"), job("cron", "@yearly", "ok"))
		first.reschedule("cron", "* * * * * *")
		w.ok(first.store.Close())
		w.start().wantHistory("timer", "succeeded")
		w.await("the cron runs as edited", func() any { return len(w.callsOf("cron")) > 0 }, true)
	})
}

func TestPutOnARunningOneOffLeavesASuccessor(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("sms", belfry.Now, "hold"))
		first := w.next()
		n.put(job("sms", belfry.Now, "second"))
		w.ok(n.edit("sms", func(j *belfry.Job) { j.Args = []byte(`"third"`) }))
		n.quiet()
		w.ok(first.ctx.Err())
		first.end(errBoom) // and is not retried
		second := w.next()
		w.equal("args and attempt", fmt.Sprint(second.Args, second.Attempt), "third1")
		w.equal("the two share a key", first.Key == second.Key, false)
		n.wantHistory("sms", "failed succeeded")
		n.wantState("sms", "gone")
	})
}

func TestARepeatedRequestDoesNotSendTwice(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n, at := w.start(), w.now().Add(-time.Hour)
		sms := job("sms", belfry.At(at), "hold")
		n.put(sms)
		running := w.next()
		w.is(n.Put(w.ctx, sms), belfry.ErrDone)
		running.end(later)
		n.wantState("sms", "retrying")
		w.is(n.Put(w.ctx, sms), belfry.ErrDone)
		n.cancel("sms", belfry.Interrupted)
		w.is(n.Put(w.ctx, sms), belfry.ErrDone)

		n.put(job("sms", "@in 1h", "ok"))
		w.is(n.edit("sms", func(j *belfry.Job) { j.Schedule = sms.Schedule }), belfry.ErrDone)
		sms = job("sms", sms.Schedule, "ok")
		sms.Start = at.Add(time.Second) // which makes it another time
		n.put(sms)
		w.next()
		n.wantState("sms", "gone")
		w.is(n.Put(w.ctx, sms), belfry.ErrDone)
		n.quiet()
	})
}

func TestAddOnlyCreates(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		w.ok(n.Add(w.ctx, job("waits", "@in 1h", "first"), job("ran", belfry.Now, "ok")))
		n.wantState("ran", "gone")
		w.is(n.Add(w.ctx, job("new", "@in 1h", "ok"), job("waits", "@in 2h", "second")), belfry.ErrExists)
		w.is(n.Add(w.ctx, job("new", "@in 1h", "ok"), job("ran", "@in 1h", "ok")), belfry.ErrExists)
		w.equal("jobs", n.ids(belfry.JobFilter{}), "waits")
		w.equal("args", string(n.get("waits").Args), `"first"`)
		n.cancel("waits", belfry.Removed)
		w.ok(n.Add(w.ctx, job("waits", "@in 1h", "ok")))
	})
}

func TestUpdateChangesAOneOffOnlyBeforeItsFirstAttempt(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		describe := func(j *belfry.Job) { j.Description = "edited" }
		w.is(n.edit("sms", describe), belfry.ErrNotFound)

		n.put(job("sms", "@in 1h", "hold"))
		before := n.get("sms")
		w.is(n.Update(w.ctx, "sms", func(j *belfry.Job) error { describe(j); return errBoom }), errBoom)
		w.refused(n.edit("sms", func(j *belfry.Job) { j.ID = "other" }), "id", "cannot be changed")
		w.refused(n.edit("sms", func(j *belfry.Job) { j.Schedule = "@in soon" }), "schedule", "soon")
		w.equal("revision", n.get("sms").Revision(), before.Revision())
		w.ok(n.edit("sms", describe))
		w.equal("next, after another field's edit", n.get("sms").Next, before.Next)

		w.ok(n.RunNow(w.ctx, "sms"))
		c := w.next()
		w.is(n.edit("sms", describe), belfry.ErrStarted)
		w.is(n.RunNow(w.ctx, "sms"), belfry.ErrStarted)
		c.end(later)
		n.wantState("sms", "retrying")
		w.is(n.edit("sms", describe), belfry.ErrStarted)
	})
}

func TestConcurrentUpdatesAllCount(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("j", belfry.Manual, "ok"))
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				if err := n.edit("j", func(j *belfry.Job) { j.Attempts++ }); err != nil {
					w.Error(err)
				}
			})
		}
		wg.Wait()
		w.equal("attempts", n.get("j").Attempts, 8)
	})
}

func TestCancelTellsTheTruth(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		_, err := n.Cancel(w.ctx, "j")
		w.is(err, belfry.ErrNotFound)

		n.put(job("j", belfry.Now, "deaf"))
		c := w.next()
		n.cancel("j", belfry.Interrupted)
		w.cancelled(c)
		n.wantState("j", "gone")
		_, err = n.Cancel(w.ctx, "j")
		w.is(err, belfry.ErrNotFound)
		w.is(n.Add(w.ctx, job("j", belfry.Now, "ok")), belfry.ErrExists)

		n.put(job("j", belfry.Now, "again")) // waits for the cancelled run to return
		n.quiet()
		c.end(errBoom)
		w.equal("args", w.next().Args, "again")
		n.wantHistory("j", "interrupted succeeded")
		_, err = n.Cancel(w.ctx, "j")
		w.is(err, belfry.ErrNotFound)
	})
}

func TestCancelRacesTheClaim(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		outcomes := make([]belfry.Outcome, 100)
		var wg sync.WaitGroup
		for i := range outcomes {
			wg.Go(func() {
				id := strconv.Itoa(i)
				err := n.Put(w.ctx, job(id, belfry.After(time.Duration(i%3)*time.Millisecond), "hold"))
				if time.Sleep(time.Duration(i%5) * time.Millisecond); err == nil {
					outcomes[i], err = n.Cancel(w.ctx, id)
				}
				if err != nil {
					w.Error(err)
				}
			})
		}
		wg.Wait()
		w.ok(n.stop())
		for i, outcome := range outcomes {
			id := strconv.Itoa(i)
			if calls := w.callsOf(id); outcome == belfry.Removed && len(calls) > 0 || len(calls) > 1 {
				w.Errorf("job %s was %s, and called %d times", id, outcome, len(calls))
			}
			n.wantHistory(id, map[belfry.Outcome]string{belfry.Interrupted: "interrupted"}[outcome])
		}
	})
}

func TestAFinishingRunUndoesNoEdit(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("edited", "@every 1h", "hold"), job("paused", "@delay 1ms", "hold"), job("cancelled", "@delay 1ms", "deaf"), job("replaced", "@delay 1ms", "hold"))
		calls := w.take(4)
		w.ok(n.edit("edited", func(j *belfry.Job) { j.Schedule, j.Args = "0 0 0 1 1 ? 2090", []byte(`"new"`) }))
		w.ok(n.Pause(w.ctx, "paused"))
		n.cancel("cancelled", belfry.Interrupted)
		n.put(job("replaced", belfry.Manual, "ok"))
		for _, c := range calls {
			c.end(nil)
		}
		for id, state := range map[string]string{"edited": "scheduled", "paused": "paused", "cancelled": "gone", "replaced": "idle"} {
			n.wantState(id, state)
			n.wantHistory(id, "succeeded")
		}
		edited := n.get("edited")
		w.equal("the edit", fmt.Sprintf("%d %s", edited.Next.Year(), edited.Args), `2090 "new"`)
		n.quiet()
	})
}

func TestPauseAndCancelRaceAgainstTicks(t *testing.T) {
	on(t, everywhere, func(w *world) {
		const racers, rounds = 50, 10     // and two races a round
		w.setClock("2030-01-01 00:00:00") // one clock for the node and the test
		n := w.start()
		type span struct{ from, to time.Time }
		off := make([][]span, racers) // when each job was surely paused or gone
		var wg sync.WaitGroup
		for i := range racers {
			wg.Go(func() {
				id := strconv.Itoa(i)
				race := func(begin, end func() error) {
					err := begin()
					// Every job gets to tick at least once, however busy the machine is.
					for time.Sleep(3 * time.Millisecond); err == nil && w.callsOf(id) == nil; {
						time.Sleep(time.Millisecond)
					}
					err = errors.Join(err, end())
					from := w.now()
					if time.Sleep(4 * time.Millisecond); err != nil {
						w.Error(err)
					}
					off[i] = append(off[i], span{from, w.now()})
				}
				for range rounds {
					race(func() error { return n.Put(w.ctx, job(id, "@every 3ms", "ok")) }, func() error { return n.Pause(w.ctx, id) })
					race(func() error { return n.Resume(w.ctx, id) }, func() error { _, err := n.Cancel(w.ctx, id); return err })
				}
			})
		}
		wg.Wait()
		w.equal("jobs left", n.ids(belfry.JobFilter{}), "")
		w.ok(n.stop())
		for _, c := range w.take(w.unread()) {
			i, _ := strconv.Atoi(c.JobID)
			for k, s := range off[i] {
				if c.Due.After(s.from) && (k == len(off[i])-1 || c.Due.Before(s.to)) {
					w.Errorf("job %s ran for %v, after its edit at %v", c.JobID, c.Due, s.from)
				}
			}
		}
	})
}

func TestAHundredConcurrentPutsOfOneIDRunOnce(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-01 00:00:00")
		n := w.start()
		var wg sync.WaitGroup
		for i := range 100 {
			wg.Go(func() {
				if err := n.Put(w.ctx, job("sms", "@in 1h", fmt.Sprint("v", i), fmt.Sprintf(`"description": "v%d"`, i))); err != nil {
					w.Error(err)
				}
			})
		}
		wg.Wait()
		last := n.get("sms")
		w.step(time.Hour)
		w.equal("args", w.next().Args, last.Description)
		n.wantHistory("sms", "succeeded")
		n.quiet()
	})
}

func TestResumeCatchesNothingUpButAnOverdueOneOffRuns(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-01 00:30:00")
		n := w.start()
		n.put(job("cron", "@hourly", "ok", `"misfire": "all"`), job("sms", "@in 1h", "ok"))
		for _, id := range []string{"cron", "sms", "sms"} {
			w.ok(n.Pause(w.ctx, id))
		}
		w.step(3 * time.Hour)
		n.quiet()
		w.ok(n.Resume(w.ctx, "cron"))
		w.ok(n.Resume(w.ctx, "sms"))
		w.equal("job", w.next().JobID, "sms")
		n.quiet()
		w.contains(n.wantHistory("cron", "skipped×3")[0].Error, "paused")
		w.equal("next", n.get("cron").Next.Format(time.TimeOnly), "04:00:00")
	})
}

func TestPauseHoldsRetriesAndRunNowOverrulesIt(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("sms", "@in 1h", "hold"))
		w.ok(n.RunNow(w.ctx, "sms"))
		first := w.next()
		w.ok(n.Pause(w.ctx, "sms"))
		first.end(belfry.RetryAfter(0, errBoom))
		n.wantState("sms", "paused")
		n.quiet()
		w.ok(n.RunNow(w.ctx, "sms"))
		second := w.next()
		w.equal("key and attempt", fmt.Sprint(second.Key, second.Attempt), first.Key+"2")
		second.end(nil)
		n.wantState("sms", "gone")
	})
}

func TestRunNowRunsBesidesTheSchedule(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("j", "0 0 0 1 1 ? 2090", "hold"))
		w.ok(n.RunNow(w.ctx, "j"))
		first := w.next()
		w.ok(n.Pause(w.ctx, "j"))
		w.ok(n.RunNow(w.ctx, "j"))
		w.ok(n.RunNow(w.ctx, "j")) // the same request, as it has not begun
		n.quiet()
		first.end(nil)
		second := w.next()
		second.end(nil)
		runs := n.wantHistory("j", "succeeded succeeded")
		w.equal("manual, with keys of their own", runs[0].Manual && runs[1].Manual && first.Key != second.Key, true)
		w.ok(n.Resume(w.ctx, "j"))
		w.equal("next", n.get("j").Next.Year(), 2090)
		n.quiet()
	})
}

func TestTwoManualRunsAtOneInstantHaveTwoKeys(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("j", "@yearly", "hold", `"overlap": "allow"`))
		for range 2 {
			w.ok(n.RunNow(w.ctx, "j"))
			w.until(0)
		}
		w.wantStarts("j", "0s 0s")
		calls := w.take(2)
		w.equal("the two share a key", calls[0].Key == calls[1].Key, false)
	})
}

func TestAFailedOneOffKeepsItsArgumentsAndCanRunAgain(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("sms", belfry.Now, "hold 你好", `"attempts": 1`))
		first := w.next()
		first.end(errBoom)
		w.equal("args", string(n.wantHistory("sms", "failed")[0].Args), `"hold 你好"`)
		n.wantState("sms", "gone")
		w.ok(n.RunNow(w.ctx, "sms"))
		second := w.next()
		w.equal("args, and a new key", fmt.Sprint(second.Args, second.Key != first.Key), "hold 你好true")
		second.end(nil)
		n.wantHistory("sms", "failed succeeded")
		w.is(n.RunNow(w.ctx, "sms"), belfry.ErrNotFound)
	})
}

func TestStopEndsTheRunAndItsRetriesButNotTheSchedule(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("j", "@every 100d", "hold", `"attempts": 5`))
		c := w.next()
		next := n.get("j").Next
		w.ok(n.Stop(w.ctx, "j"))
		w.equal("reason", n.wantHistory("j", "interrupted")[0].Error, "stopped")
		w.equal("cause", context.Cause(c.ctx), "stopped")

		w.ok(n.RunNow(w.ctx, "j"))
		w.next().end(later)
		n.wantState("j", "retrying")
		w.ok(n.Stop(w.ctx, "j"))
		w.ok(n.Stop(w.ctx, "j"))
		n.wantHistory("j", "interrupted failed interrupted")
		w.equal("next", n.get("j").Next, next)
		n.quiet()
	})
}

func TestPauseTaskHoldsPresentAndFutureJobs(t *testing.T) {
	on(t, everywhere, func(w *world) {
		other := belfry.NewTask[string]("other")
		n := w.node(belfry.Config{})
		other.Handle(n.Scheduler, w.handler("a"))
		n.put(other.Job("present", belfry.Now, "ok"))
		w.ok(n.PauseTask(w.ctx, "other"))
		n.run().put(other.Job("future", belfry.Now, "ok"))
		n.quiet()
		n.wantProblem("future", `task "other" is paused`)
		tasks, err := n.Tasks(w.ctx)
		w.ok(err)
		w.equal("tasks", join(tasks, func(t belfry.TaskInfo) any { return fmt.Sprint(t.Name, t.Nodes, t.Paused, t.Backlog) }), "other[a] true 2 probe[a] false 0")
		w.ok(n.ResumeTask(w.ctx, "other"))
		w.equal("jobs", sorted(w.take(2), func(c *call) any { return c.JobID }), "future present")
	})
}

func TestVerbsOnAJobThatDoesNotExist(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.client(belfry.Config{})
		get := func(ctx context.Context, id string) error { _, err := n.Get(ctx, id); return err }
		cancel := func(ctx context.Context, id string) error { _, err := n.Cancel(ctx, id); return err }
		for _, id := range []string{"nobody", "", "a\x00", "\xff", strings.Repeat("x", 256)} {
			for _, verb := range []func(context.Context, string) error{get, cancel, n.Pause, n.Resume, n.RunNow, n.Stop, n.Reset} {
				w.is(verb(w.ctx, id), belfry.ErrNotFound)
			}
			w.is(n.edit(id, func(*belfry.Job) {}), belfry.ErrNotFound)
		}
	})
}
