package belfry_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

// many returns n jobs of a task, all due now.
func many(task *belfry.Task[string], n int, args string) (jobs []belfry.Job) {
	for i := range n {
		jobs = append(jobs, task.Job(fmt.Sprintf("%s-%03d", task.Name(), i), belfry.Now, args))
	}
	return jobs
}

func TestWorkersBoundWhatRunsAtOnce(t *testing.T) {
	on(t, simulated, func(w *world) {
		w.node(belfry.Config{Workers: 3}).run().put(many(probe, 7, "sleep 1s")...)
		w.until(3 * time.Second)
		w.equal("starts", join(w.take(7), func(c *call) any { return c.at.Sub(w.epoch) }), "0s 0s 0s 1s 1s 1s 2s")
	})
}

func TestATasksConcurrencyAndRate(t *testing.T) {
	on(t, simulated, func(w *world) {
		narrow, slow := belfry.NewTask[string]("narrow"), belfry.NewTask[string]("slow")
		narrow.Concurrency, slow.Rate = 2, 4
		n := w.client(belfry.Config{})
		narrow.Handle(n.Scheduler, w.handler("a"))
		slow.Handle(n.Scheduler, w.handler("a"))
		starts := func(count int) string {
			return join(w.take(count), func(c *call) any { return c.at.Sub(w.epoch).Round(time.Millisecond) })
		}
		n.run().put(many(narrow, 5, "sleep 1s")...)
		w.until(3 * time.Second)
		w.equal("two at once", starts(5), "0s 0s 1s 1s 2s")
		n.put(many(slow, 5, "ok")...)
		w.equal("four a second", starts(5), "3s 3.25s 3.5s 3.75s 4s")
	})
}

func TestOneTaskNeverTakesEveryWorker(t *testing.T) {
	on(t, everywhere, func(w *world) {
		hog := belfry.NewTask[string]("hog")
		n := w.node(belfry.Config{Workers: 10})
		hog.Handle(n.Scheduler, w.handler("a"))
		n.run().put(many(hog, 50, "hold")...)
		w.take(9)
		n.quiet() // the probe gets its turn, and the hog no tenth
	})
}

func TestShutdownDrainsAndThenHandsBack(t *testing.T) {
	on(t, everywhere, func(w *world) {
		patient := w.node(belfry.Config{Drain: time.Minute}).run()
		patient.put(job("finishes", belfry.Now, "hold"))
		c := w.next()
		stopped := make(chan error)
		go func() { stopped <- patient.stop() }()
		w.await("Ready", func() any { return patient.Ready() }, "the scheduler is shutting down")
		patient.put(job("handed back", belfry.Now, "hold", `"attempts": 1`), job("at most once", belfry.Now, "hold", `"at_most_once": true`))
		time.Sleep(50 * time.Millisecond)
		w.ok(c.ctx.Err())
		c.end(nil)
		w.ok(<-stopped)
		patient.wantHistory("finishes", "succeeded")
		w.equal("calls while it drained", w.unread(), 0)

		hasty := w.node(belfry.Config{Drain: time.Millisecond}).run()
		w.take(2)
		w.ok(hasty.stop())
		w.contains(hasty.wantHistory("handed back", "interrupted")[0].Error, "shut down")

		hasty.run()
		again := w.next()
		w.equal("key and attempt", fmt.Sprint(again.Key, again.Attempt), w.callsOf("handed back")[0].Key+"2")
		hasty.wantHistory("at most once", "interrupted")
		hasty.quiet()
	})
}

func TestRunReportsATaskThatIgnoresShutdown(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.node(belfry.Config{Drain: time.Second}).run()
		w.contains(fmt.Sprint(n.Run(w.ctx)), "already running")
		n.put(job("stubborn", belfry.Now, "deaf"))
		c := w.next()
		w.contains(fmt.Sprint(n.stop()), `"stubborn"`)
		w.is(c.ctx.Err(), context.Canceled)
	})
}

func TestOddLimitsOfATask(t *testing.T) {
	on(t, inMemory, func(w *world) {
		n, endless := w.client(belfry.Config{}), belfry.NewTask[string]("endless")
		for _, rate := range []float64{-1, math.NaN()} {
			bad := belfry.NewTask[string]("bad")
			bad.Rate = rate
			func() {
				defer func() { w.contains(fmt.Sprint(recover()), `task "bad": Concurrency and Rate`) }()
				bad.Handle(n.Scheduler, w.handler("a"))
			}()
		}
		endless.Rate = math.Inf(1)
		endless.Handle(n.Scheduler, w.handler("a"))
		n.run().put(endless.Job("j", "@every 1s", "ok"))
		w.until(2 * time.Second)
		w.wantStarts("j", "0s 1s 2s")
	})
}
