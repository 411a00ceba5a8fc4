package belfry_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/calendar"
)

// office works on Saturday, 5 January 2030, and is closed on the Monday after.
var office = calendar.Calendar{
	Name: "office",
	Off:  []calendar.Day{{Date: "2030-01-07", Name: "Founders' Day"}},
	Work: []calendar.Day{{Date: "2030-01-05"}},
}

const followsOffice = `"calendar": "office"`

func TestAHolidayMondayIsSkippedAndAMakeUpSaturdayRuns(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-04 12:00:00")
		n := w.start()
		w.ok(n.PutCalendar(w.ctx, office))
		// 07:00 in Shanghai is still the day before in UTC.
		n.put(job("j", "0 7 * * *", "ok", followsOffice, `"zone": "Asia/Shanghai"`))
		times, err := n.NextTimes(w.ctx, "j", 3)
		w.ok(err)
		w.equal("preview", join(times, func(t time.Time) any { return t.Weekday() }), "Saturday Tuesday Wednesday")

		for _, history := range []string{"succeeded", "succeeded skipped", "succeeded skipped skipped", "succeeded skipped skipped succeeded"} {
			w.step(day)
			n.wantHistory("j", history)
		}
		w.equal("reasons", join(n.runs("j")[1:3], func(r belfry.RunInfo) any { return r.Error }), "calendar office: Sunday calendar office: day off: Founders' Day")
		w.equal("days", join(w.take(2), func(c *call) any { return c.Due.Weekday() }), "Saturday Tuesday")
	})
}

func TestADayOffIsOneRecordAndANewCalendarTakesItBack(t *testing.T) {
	on(t, simulated, func(w *world) {
		w.setClock("2030-01-07 08:30:00")
		n := w.start()
		w.ok(n.PutCalendar(w.ctx, office))
		n.put(job("cron", "@hourly", "ok", followsOffice), job("rate", "@every 1h", "ok", followsOffice), job("delay", "@delay 1h", "ok", followsOffice))
		n.wantHistory("delay", "skipped")
		w.step(45 * time.Minute)
		n.wantHistory("cron", "skipped×15")
		n.wantHistory("rate", "skipped×16")
		next := func() string {
			return join(collect(w, n.Jobs(w.ctx, belfry.JobFilter{})), func(j belfry.JobInfo) any { return j.Next.Format("Mon 15:04") })
		}
		w.equal("next of cron, delay and rate", next(), "Tue 00:00 Tue 00:00 Tue 00:30")
		w.ok(n.PutCalendar(w.ctx, calendar.Calendar{Name: "office"}))
		w.equal("next of cron, delay and rate", next(), "Mon 10:00 Mon 10:15 Mon 09:30")
	})
}

func TestALateJobMakesUpAWorkingDayOnly(t *testing.T) {
	on(t, simulated, func(w *world) {
		w.setClock("2030-01-03 12:00:00")
		n := w.node(belfry.Config{})
		w.ok(n.PutCalendar(w.ctx, office))
		n.put(job("j", "0 9 * * *", "ok", followsOffice))
		w.setClock("2030-01-07 12:00:00")
		n.run().wantHistory("j", "missed succeeded skipped skipped")
		w.equal("ran for", w.next().Due.Weekday(), time.Saturday)
	})
}

func TestCalendarProblemsShowBeforeTheyMatter(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-11-29 12:00:00")
		n := w.start(job("declared", "@every 100d", "ok", followsOffice))
		w.refused(n.Put(w.ctx, job("j", "@daily", "ok", followsOffice)), "calendar", `there is no calendar "office"`)
		n.wantProblem("declared", `there is no calendar "office"`)
		n.quiet()
		w.refused(n.PutCalendar(w.ctx, calendar.Calendar{Name: "office", Weekdays: []string{"someday"}}), "calendar", "someday")
		w.ok(n.PutCalendar(w.ctx, office))
		w.step(time.Minute)
		w.next()
		n.wantProblem("declared", "")
		w.step(4 * day)
		n.wantProblem("declared", `calendar "office" has no holidays for 2031`)

		w.refused(n.DeleteCalendar(w.ctx, "office"), "calendar", `"declared"`)
		w.ok(n.edit("declared", func(j *belfry.Job) { j.Calendar = "" }))
		calendars, err := n.Calendars(w.ctx)
		w.ok(err)
		w.equal("calendars", calendars, []calendar.Calendar{office})
		w.ok(n.DeleteCalendar(w.ctx, "office"))
		w.is(n.DeleteCalendar(w.ctx, "office"), belfry.ErrNotFound)
	})
}
