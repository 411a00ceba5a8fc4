package belfry_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

func TestEveryKindOfScheduleStartsOnTheDot(t *testing.T) {
	const start, end = `"start": "2000-01-01 00:00:03"`, `"end": "2000-01-01T08:00:08+08:00"`
	cases := []struct {
		job    belfry.Job
		starts string
	}{
		{job("cron", belfry.Cron("0/5 * * * * ?"), "ok"), "5s 10s"},
		{job("cron, bounded", "* * * * * *", "ok", start, end), "3s 4s 5s 6s 7s 8s"},
		{job("cron, held back", "0/5 * * * * ?", "ok", `"initial_delay": "6s"`), "10s"},
		{job("cron in a zone", "7 0 8 * * ?", "ok", `"zone": "Asia/Shanghai"`), "7s"},
		{job("cron with a zone", "TZ=Asia/Tokyo 7 0 9 * * ?", "ok"), "7s"},
		{job("every", belfry.Every(4*time.Second), "sleep 1s"), "0s 4s 8s 12s"},
		{job("every, held back", "@every PT4S", "ok", `"initial_delay": "1s"`), "1s 5s 9s"},
		{job("every, bounded", "@every 2s", "ok", start, end), "3s 5s 7s"},
		{job("every, on an old grid", "@every 5s", "ok", `"start": "1999-12-31 23:59:57"`), "2s 7s 12s"},
		{job("delay", belfry.Delay(4*time.Second), "sleep 1s"), "0s 5s 10s"},
		{job("delay, bounded", "@delay 2s", "sleep 1s", start, end), "3s 6s"},
		{job("at", belfry.At(time.Date(2000, 1, 1, 0, 0, 2, 5e8, time.UTC)), "ok"), "2.5s"},
		{job("at, local", "@at 2000-01-01 08:00:04", "ok", `"zone": "GMT+08:00"`), "4s"},
		{job("at, past", "@at 1999-01-01", "ok"), "0s"},
		{job("in", belfry.After(3*time.Second), "ok"), "3s"},
		{job("now", belfry.Now, "ok"), "0s"},
		{job("now, from a start", belfry.Now, "ok", start), "3s"},
		{job("manual", belfry.Manual, "ok"), ""},
		{job("paused", "@every 1s", "ok", `"paused": true`), ""},
	}
	on(t, simulated, func(w *world) {
		n := w.start()
		for _, c := range cases {
			n.put(c.job)
		}
		w.until(12 * time.Second)
		for _, c := range cases {
			w.wantStarts(c.job.ID, c.starts)
		}
		w.equal("a job past its end", n.get("every, bounded").State, "idle")
	})
}

func TestEveryKindOfScheduleRunsOnEveryStore(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.node(belfry.Config{})
		n.HandleTrigger("soon", func(_ context.Context, last belfry.LastRun) time.Time { return last.Now.Add(100 * time.Millisecond) })
		at := w.now().Add(300*time.Millisecond + 7)
		n.run().put(job("cron", "* * * * * *", "ok"), job("every", "@every 100ms", "ok"), job("delay", "@delay 100ms", "ok"),
			job("trigger", belfry.Trigger("soon"), "ok"), job("at", belfry.At(at), "ok"))
		for id, want := range map[string]int{"cron": 1, "every": 3, "delay": 3, "trigger": 3, "at": 1} {
			w.await(id+" has run", func() any { return len(w.callsOf(id)) >= want }, true)
		}
		w.equal("due time, to the nanosecond", w.callsOf("at")[0].Due, at.UTC())
		w.equal("a cron's fraction of a second", w.callsOf("cron")[0].Due.Nanosecond(), 0)
		every := w.callsOf("every")
		w.equal("drift", every[2].Due.Sub(every[0].Due)%(100*time.Millisecond), "0s")
	})
}

func TestAFixedRateKeepsItsGrid(t *testing.T) {
	on(t, simulated, func(w *world) {
		tick := job("tick", "@every 10s", "ok")
		n := w.start()
		n.put(tick)
		w.until(3 * time.Second)
		w.ok(n.stop())
		n = w.start()
		n.put(tick)
		w.until(14 * time.Second)
		w.ok(n.edit("tick", func(j *belfry.Job) { j.End, j.Zone = w.epoch.Add(25*time.Second), "Asia/Tokyo" }))
		w.until(31 * time.Second)
		w.wantStarts("tick", "0s 10s 20s")
		w.ok(n.edit("tick", func(j *belfry.Job) { j.End = time.Time{} }))
		w.equal("next, once the end is lifted", n.get("tick").Next.Sub(w.epoch), "41s")
	})
}

func TestAnEditedScheduleGoesOnFromNow(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("cron", "@daily", "ok"), job("rate", "@every 1h", "ok"), job("delay", "@delay 1h", "sleep 5s"),
			job("timer", "@in 1h", "ok"), job("to timer", "@every 1h", "sleep 5s"), job("to delay", "@every 1h", "sleep 5s"))
		w.until(time.Second)
		n.reschedule("cron", "0/4 * * * * ?")
		n.reschedule("rate", "@every 3s")
		n.reschedule("delay", "@delay 2s")
		n.reschedule("timer", "@every 5s")
		n.reschedule("to timer", "@in 1h")
		n.reschedule("to timer", "@in 1s") // it has not started, although its former self is running
		n.reschedule("to delay", "@delay 2s")
		w.until(9 * time.Second)
		w.wantStarts("cron", "4s 8s")
		w.wantStarts("rate", "0s 4s 7s")
		w.wantStarts("delay", "0s 7s")
		w.wantStarts("timer", "1s 6s")
		w.wantStarts("to timer", "0s 5s")
		w.wantStarts("to delay", "0s 7s")
	})
}

func TestATriggerIsToldOfTheLastRun(t *testing.T) {
	on(t, simulated, func(w *world) {
		told := make(chan belfry.LastRun, 10)
		n := w.node(belfry.Config{})
		n.HandleTrigger("twice", func(_ context.Context, last belfry.LastRun) time.Time {
			if told <- last; len(told) == 3 {
				return time.Time{}
			}
			return last.Now.Add(2 * time.Second)
		})
		n.run().put(job("j", belfry.Trigger("twice"), "hold"))
		w.until(3 * time.Second)
		w.next().end(errBoom)
		w.until(6 * time.Second)
		w.next().end(nil)
		w.until(10 * time.Second)

		if first := <-told; first.JobID != "j" || !first.Due.IsZero() || !first.Finished.IsZero() {
			w.Errorf("before the first run, it was told %+v", first)
		}
		for _, want := range []string{"2s 2s 3s boom", "5s 5s 6s "} {
			last := <-told
			w.equal("due, start, finish and error", fmt.Sprintf("%v %v %v %s", last.Due.Sub(w.epoch), last.Started.Sub(w.epoch), last.Finished.Sub(w.epoch), last.Error), want)
		}
		n.wantState("j", "idle")
		n.wantHistory("j", "failed succeeded")
	})
}

func TestABrokenTriggerIsAProblemUntilItAnswers(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.node(belfry.Config{})
		n.put(job("j", belfry.Trigger("flaky"), "ok"))
		n.run().wantProblem("j", `has no trigger "flaky"`)
		w.refused(n.Put(w.ctx, job("k", belfry.Trigger("flaky"), "ok")), "schedule", "HandleTrigger")
		n.HandleTrigger("flaky", func(_ context.Context, last belfry.LastRun) time.Time {
			if last.Now.Sub(w.epoch) < 5*time.Second {
				panic("not yet")
			}
			return last.Now.Add(time.Second)
		})
		n.wantProblem("j", "panic: not yet")
		w.next()
		n.wantProblem("j", "")
	})
}

func TestLocalTimesAtAClockChange(t *testing.T) {
	on(t, inMemory, func(w *world) {
		n := w.client(belfry.Config{Zone: "America/New_York"})
		for schedule, want := range map[belfry.Schedule]string{
			"@at 2000-04-02 02:30": "2000-04-02T03:00:00-04:00", // skipped: the first instant after the gap
			"@at 2000-10-29 01:30": "2000-10-29T01:30:00-04:00", // repeated: the first pass
			"@at 2000-07-01":       "2000-07-01T00:00:00-04:00",
			"0 9 * * *":            "2000-01-01T09:00:00-05:00 2000-01-02T09:00:00-05:00",
			"@delay 2d":            "1999-12-31T19:00:00-05:00 2000-01-02T19:00:00-05:00",
			"@manual":              "",
		} {
			times, err := n.Preview(w.ctx, job("j", schedule, "ok"), 2)
			w.ok(err)
			w.equal(string(schedule), join(times, func(t time.Time) any { return t.Format(time.RFC3339) }), want)
		}
	})
}

func TestAZoneInACronComesAndGoesWithIt(t *testing.T) {
	on(t, inMemory, func(w *world) {
		n := w.client(belfry.Config{})
		n.put(job("j", "0 9 * * *", "ok"))
		n.reschedule("j", "TZ=Asia/Tokyo 0 9 * * *")
		w.equal("zone", n.get("j").Zone, "Asia/Tokyo")
		n.reschedule("j", "0 9 * * *")
		w.equal("zone", n.get("j").Zone, "UTC")
	})
}
