package belfry_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry"
)

func TestTheFourOverlapsToTheSecond(t *testing.T) {
	on(t, simulated, func(w *world) {
		cases := map[string]struct{ starts, history string }{
			"skip":    {"0s 6s", "succeeded skipped×2 running"},
			"queue":   {"0s 5s", "succeeded skipped running"},
			"replace": {"0s 2s 4s 6s", "interrupted interrupted interrupted running"},
			"allow":   {"0s 2s 4s 6s", "succeeded running running running"},
		}
		n := w.start()
		for rule := range cases {
			n.put(job(rule, "@every 2s", "sleep 5s", `"overlap": "`+rule+`"`))
		}
		w.until(6500 * time.Millisecond)
		for rule, want := range cases {
			w.wantStarts(rule, want.starts)
			n.wantHistory(rule, want.history)
		}
	})
}

func TestTheFourOverlapsOnEveryStore(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-01 00:00:00")
		n := w.start()
		for _, rule := range []string{"skip", "queue", "replace", "allow"} {
			n.put(job(rule, "@every 1h", "deaf", `"overlap": "`+rule+`"`))
		}
		first := w.take(4)
		w.step(time.Hour)
		w.equal("side by side", w.next().JobID, "allow")
		w.cancelled(w.callsOf("replace")[0])
		n.quiet() // the replaced run has not returned
		for _, c := range first {
			c.end(c.ctx.Err())
		}
		w.equal("straight after", sorted(w.take(2), func(c *call) any { return c.JobID }), "queue replace")
		w.contains(n.wantHistory("skip", "succeeded skipped")[1].Error, "still going")
		w.contains(n.wantHistory("replace", "interrupted running")[0].Error, "replaced")
		n.quiet()
	})
}

func TestASlowJobOnTwoNodesNeverRunsTwiceAtOnce(t *testing.T) {
	on(t, databases, func(w *world) {
		a, b := w.named("a"), w.named("b")
		a.put(job("slow", "@every 20ms", "sleep 100ms"))
		for i := range 5 {
			if w.next(); i%2 == 0 {
				w.ok(b.RunNow(w.ctx, "slow"))
			}
		}
		w.ok(a.stop())
		w.ok(b.stop())
		calls := w.callsOf("slow")
		for i := 1; i < len(calls); i++ {
			if gap := calls[i].at.Sub(calls[i-1].at); gap < 100*time.Millisecond {
				w.Errorf("call %d came %v into the one before", i, gap)
			}
		}
	})
}

func TestAManualRunAtTheInstantOfATickWaitsItsTurn(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("j", "0/5 * * * * ?", "sleep 1s"))
		time.Sleep(5 * time.Second)
		w.ok(n.RunNow(w.ctx, "j"))
		w.until(9 * time.Second)
		w.wantStarts("j", "5s 6s")
	})
}

func TestAJobThatIsSkippedAgainAndAgainSaysSo(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("j", "@every 1s", "sleep 1500ms"))
		w.until(1700 * time.Millisecond)
		w.equal("problem after one skip", n.get("j").Problem, "")
		w.until(5700 * time.Millisecond)
		w.contains(n.get("j").Problem, "skipped again and again")
		w.equal("listed", n.ids(belfry.JobFilter{Only: "problem"}), "j")
		n.put(job("j", "@every 1s", "ok"))
		n.wantProblem("j", "")
	})
}

func TestRunsSideBySideEndBeforeAnotherKindOfScheduleBegins(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("j", "@every 1s", "sleep 3s", `"overlap": "allow"`))
		w.until(1500 * time.Millisecond)
		n.reschedule("j", belfry.At(w.epoch.Add(2*time.Second)))
		n.put(job("j", belfry.At(w.epoch.Add(2*time.Second)), "ok")) // not ErrDone: that time has not started
		w.until(5 * time.Second)
		w.wantStarts("j", "0s 1s 4s")
		n.wantState("j", "gone")
	})
}

func TestRunsSideBySideAreBounded(t *testing.T) {
	on(t, inMemory, func(w *world) {
		n := w.node(belfry.Config{Workers: 1}).run()
		n.put(job("j", "@every 1ms", "hold", `"overlap": "allow"`))
		w.until(time.Second)
		w.contains(n.wantHistory("j", "skipped running")[0].Error, "1000 earlier runs")
	})
}

func TestAManualRunReplacesRunsOfAnEarlierSchedule(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.node(belfry.Config{Workers: 2}).run()
		n.put(job("j", "@every 1s", "hold", `"overlap": "allow"`))
		w.until(3500 * time.Millisecond) // two run, and two wait for a worker
		n.put(job("j", belfry.Manual, "ok", `"overlap": "replace"`))
		w.ok(n.RunNow(w.ctx, "j"))
		n.wantHistory("j", "interrupted interrupted interrupted interrupted succeeded")
	})
}
