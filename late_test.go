package belfry_test

import (
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

func TestTwoWeeksOfDowntimeCatchUpWithinBounds(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-01 00:00:00")
		n := w.node(belfry.Config{})
		const bounds = `"start": "2030-01-02", "end": "2030-01-15 23:59:55"` // 241,920 times
		n.put(job("once", "0/5 * * * * ?", "ok", bounds), job("skip", "@every 5s", "ok", bounds, `"misfire": "skip"`),
			job("all", "0/5 * * * * ?", "ok", bounds, `"misfire": "all"`), job("delay", "@delay 1h", "ok"), job("timer", "@in 1h", "ok", `"misfire": "skip"`))
		w.setClock("2030-01-16 00:00:00")
		n.run()

		once := n.wantHistory("once", "missed×241919 succeeded")
		w.equal("missed from, until, and ran for", join([]time.Time{once[0].Due, once[0].Until, once[1].Due}, func(t time.Time) any { return t.Format("02T15:04:05") }),
			"02T00:00:00 15T23:59:50 15T23:59:55")
		w.contains(once[0].Error, "late")
		n.wantHistory("skip", "missed×241920")
		for i, r := range n.wantHistory("all", "missed×241820"+strings.Repeat(" succeeded", 100))[1:] {
			w.equal("made up in order", r.Due, once[1].Due.Add(time.Duration(i-99)*5*time.Second))
		}
		n.wantHistory("delay", "succeeded")
		n.wantHistory("timer", "succeeded")
	})
}

func TestAJobUnderAMinuteLateRunsOnceWhateverItsMisfire(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.node(belfry.Config{})
		rules := []string{"once", "skip", "all"}
		for _, rule := range rules {
			n.put(job(rule, "@every 25s", "ok", `"misfire": "`+rule+`"`))
		}
		w.until(time.Minute)
		n.run()
		for _, rule := range rules {
			w.equal("ran for", n.wantHistory(rule, "missed×2 succeeded")[1].Due.Sub(w.epoch), "50s")
		}
	})
}

func TestNothingStartsPastItsExpiry(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-01 00:00:00")
		n := w.start()
		const expire = `"expire": "20m"`
		n.put(job("retry", belfry.Now, "hold", expire), job("timer", "@in 1h", "ok", expire), job("rate", "@every 1h", "ok", expire, `"initial_delay": "1h"`),
			job("in time", "@in 85m", "ok", expire))
		w.next().end(belfry.RetryAfter(time.Hour, errBoom))
		n.wantState("retry", "retrying")
		w.step(90 * time.Minute)

		w.equal("job", w.next().JobID, "in time")
		n.wantHistory("retry", "failed expired")
		n.wantHistory("rate", "expired")
		w.equal("next", n.get("rate").Next.Hour(), 2)
		w.contains(n.wantHistory("timer", "expired")[0].Error, "expires after 20m")
		n.quiet()
		w.ok(n.RunNow(w.ctx, "timer"))
		n.wantHistory("timer", "expired succeeded")
	})
}

func TestTheWallClockStepsAndTheMachineSleeps(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-01 00:10:00")
		n := w.start()
		n.put(job("cron", "@hourly", "ok"), job("timer", "@at 2030-01-01 02:30", "ok"))
		// Nothing tells the node of these steps.
		step := func(d time.Duration, want ...string) {
			w.Helper()
			w.skew.Add(int64(d))
			began := time.Now()
			calls := w.take(len(want))
			w.equal("due times", sorted(calls, func(c *call) any { return c.Due.Format("15:04") }), strings.Join(want, " "))
			if late := time.Since(began); w.kind == "memory" && late > 1100*time.Millisecond {
				w.Errorf("the step was noticed after %v", late)
			}
			n.wantState("cron", "scheduled")
			n.quiet()
		}
		step(time.Hour, "01:00")
		step(-time.Hour)
		step(time.Hour) // past 01:00 once more
		step(2*time.Hour, "02:30", "03:00")
		n.wantHistory("cron", "succeeded missed succeeded")
	})
}
