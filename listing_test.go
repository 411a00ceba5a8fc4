package belfry_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

func TestJobsAndRunsAreFiltered(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-01 00:00:00")
		n := w.start(job("declared", "@yearly", "ok"), job("edited", "@yearly", "ok"))
		n.put(job("Timer_1%", "@in 1h", "ok"), job("running", belfry.Now, "hold"), job("sharded", "@every 1d", "hold", `"shards": 2`),
			job("failing", "@every 2d", "fail"), belfry.Job{ID: "orphan", Task: "absent", Schedule: belfry.Now})
		w.ok(n.Pause(w.ctx, "edited"))
		w.take(4)
		n.wantHistory("failing", "failed")
		w.step(time.Minute)
		for f, want := range map[belfry.JobFilter]string{
			{}:                                "Timer_1% declared edited failing orphan running sharded",
			{After: "orphan"}:                 "running sharded",
			{Task: "absent"}:                  "orphan",
			{Task: "prob"}:                    "",
			{Source: "app"}:                   "declared edited",
			{Source: "app", Only: "one-off"}:  "",
			{Search: "tIMER"}:                 "Timer_1%",
			{Search: "_"}:                     "Timer_1%",
			{Search: "%"}:                     "Timer_1%",
			{Only: "recurring"}:               "declared edited failing sharded",
			{Only: "one-off"}:                 "Timer_1% orphan running",
			{Only: "running"}:                 "running sharded",
			{Only: "running", Search: "shar"}: "sharded",
			{Only: "late"}:                    "orphan",
			{Only: "paused"}:                  "edited",
			{Only: "failing"}:                 "failing",
			{Only: "problem"}:                 "orphan",
			{Only: "edited"}:                  "edited",
		} {
			w.equal(fmt.Sprintf("%+v", f), n.ids(f), want)
		}
		for f, want := range map[belfry.RunFilter]string{
			{}:                           "running sharded sharded failing",
			{Job: "sharded"}:             "sharded sharded",
			{Job: "\x00"}:                "",
			{Task: "absent"}:             "",
			{State: belfry.RunRunning}:   "running sharded sharded",
			{State: belfry.RunSucceeded}: "",
			{Trouble: true}:              "failing",
		} {
			w.equal(fmt.Sprintf("%+v", f), join(collect(w, n.Runs(w.ctx, f)), func(r belfry.RunInfo) any { return r.Job }), want)
		}
		for count, want := range map[int]string{-1: "", 0: "", 3: "Timer_1% failing declared"} {
			next, err := n.Upcoming(w.ctx, count)
			w.ok(err)
			w.equal("upcoming", join(next, func(j belfry.JobInfo) any { return j.ID }), want)
		}
		w.equal("problem", n.get("orphan").Problem, `no live node has task "absent"`)
		w.refused(firstError(n.Jobs(w.ctx, belfry.JobFilter{Only: "broken"})), "only", "recurring")
		w.refused(firstError(n.Jobs(w.ctx, belfry.JobFilter{Search: "\x00"})), "search", "U+0000")
		w.refused(firstError(n.Runs(w.ctx, belfry.RunFilter{State: "done"})), "state", "succeeded")
		w.refused(firstError(n.Runs(w.ctx, belfry.RunFilter{After: "x"})), "after", "cursor")
	})
}

func TestListingsGoOnPastAPage(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n, jobs := w.node(belfry.Config{}), many(probe, 300, "ok")
		n.put(jobs...)
		w.equal("jobs", n.ids(belfry.JobFilter{}), join(jobs, func(j belfry.Job) any { return j.ID }))
		n.run().put(job("x", belfry.Now, "hold"), job("y", belfry.Now, "hold"))
		w.take(302)
		w.await("jobs", func() any { return n.ids(belfry.JobFilter{}) }, "x y")

		runs, name := collect(w, n.Runs(w.ctx, belfry.RunFilter{})), func(r belfry.RunInfo) any { return r.Job }
		w.equal("runs", len(runs), 302)
		for _, i := range []int{0, 1, 2, 200, 301} {
			w.equal("the rest", join(collect(w, n.Runs(w.ctx, belfry.RunFilter{After: runs[i].Cursor})), name), join(runs[i+1:], name))
		}
	})
}

func TestIDsAreComparedByteForByte(t *testing.T) {
	ids := []string{
		"a", "A", "a ", "a  ", " a", "a\t", "a\n", "á", "a\u0301", "ß", "ss", "订单/42", "😀", "😁", "1", "01", "1.0", "NULL",
		`'; DROP TABLE belfry_jobs; --`, `"{a,b}"`, `\`, `a\x`, "%", "?", "$1", "<b>", strings.Repeat("长", 85),
	}
	on(t, everywhere, func(w *world) {
		n := w.node(belfry.Config{})
		for _, id := range ids {
			w.ok(n.Add(w.ctx, job(id, belfry.Manual, "ok "+id)))
		}
		w.equal("listing", n.ids(belfry.JobFilter{}), strings.Join(slices.Sorted(slices.Values(ids)), " "))
		w.ok(n.edit("a", func(j *belfry.Job) { j.Shards = 2 }))
		w.ok(n.edit(ids[len(ids)-1], func(j *belfry.Job) { j.Shards = 2 }))
		for _, id := range ids {
			w.ok(n.RunNow(w.ctx, id))
		}
		n.run()
		for _, c := range w.take(len(ids) + 2) {
			w.equal("args", c.Args, "ok "+c.JobID)
		}
		for _, id := range ids {
			n.wantHistory(id, strings.TrimSpace(strings.Repeat("succeeded ", max(n.get(id).Shards, 1))))
			n.cancel(id, belfry.Removed)
		}
	})
}
