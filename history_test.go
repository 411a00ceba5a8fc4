package belfry_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

func TestARunsLogKeepsItsBeginningAndItsEnd(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("j", belfry.Now, "hold"))
		c := w.next()
		c.Log.Debug("first", "city", "北京")
		w.contains(n.wantHistory("j", "running")[0].Log, "msg=first city=北京")
		for i := range 200 {
			c.Log.With("line", i).Info(strings.Repeat("长", 300))
		}
		c.Log.Warn("last")
		c.end(nil)
		run := n.wantHistory("j", "succeeded")[0]
		for _, want := range []string{"msg=first", "bytes left out", "line=199", "msg=last"} {
			w.contains(run.Log, want)
		}
		if len(run.Log) > 33<<10 || run.Started.Before(run.Due) || run.Ended.Before(run.Started) {
			w.Errorf("a log of %d bytes; due %v, started %v, ended %v", len(run.Log), run.Due, run.Started, run.Ended)
		}
	})
}

func TestRunsOfOneDueTime(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("j", belfry.Manual, "hold", `"attempts": 2`))
		w.ok(n.RunNow(w.ctx, "j"))
		first := w.next()
		first.end(belfry.RetryAfter(time.Millisecond, errBoom))
		w.next().end(nil)
		n.wantHistory("j", "failed succeeded")
		w.ok(n.RunNow(w.ctx, "j"))
		second := w.next()
		for due, want := range map[time.Time]string{first.Due.UTC(): "succeeded failed", second.Due.In(time.FixedZone("", 3600)): "running", first.Due.Add(-1): ""} {
			runs := collect(w, n.Runs(w.ctx, belfry.RunFilter{Job: "j", Due: due}))
			w.equal(fmt.Sprint("runs due at ", due), join(runs, func(r belfry.RunInfo) any { return r.State }), want)
		}
	})
}

func TestTheNodesLogIsQuietUntilSomethingFails(t *testing.T) {
	on(t, inMemory, func(w *world) {
		var log bytes.Buffer
		n := w.node(belfry.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}, job("good", "@every 1s", "ok")).run()
		w.until(time.Minute)
		n.put(job("bad", belfry.Now, "fail", `"attempts": 1`))
		n.wantState("bad", "gone")
		w.ok(n.stop())
		w.equal("lines", strings.Count(log.String(), "\n"), 1)
		w.contains(log.String(), `msg="run failed" job=bad`)
	})
}

func TestHistoryIsPrunedByAgeAndKeepsFailuresLonger(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-01 00:00:00")
		n := w.start()
		n.put(job("good", belfry.Now, "ok"), job("bad", belfry.Now, "fail", `"attempts": 1`))
		n.wantHistory("good", "succeeded")
		n.wantHistory("bad", "failed")
		restartAfter := func(d time.Duration) { // a node prunes soon after it starts
			w.ok(n.stop())
			w.step(d)
			n.run()
		}
		restartAfter(8 * day)
		n.wantHistory("good", "")
		n.wantHistory("bad", "failed")
		w.ok(n.Add(w.ctx, job("good", belfry.Manual, "ok")))
		restartAfter(23 * day)
		n.wantHistory("bad", "")
		w.is(n.RunNow(w.ctx, "bad"), belfry.ErrNotFound)
	})
}

func TestHistoryIsPrunedByCount(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.node(belfry.Config{History: belfry.History{Runs: 5, Failures: 2}}).run()
		n.put(job("kept", belfry.Now, "fail", `"attempts": 1`))
		for i := range 4 {
			n.put(job(fmt.Sprint("bad", i), "@every 1h", "fail"))
		}
		count := func(state belfry.RunState) int { return len(collect(w, n.Runs(w.ctx, belfry.RunFilter{State: state}))) }
		w.take(5)
		n.put(many(probe, 30, "ok")...)
		w.await("one-offs left", func() any { return n.ids(belfry.JobFilter{Only: "one-off"}) }, "")
		w.await("successes are within the bound", func() any { return count(belfry.RunSucceeded) <= 5 }, true)
		w.await("failures", func() any { return count(belfry.RunFailed) }, 2+1)
		w.equal("some successes stay", count(belfry.RunSucceeded) > 0, true)
		n.wantHistory("kept", "failed")
	})
}

func TestTheAuditTrailSaysWhoChangedWhat(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.client(belfry.Config{})
		ctx := belfry.WithActor(w.ctx, "ops")
		n.put(job("unsigned", "@daily", "ok"))
		w.ok(n.Put(ctx, job("j", "@daily", "ok"), job("timer", "@in 1h", "ok")))
		w.ok(n.Update(ctx, "j", func(j *belfry.Job) error { j.Schedule = "@hourly"; return nil }))
		w.ok(n.Pause(ctx, "j"))
		w.ok(n.Pause(ctx, "j")) // changes nothing
		w.is(n.Add(ctx, job("k", "@daily", "ok"), job("j", "@daily", "ok")), belfry.ErrExists)
		w.ok(n.PauseTask(ctx, "probe"))
		_, err := n.Cancel(ctx, "j")
		w.ok(err)

		all := collect(w, n.Changes(w.ctx, belfry.ChangeFilter{}))
		w.equal("trail", join(all, func(c belfry.Change) any { return c.Actor + ":" + c.Verb + ":" + c.Job + c.Subject }),
			"ops:cancel:j ops:pause:task probe ops:pause:j ops:update:j ops:put:j")
		older := collect(w, n.Changes(w.ctx, belfry.ChangeFilter{Job: "j", Before: all[2].ID}))
		w.equal("the update", []any{len(older), older[0].Before.Schedule, older[0].After.Schedule}, "[2 @daily @hourly]")
		w.equal("made and removed", older[1].Before == nil && all[0].After == nil, true)
	})
}
